"""LoCoMo and BEAM, read as turns and as questions that name their evidence."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from memory.values import Message

_LOCOMO_KINDS = {1: "multi_hop", 2: "temporal", 3: "open_domain", 4: "single_hop"}
#: BEAM's questions whose evidence is spread over a whole chat. They are scored apart.
WHOLE_CHAT_KINDS = {"summarization", "event_ordering"}


@dataclass(frozen=True)
class Exchange:
    occurred_at: datetime
    messages: tuple[Message, ...]


@dataclass(frozen=True)
class Question:
    text: str
    kind: str
    #: The messages that the data set's authors marked as holding the answer.
    evidence: tuple[str, ...]
    answer: str


@dataclass(frozen=True)
class Conversation:
    name: str
    exchanges: tuple[Exchange, ...]
    questions: tuple[Question, ...]


def read_locomo(folder: Path) -> Iterator[Conversation]:
    """Read a folder of one file a conversation, or one that holds the authors' `locomo10.json`."""
    for path in sorted(folder.glob("*.json")):
        content = json.loads(path.read_bytes())
        for sample in content if isinstance(content, list) else [content]:
            name = sample.get("sample_id", path.stem)
            yield _locomo_conversation(name, sample.get("conversation", sample), sample["qa"])


def read_beam(folder: Path) -> Iterator[Conversation]:
    """Read a folder that has a subfolder for each chat."""
    for path in sorted(folder.glob("*/chat.json")):
        probes = path.parent / "probing_questions" / "probing_questions.json"
        yield _beam_conversation(
            path.parent.name, json.loads(path.read_bytes()), json.loads(probes.read_bytes())
        )


def _locomo_conversation(name: str, talk: Any, probes: Any) -> Conversation:
    messages: dict[str, Message] = {}
    for number in count(1):
        if f"session_{number}" not in talk:
            break
        stated = talk[f"session_{number}_date_time"]
        when = datetime.strptime(stated, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for line in talk[f"session_{number}"]:
            photo = f" [photo: {line['blip_caption']}]" if line.get("blip_caption") else ""
            messages[line["dia_id"]] = Message(
                "user" if line["speaker"] == talk["speaker_a"] else "assistant",
                f"{line['speaker']}: {line['text']}{photo}",
                when,
            )
    questions = [
        Question(
            probe["question"],
            _LOCOMO_KINDS[probe["category"]],
            _evidence(messages, re.findall(r"D\d+:\d+", " ".join(probe["evidence"]))),
            str(probe["answer"]),
        )
        for probe in probes
        if probe["category"] in _LOCOMO_KINDS
    ]
    return _conversation(name, messages.values(), questions)


def _beam_conversation(name: str, batches: Any, probes: Any) -> Conversation:
    messages: dict[str, Message] = {}
    when = datetime(2024, 1, 1, tzinfo=UTC)
    for line in (line for batch in batches for turn in batch["turns"] for line in turn):
        if line.get("time_anchor"):
            when = datetime.strptime(line["time_anchor"], "%B-%d-%Y").replace(tzinfo=UTC)
        content = re.sub(r"\s*->->\s*\S*\s*$", "", line["content"])
        messages[str(line["id"])] = Message(line["role"], content, when)
    questions = [
        Question(
            probe["question"],
            kind,
            _evidence(messages, _flatten(probe.get("source_chat_ids") or [])),
            str(
                probe.get("answer") or probe.get("ideal_answer") or probe.get("expected_compliance")
            ),
        )
        for kind, group in probes.items()
        if kind != "abstention"
        for probe in group
    ]
    return _conversation(name, messages.values(), questions)


def _flatten(ids: Any) -> list[str]:
    if isinstance(ids, dict):
        ids = list(ids.values())
    return [one for part in ids for one in _flatten(part)] if isinstance(ids, list) else [str(ids)]


def _evidence(messages: dict[str, Message], ids: Iterable[str]) -> tuple[str, ...]:
    return tuple(messages[key].content for key in dict.fromkeys(ids) if key in messages)


def _conversation(
    name: str, messages: Iterable[Message], questions: Iterable[Question]
) -> Conversation:
    """Pair each user message with the reply after it, and drop questions with no evidence."""
    exchanges: list[Exchange] = []
    for message in messages:
        assert message.occurred_at
        undated = replace(message, occurred_at=None)
        last = exchanges[-1] if exchanges else None
        if last and last.messages[-1].role == "user" and message.role == "assistant":
            reply = undated if message.occurred_at == last.occurred_at else message
            exchanges[-1] = replace(last, messages=(*last.messages, reply))
        else:
            exchanges.append(Exchange(message.occurred_at, (undated,)))
    return Conversation(name, tuple(exchanges), tuple(q for q in questions if q.evidence))
