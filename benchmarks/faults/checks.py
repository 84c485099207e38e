"""What must hold once the faults have ended. Each check yields a line for each thing wrong."""

from collections import Counter
from collections.abc import Callable, Iterator

from django.conf import settings
from django.db import connection

from benchmarks.faults.model import reply_to
from benchmarks.faults.traffic import Ledger
from chat.models import Exchange, Reply
from memory.models import History, Scope, Turn
from memory.watermark import read_watermark

_FAN_OUT = 8


def messages_are_there_once(ledger: Ledger) -> Iterator[str]:
    # A message whose reply failed waits outside the log until a later one is answered.
    places = list(Exchange.objects.values_list("message", "conversation__history__name"))
    for messages, name in Turn.objects.values_list("messages", "history__name"):
        places.append((messages[0]["content"], name))
    copies, found = Counter(message for message, _ in places), set(places)
    yield from (f"“{message}” is there {n} times" for message, n in copies.items() if n > 1)
    for message, name in ledger.acknowledged.items():
        if (message, name) not in found:
            yield f"“{message}” is missing"


def replies_have_ended_whole(ledger: Ledger) -> Iterator[str]:
    yield from (str(exchange) for exchange in Exchange.objects.all() if exchange.is_active)
    for turn in Turn.objects.filter(history__kind=History.Kind.CHAT):
        message, *replies = (one.content for one in turn.record().messages)
        marked = Reply.objects.filter(turn=turn, ending=Reply.Ending.CUT_SHORT).exists()
        if marked and reply_to(message).startswith("".join(replies)):
            continue
        if replies not in ([], [reply_to(message)]):
            yield f"“{message}” has the reply {replies}"


def offsets_have_no_gap(ledger: Ledger) -> Iterator[str]:
    for scope in Scope.objects.all():
        if sorted(scope.turns.values_list("offset", flat=True)) != [*range(scope.next_offset)]:
            yield f"{scope} has a gap"
    for history in History.objects.all():
        numbers = list(history.turns.order_by("offset").values_list("number", flat=True))
        if not numbers == [*range(history.next_number)] == [*range(history.turn_count)]:
            yield f"{history} is misnumbered"
    for messages, offset in Turn.objects.values_list("messages", "offset"):
        if ledger.offsets.get(messages[0]["content"], offset) != offset:
            yield f"“{messages[0]['content']}” is not where its receipt says"


def tree_is_whole(ledger: Ledger) -> Iterator[str]:
    """Works the tree out afresh, and not by the worker's own plan."""
    for history in History.objects.all():
        offsets = list(history.turns.order_by("number").values_list("offset", flat=True))
        behind_window = len(offsets) - settings.LONGTHREAD_KEEP_TURNS
        wanted, level = set(), 1
        while (size := _FAN_OUT**level) <= behind_window:
            for index in range(behind_window // size):
                first, last = offsets[index * size], offsets[(index + 1) * size - 1]
                wanted.add((level, index, first, last, size, False))
            level += 1
        fields = ["level", "index", "from_offset", "to_offset", "covered", "stale"]
        for level, index, *_ in wanted ^ set(history.segments.values_list(*fields)):
            yield f"{history} is wrong at level {level}, index {index}"


def formed_reaches_stored(ledger: Ledger) -> Iterator[str]:
    for scope in Scope.objects.all():
        watermark = read_watermark(scope)
        if watermark.lag or watermark.parked:
            yield f"{scope} is at {watermark}"


def no_request_crashed(ledger: Ledger) -> Iterator[str]:
    for status, count in ledger.statuses.items():
        if status not in (0, 200, 201, 429, 503):
            yield f"{count} requests got status {status}"


def file_is_sound(ledger: Ledger) -> Iterator[str]:
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            for pragma in ("integrity_check", "foreign_key_check"):
                rows = cursor.execute(f"PRAGMA {pragma}").fetchall()
                yield from (str(row) for row in rows if row != ("ok",))


CHECKS: list[Callable[[Ledger], Iterator[str]]] = [
    messages_are_there_once,
    replies_have_ended_whole,
    offsets_have_no_gap,
    tree_is_whole,
    formed_reaches_stored,
    no_request_crashed,
    file_is_sound,
]


def find_problems(ledger: Ledger) -> dict[str, list[str]]:
    """Return what is wrong, by the name of each check that fails."""
    return {check.__name__: problems for check in CHECKS if (problems := list(check(ledger)))}
