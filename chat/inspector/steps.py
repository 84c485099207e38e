"""Keeping the steps that a reply took with tools. What they found is only in its kept prompt."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from chat.inspector.models import ToolSteps
from chat.inspector.origins import FilePart, file_part
from chat.models import Conversation
from memory.files.models import File
from memory.models import Turn
from memory.provider import Step


class Found(TypedDict):
    #: The id of its conversation, if that is not the reply's own.
    chat: str | None
    number: int


class KeptStep(TypedDict):
    label: str
    found: list[Found]
    files: NotRequired[list[FilePart]]


def keep_steps(turn: Turn, steps: Sequence[Step]) -> None:
    """Call under the lock, and only if nothing has been erased since the steps were taken."""
    if not any(step.label for step in steps):
        return
    passages = [passage for step in steps for passage in step.passages]
    others = {passage.history_id for passage in passages} - {turn.history_id}
    chats = Conversation.objects.filter(history__in=others).values_list("history", "id")
    ids = {history_id: str(id) for history_id, id in chats}

    def kept(step: Step) -> KeptStep:
        places = dict.fromkeys((one.history_id, one.turn_number) for one in step.passages)
        found = [Found(chat=ids.get(history_id), number=number) for history_id, number in places]
        return KeptStep(label=step.label, found=found, files=list(map(file_part, step.files)))

    row = ToolSteps.objects.create(turn=turn, steps=[kept(step) for step in steps if step.label])
    row.quoted.set(Turn.objects.filter(uuid__in={passage.turn_id for passage in passages}))
    row.quoted_files.set(
        File.objects.filter(uuid__in={one.file.id for step in steps for one in step.files})
    )
