import json

from benchmarks.datasets import read_beam, read_locomo


def said(conversation):
    return [[(m.role, m.content) for m in each.messages] for each in conversation.exchanges]


def test_locomo_is_read_as_turns_with_their_evidence(tmp_path):
    sample = {
        "speaker_a": "A",
        "session_1_date_time": "1:05 pm on 8 May, 2023",
        "session_1": [
            {"speaker": "B", "dia_id": "D1:1", "text": "One"},
            {"speaker": "A", "dia_id": "D1:2", "text": "Two", "blip_caption": "a cat"},
            {"speaker": "B", "dia_id": "D1:3", "text": "Three"},
        ],
        "qa": [
            {"question": "Which?", "answer": 1, "evidence": ["D1:1; D1:3"], "category": 1},
            {"question": "No answer?", "evidence": ["D1:2"], "category": 5},
        ],
    }
    (tmp_path / "1.json").write_text(json.dumps(sample))
    (conversation,) = read_locomo(tmp_path)
    assert said(conversation) == [
        [("assistant", "B: One")],
        [("user", "A: Two [photo: a cat]"), ("assistant", "B: Three")],
    ]
    assert [question.evidence for question in conversation.questions] == [("B: One", "B: Three")]


def test_beam_is_read_without_its_markers(tmp_path):
    turn = [
        {"role": "user", "id": 0, "content": "One ->-> 1,1", "time_anchor": "March-15-2024"},
        {"role": "assistant", "id": 1, "content": "Two"},
    ]
    probes = {
        "knowledge_update": [{"question": "Which?", "source_chat_ids": {"old": [0], "new": [1]}}],
        "summarization": [{"question": "All?", "source_chat_ids": [0]}],
        "abstention": [{"question": "None?", "source_chat_ids": [0]}],
    }
    folder = tmp_path / "1" / "probing_questions"
    folder.mkdir(parents=True)
    (folder.parent / "chat.json").write_text(json.dumps([{"turns": [turn]}]))
    (folder / "probing_questions.json").write_text(json.dumps(probes))
    (conversation,) = read_beam(tmp_path)
    assert said(conversation) == [[("user", "One"), ("assistant", "Two")]]
    assert [question.evidence for question in conversation.questions] == [("One", "Two"), ("One",)]
