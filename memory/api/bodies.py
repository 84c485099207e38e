"""What each route accepts."""

from itertools import pairwise
from typing import Annotated, Literal, Self, TypeVar

from django.conf import settings
from pydantic import AfterValidator, Field, model_validator

from memory.api.fields import RequestBody, StrictObject, Subject, Time, Uuid, not_blank
from memory.api.refusals import Refusal
from memory.values import Role

MAX_MESSAGES = 64
MAX_MESSAGE_BYTES = 65_536
MAX_TURN_BYTES = 262_144
MAX_ERASED_TURNS = 10_000

Surface = Literal["facts", "reports", "passages"]
_Item = TypeVar("_Item")


def _within_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise ValueError(f"must hold at most {limit:,} bytes of UTF-8, not {size:,}")


def _fits_message(content: str) -> str:
    _within_bytes(len(content.encode()), MAX_MESSAGE_BYTES)
    return content


def _fits_server(size: int) -> int:
    if size > (limit := settings.LONGTHREAD_API_MAX_CHARACTERS):
        raise ValueError(f"must be at most {limit:,}, this server's limit")
    return size


def _distinct(items: list[_Item]) -> list[_Item]:
    if len(set(items)) < len(items):
        raise ValueError("must not repeat a value")
    return items


Size = Annotated[
    int,
    Field(ge=1, description="In Unicode characters. The server's limit is default and ceiling."),
    AfterValidator(_fits_server),
]
Choices = Annotated[list[_Item], Field(min_length=1, fail_fast=True), AfterValidator(_distinct)]


class ObservedMessage(StrictObject):
    role: Role
    content: Annotated[str, AfterValidator(not_blank), AfterValidator(_fits_message)]
    group_ordinal: int | None = None
    occurred_at: Time | None = None


def _forms_turn(messages: list[ObservedMessage]) -> list[ObservedMessage]:
    _within_bytes(sum(len(message.content.encode()) for message in messages), MAX_TURN_BYTES)
    groups = [message.group_ordinal for message in messages if message.group_ordinal is not None]
    if groups and len(groups) < len(messages):
        raise ValueError("must all have a group_ordinal, or none of them")
    if groups and (groups[0] != 0 or any(b - a not in (0, 1) for a, b in pairwise(groups))):
        raise ValueError("must have a group_ordinal that starts at 0, then repeats or rises by 1")
    return messages


class ObservationRequest(RequestBody):
    code = "invalid_turn"

    messages: Annotated[
        list[ObservedMessage],
        Field(min_length=1, max_length=MAX_MESSAGES, fail_fast=True),
        AfterValidator(_forms_turn),
    ]
    idempotency_key: Uuid | None = None
    data_subject_id: Subject | None = None
    occurred_at: Time | None = None

    @property
    def groups(self) -> list[int | None]:
        """The messages' groups, or nothing if each is a group of its own."""
        groups = [message.group_ordinal for message in self.messages]
        return [] if groups[-1] in (None, len(groups) - 1) else groups


class ContextRequest(RequestBody):
    code = "invalid_context"

    data_subject_id: Annotated[Subject, AfterValidator(not_blank)]
    max_characters: Size | None = None
    question: str | None = None


class RecallRequest(RequestBody):
    code = "invalid_recall_controls"
    code_by_field = {"question": "invalid_question"}

    question: Annotated[str, AfterValidator(not_blank)]
    data_subject_id: Subject | None = None
    max_characters: Size | None = None
    source_roles: Choices[Literal["user", "assistant", "system", "tool"]] | None = None
    surfaces: Choices[Surface] | None = None
    hops: int | None = None
    themes: bool | None = None
    as_of: Time | None = None
    as_known_at: Time | None = None


class ErasureRequest(RequestBody):
    code = "invalid_erasure"

    data_subject_id: Subject | None = None
    source_observation_ids: (
        Annotated[list[Uuid], Field(max_length=MAX_ERASED_TURNS, fail_fast=True)] | None
    ) = None
    reason: str | None = None

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        choice = "Give either data_subject_id or source_observation_ids"
        if self.data_subject_id and self.source_observation_ids:
            raise Refusal(self.code, f"{choice}, not both.")
        if not (self.data_subject_id or self.source_observation_ids):
            raise Refusal("no_subject", f"{choice}.")
        return self
