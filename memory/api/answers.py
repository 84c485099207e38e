"""What each route answers."""

from datetime import datetime
from typing import Any, NotRequired
from uuid import UUID

from typing_extensions import TypedDict

from memory.values import NoteKind, Role


class Error(TypedDict):
    code: str
    message: str


class Refused(TypedDict):
    error: Error


class Observation(TypedDict):
    id: UUID
    scope: str
    log_offset: int


class Freshness(TypedDict):
    scope: str
    stored: int | None
    formed: int | None
    parked: int


class Segment(TypedDict):
    segment_id: UUID
    level: int
    from_offset: int
    to_offset: int
    covered: int
    summary: str


class Message(TypedDict):
    role: Role
    content: str


class Turn(TypedDict):
    log_offset: int
    occurred_at: datetime
    messages: list[Message]


class Recalled(TypedDict):
    log_offset: int
    occurred_at: datetime
    role: Role
    content: str


class Note(TypedDict):
    kind: NoteKind
    text: str
    log_offset: int | None


class Context(TypedDict):
    segments: list[Segment]
    turns: list[Turn]
    watermark: Freshness
    characters: int
    truncated: bool
    recalled: NotRequired[list[Recalled]]
    notes: NotRequired[list[Note]]


class Controls(TypedDict):
    max_characters: int
    max_rows: int
    source_roles: list[str]
    hops: int
    surfaces: list[str]
    themes: bool


class Passage(TypedDict):
    chunk_id: UUID
    source_id: UUID
    ordinal: int
    role: Role
    quote: str
    similarity: float
    occurred_at: datetime
    complete: bool


class Reach(TypedDict):
    terms: int
    anchored: int
    named_nothing_known: bool
    facts_per_anchor: dict[str, int]


class Recall(TypedDict):
    controls: Controls
    anchors: list[Any]
    facts: list[Any]
    reports: list[Any]
    passages: list[Passage]
    truncated: bool
    characters: int
    degraded: list[str]
    reach: Reach


class Erasure(TypedDict):
    request_id: UUID
    scope: str
    data_subject_id: str
    source_observation_ids: NotRequired[list[str]]
    completed_at: datetime
    deleted: dict[str, int]
    residual: dict[str, int]
    clean: bool
