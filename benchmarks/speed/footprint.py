"""The memory that `serve` and its worker hold while nobody is asking anything."""

import time
from collections import Counter
from collections.abc import Iterator

import psutil

from benchmarks.speed.author import Author
from benchmarks.speed.figures import Figure, ratio
from benchmarks.speed.histories import catch_up, copied_chat, new_person
from benchmarks.speed.provider import Provider
from benchmarks.speed.site import Person, Site, serving, wait_until, worker_is_idle
from benchmarks.speed.tabs import Tab
from memory.models import Worker

_REST_SECONDS = 5
#: Shorter than the default, which changes only how long there is to wait.
_IDLE_SECONDS = 20
_MOST_MEBIBYTES = 350


def idle_memory(provider: Provider) -> Iterator[Figure]:
    chat = copied_chat(new_person(), 100)
    catch_up()
    provider.pace()
    author, path = Author("idle"), chat.get_absolute_url()
    with serving(LONGTHREAD_IDLE_SECONDS=str(_IDLE_SECONDS)) as site:
        wait_until(Worker.objects.alive().exists)
        yield from _at_rest(site, "Idle memory of all processes, after starting", _MOST_MEBIBYTES)
        person = Person(site, chat.owner)
        person.get(path)
        with person.listen(path) as socket:
            tab = Tab(person, path, socket)
            warm = [tab.ask(author.message()) for _ in range(16)][-1]
            wait_until(worker_is_idle)
            yield from _at_rest(site, "Just after replies, recall, indexing and summaries", None)
            time.sleep(_IDLE_SECONDS)
            yield from _at_rest(site, "Idle again, with the tab still open", _MOST_MEBIBYTES)
            woken = tab.ask(author.message())
        waits = [[timing.first_token_at - timing.sent_at] for timing in (warm, woken)]
        yield ratio("The first token after that, against before", waits[0], waits[1], None)


def _at_rest(site: Site, measure: str, most_mebibytes: int | None) -> Iterator[Figure]:
    time.sleep(_REST_SECONDS)
    processes = [site.process, *site.process.children(recursive=True)]
    sizes = [process.memory_info().rss / 2**20 for process in processes]
    readings = " + ".join(f"{size:.0f}" for size in sizes)
    yield Figure(measure, readings, sum(sizes), "MiB", at_most=most_mebibytes)
    if psutil.LINUX:
        yield Figure("The same, with shared libraries once", "", _shared_once(processes), "MiB")


def _shared_once(processes: list[psutil.Process]) -> float:
    own_bytes, file_bytes = 0, Counter[str]()
    for process in processes:
        for part in process.memory_maps():
            own_bytes += part.anonymous
            file_bytes[part.path] = max(file_bytes[part.path], part.rss - part.anonymous)
    return (own_bytes + file_bytes.total()) / 2**20
