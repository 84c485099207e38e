"""Deleting and editing. When one of these returns, nothing derived from the old text is left.

Rows made from one turn, such as its index entries and notes, go with it by cascade. The segments
above it, one a level, are deleted here; contexts use their children until they are rebuilt.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import timedelta
from uuid import uuid4

from django.contrib.auth.models import User
from django.db.models import F, QuerySet, Sum
from django.utils import timezone

from memory.database.batches import delete_in_batches
from memory.database.cascade import delete_in_bulk
from memory.files import attachments
from memory.files.models import Excerpt, Slice
from memory.grid import FAN_OUT, Cell
from memory.locking import changing, changing_scope, note_erased
from memory.models import History, Scope, Segment, Turn
from memory.models.segments import in_cells
from memory.notes.models import Note
from memory.notes.standing import note_wishes
from memory.notes.terms import index_notes
from memory.signals import erasing, retracting
from memory.values import Message
from memory.worker.schedule import mark_due

_TURNS_AT_ONCE, _TOKENS_AT_ONCE = 1_000, 500_000
_TIME_TO_DELETE_A_SCOPE = timedelta(minutes=2)


def delete_turns(history: History, numbers: Collection[int]) -> Counter[str]:
    """Delete these turns, leaving holes. Return the rows deleted, by model label."""
    with changing(history):
        turns = history.turns.filter(number__in=numbers)
        present = list(turns.values_list("number", flat=True))
        if not present:
            return Counter()
        erasing.send(History, history=history, turns=turns)
        history.tokens -= turns.aggregate(tokens=Sum("tokens", default=0))["tokens"]
        deleted = delete_in_bulk(turns)
        cells = _cells_over(history, present)
        deleted += delete_in_bulk(history.segments.filter(in_cells(cells)))
        _reduce_to_quotes(history, cells)
        # A provider's error can quote what it was sent.
        history.failures.filter(in_cells(cells)).delete()
        history.turn_count -= deleted[Turn._meta.label]
        history.save(update_fields=["turn_count", "tokens"])
        mark_due(history)
        note_erasure(history)
        attachments.delete_unattached(history.scope_id)
    return deleted


def _reduce_to_quotes(history: History, cells: set[Cell]) -> None:
    """A model words a note with its whole segment in view, and may repeat a turn now gone."""
    parted = history.notes.filter(segment=None, edited=False, removed=False, turn__isnull=False)
    for note in parted.exclude(kind__in=[Note.Kind.PIN, *Note.WISH_KINDS]).exclude(text=F("quote")):
        if Cell(1, (note.turn_number or 0) // FAN_OUT) in cells:
            retracting.send(History, history=history, text=note.text)
            note.text = note.quote
            note.save(update_fields=["text"])
            note.terms.all().delete()
            index_notes([] if note.pinned else [(note, note.text)])


def replace_turn(turn: Turn, messages: Sequence[Message]) -> Turn:
    """Put other messages in the turn's place, and return the new row.

    Raises Turn.DoesNotExist if the turn has been deleted or replaced meanwhile.
    """
    history = turn.history
    replacement = Turn(
        scope_id=turn.scope_id,
        history=history,
        uuid=turn.uuid,
        offset=turn.offset,
        number=turn.number,
        occurred_at=turn.occurred_at,
        edited=True,
    )
    replacement.set_messages(messages)
    with changing(history):
        turn.refresh_from_db(fields=["number", "awaits"])
        facts = [
            fact for fact in turn.facts.all() if _is_unchanged(turn, replacement, fact.ordinal)
        ]
        replacement.awaits = (
            turn.awaits if _is_unchanged(turn, replacement, 0) else Turn.Awaits.RULES
        )
        attachments.detach(history, (file for one in messages for file in one.files))
        delete_turns(history, [turn.number])
        replacement.save()
        attachments.attach([replacement])
        note_wishes([replacement])
        for fact in facts:
            fact.turn = replacement
            fact.save()
        history.turn_count += 1
        history.tokens += replacement.tokens
        history.save(update_fields=["turn_count", "tokens"])
    return replacement


def _is_unchanged(old: Turn, new: Turn, ordinal: int) -> bool:
    return ordinal < len(new.messages) and (
        new.messages[ordinal]["content"] == old.messages[ordinal]["content"]
    )


def delete_history(history: History) -> Counter[str]:
    """Delete a history with all that it holds. Return the rows deleted, by model label.

    A long one is put out of reach first, and then goes in short transactions. Should this process
    end meanwhile, the worker finishes it.
    """
    deleted: Counter[str] = Counter()
    with changing(history):
        erasing.send(History, history=history, turns=None)
        note_erasure(history)
        if history.turn_count <= _TURNS_AT_ONCE and history.tokens <= _TOKENS_AT_ONCE:
            deleted = _delete_the_rest(history)
        else:
            history.name, history.expires_at = f"deleted {uuid4()}", timezone.now()
            history.isolated = history.deferred = True
            history.due_at = history.unformed_offset = None
            history.save()
    if not deleted:
        for rows in (history.turns.all(), history.segments.all()):
            deleted += delete_in_batches(history.scope_id, rows)
        with changing_scope(history.scope_id):
            deleted += _delete_the_rest(history)
    attachments.delete_expired_uploads()
    return deleted


def _delete_the_rest(history: History) -> Counter[str]:
    deleted = delete_in_bulk(history.turns.all()) + delete_in_bulk(history.segments.all())
    # Django's own way for the few rows that are left, some of which have signals.
    deleted += Counter(History.objects.filter(pk=history.pk).delete()[1])
    attachments.expire_unattached(history.scope_id)
    return deleted


def delete_owner(scope: Scope) -> None:
    """Delete a scope that has been marked as `closed_at`, and then its user. Hold no lock."""
    for rows in (
        scope.turns.all(),
        Segment.objects.filter(history__scope=scope),
        scope.histories.all(),
        Slice.objects.filter(file__scope=scope),
        Excerpt.objects.filter(scope=scope),
        scope.files.all(),
    ):
        delete_in_batches(scope.pk, rows)
    with changing_scope(scope.pk):
        User.objects.filter(pk=scope.user_id).delete()


def delete_expired() -> None:
    """Delete temporary chats and uploads whose time is up, and finish broken-off deletions."""
    now = timezone.now()
    for history in History.objects.filter(expires_at__lt=now):
        with suppress(History.DoesNotExist):
            delete_history(history)
    attachments.delete_expired_uploads()
    for scope in Scope.objects.filter(closed_at__lt=now - _TIME_TO_DELETE_A_SCOPE):
        delete_owner(scope)


def corrections_over(history: History, numbers: Collection[int]) -> QuerySet[Segment]:
    """Return the corrected summaries that would go with these turns, for a warning."""
    return history.segments.filter(in_cells(_cells_over(history, numbers)), corrected=True)


def _cells_over(history: History, numbers: Collection[int]) -> set[Cell]:
    lowest = {Cell(1, number // FAN_OUT) for number in numbers}
    return {above for cell in lowest for above in cell.and_above(history.next_number)}


def note_erasure(history: History) -> None:
    """Mark every copy made so far as suspect, and ask for the bytes to go. Call under the lock."""
    note_erased(history.scope_id)
