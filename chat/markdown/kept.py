"""Turns as HTML. Those that are slow to render are kept in the database from their first view."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from django.db import DatabaseError, connection, transaction
from django.utils.safestring import SafeString

from chat.icons import icon
from chat.markdown import render_markdown, render_said
from chat.markdown.models import RenderedTurn
from memory.models import Scope, Turn
from memory.values import Message

_LIBRARIES = "linkify-it-py markdown-it-py math-core mdit-py-plugins nh3 pygments"
#: Ordinary prose is below both of these, and is quick enough to render each time.
_KEPT_MARKUP_CHARACTERS = 500
_KEPT_TEXT_CHARACTERS = 10_000


def render_turns(turns: Sequence[Turn]) -> None:
    """Bring `rendered` up to date on turns of one scope, which were read together with it."""
    stale = [turn for turn in turns if not _is_rendered(turn)]
    made = [_render(turn) for turn in stale]
    if costly := [one for one in made if _is_costly(one)]:
        # A page is as good without it, so a busy database or a full disk is no error.
        with suppress(DatabaseError), _without_waiting(), transaction.atomic():
            _keep(costly)


def shown_messages(turn: Turn) -> list[tuple[Message, SafeString]]:
    """Return each of a turn's messages with its HTML."""
    rendered = turn.rendered if _is_rendered(turn) else _render(turn)
    return list(zip(turn.record().messages, map(SafeString, rendered.html), strict=True))


@cache
def renderer_version() -> str:
    """Return a digest of all that decides the HTML, so that no one has to remember to raise it."""
    parts = [path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.py"))]
    parts += [*map(version, _LIBRARIES.split()), icon("copy")]
    return sha256("\0".join(parts).encode()).hexdigest()[:16]


def _is_rendered(turn: Turn) -> bool:
    return hasattr(turn, "rendered") and turn.rendered.version == renderer_version()


def _render(turn: Turn) -> RenderedTurn:
    html = [
        (render_said if message["role"] == "user" else render_markdown)(message["content"])
        for message in turn.messages
    ]
    turn.rendered = RenderedTurn(version=renderer_version(), html=html)
    return turn.rendered


def _is_costly(rendered: RenderedTurn) -> bool:
    text = sum(len(message["content"]) for message in rendered.turn.messages)
    markup = sum(map(len, rendered.html)) - text
    return markup > _KEPT_MARKUP_CHARACTERS or text > _KEPT_TEXT_CHARACTERS


def _keep(rows: Sequence[RenderedTurn]) -> None:
    # The scope's lock keeps a delete from passing these rows by. In SQLite the transaction does.
    scope = Scope.objects.filter(pk=rows[0].turn.scope_id).select_for_update(skip_locked=True)
    if not scope.values_list("pk"):
        return
    left = set(Turn.objects.filter(pk__in=[row.pk for row in rows]).values_list("pk", flat=True))
    RenderedTurn.objects.bulk_create(
        [row for row in rows if row.pk in left],
        update_conflicts=True,
        unique_fields=["turn"],
        update_fields=["version", "html"],
    )


@contextmanager
def _without_waiting() -> Iterator[None]:
    """Fail at once if another writer has SQLite's one lock: a reader never waits."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        (usual_milliseconds,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout=0")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout={usual_milliseconds}")
