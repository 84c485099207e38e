import json

import pytest

from chat.markdown import render_markdown
from chat.replies import draft as draft_module
from chat.replies.draft import Draft
from tests.chat.markdown.test_fences import DOCUMENTS

REPLY = """# Plan

Some *words*.

```python
def one():

    return 1

print(one())
```

- an item

  that goes on

| a | b |
|---|---|
| 1 | 2 |

The end."""


def drawn(updates):
    return "".join(update["settled"] for update in updates) + updates[-1]["open"]


def stream(draft, text, step):
    updates = []
    for start in range(0, len(text), step):
        draft.add(text[start : start + step])
        updates += draft.take_updates()
    return updates


@pytest.mark.parametrize("step", [1, 7, 1000])
def test_updates_add_up_to_the_whole_reply(step):
    updates = stream(Draft(), REPLY, step)
    assert drawn(updates) == render_markdown(REPLY)
    assert [update["number"] for update in updates] == list(range(len(updates)))


def test_rewinding_tells_everything_again():
    draft = Draft()
    draft.add(reasoning="Hm.")
    stream(draft, REPLY, 20)
    draft.rewind()
    updates = draft.take_updates()

    assert (updates[0]["number"], updates[0]["reasoning"]) == (0, "Hm.")
    assert drawn(updates) == render_markdown(REPLY)


def test_retracted_text_becomes_reasoning():
    draft = Draft()
    stream(draft, "Let me think.", 3)
    draft.retract()
    assert draft.take_updates() == [
        {"number": 0, "reasoning": "Let me think.", "settled": "", "open": ""}
    ]


@pytest.mark.parametrize(
    "text",
    ["A line.\n\n" * 5000, "x" * 50_000, "```\n" + "code\n" * 10_000],
    ids=["paragraphs", "one word", "one code block"],
)
def test_work_for_an_update_does_not_grow_with_the_reply(text, monkeypatch):
    rendered = []
    monkeypatch.setattr(draft_module, "render_markdown", lambda part: rendered.append(part) or part)
    assert len(drawn(stream(Draft(), text, 100))) >= len(text)
    assert max(map(len, rendered)) <= 4000


def test_no_update_exceeds_a_frame():
    draft = Draft()
    draft.add("😀<" * 300_000, reasoning="\x01" * 300_000)
    updates = draft.take_updates()

    assert drawn(updates).count("😀") == 300_000
    assert max(len(json.dumps(one, ensure_ascii=False).encode()) for one in updates) < 2**20


@pytest.mark.parametrize("step", [1, 7])
@pytest.mark.parametrize(
    "text",
    [
        *(f"```markdown\n{document}\n```\n\nAfter.\n\nThe end." for document in DOCUMENTS),
        "```markdown\n# A\n```\nThen:\n\n```\nmake\n```\n\nAfter.",
        "So:\n\n\\begin{align*}\na &= b \\\\\n\nc &= d\n\\end{align*}\n\nAfter.",
        "$$\na\n\n+ b\n$$\n\n**提示：**明天\n\n| a |\n|---|\n| `b|c`<br>d |",
    ],
)
def test_block_with_blank_lines_or_fences_in_it_is_not_cut(text, step):
    assert drawn(stream(Draft(), text, step)) == render_markdown(text)


def test_fence_of_markdown_is_one_block_at_every_moment():
    draft = Draft()
    draft.add("```markdown\n")
    for character in f"{DOCUMENTS[0]}\n\n{DOCUMENTS[1]}\n```":
        draft.add(character)
        html = drawn(draft.take_updates())
        assert html.count("<pre") == 1
        assert html.endswith("</pre></div>\n")


def test_long_fence_of_markdown_stays_code_to_its_end():
    text = "```markdown\n" + f"{DOCUMENTS[0]}\n\n" * 300 + "```\n\nAfter."
    html = drawn(stream(Draft(), text, 100))
    assert (html.count("<p "), html.count("<h1")) == (1, 0)
    assert html.endswith('<p dir="auto">After.</p>\n')


def test_long_table_stays_a_table():
    text = "| a | b |\n|---|---|\n" + "| `c|d` | some words |\n" * 400
    assert drawn(stream(Draft(), text, 500)).count("<code>c|d</code>") == 400
