"""How far the log reaches, and how far the worker has come."""

from dataclasses import dataclass

from django.db.models import Func, OuterRef, QuerySet, Subquery

from memory.models import Failure, History, Scope, Turn


@dataclass(frozen=True)
class Watermark:
    stored: int | None
    formed: int | None
    parked: int

    @property
    def lag(self) -> int:
        """How many offsets the worker has yet to pass."""
        return _count_through(self.stored) - _count_through(self.formed)


def _count_through(offset: int | None) -> int:
    return 0 if offset is None else offset + 1


def read_watermark(scope: Scope) -> Watermark:
    return watermark_of(with_progress(Scope.objects.filter(pk=scope.pk)).get())


def with_progress(scopes: QuerySet[Scope]) -> QuerySet[Scope]:
    """Add what `watermark_of()` needs. It is one statement, so it sees one moment."""
    unformed = History.objects.filter(scope=OuterRef("pk"), unformed_offset__isnull=False)
    # An edited turn is indexed again, but the watermark never moves back for it.
    unindexed = Turn.objects.filter(scope=OuterRef("pk"), indexed=False, edited=False)
    parked = Failure.objects.parked().filter(history__scope=OuterRef("pk"))
    return scopes.annotate(
        first_unformed=Subquery(unformed.order_by("unformed_offset").values("unformed_offset")[:1]),
        first_unindexed=Subquery(unindexed.order_by("offset").values("offset")[:1]),
        parked=Subquery(parked.values(count=Func("pk", function="COUNT"))),
    )


def watermark_of(scope: Scope) -> Watermark:
    """Return the watermark of a scope that came from `with_progress()`."""
    progress = vars(scope)
    waiting = [progress["first_unformed"], progress["first_unindexed"], scope.next_offset]
    first_waiting = min(offset for offset in waiting if offset is not None)
    return Watermark(
        stored=scope.next_offset - 1 if scope.next_offset else None,
        formed=first_waiting - 1 if first_waiting else None,
        parked=progress["parked"],
    )
