"""The memory that `serve` and its worker hold while nobody is asking anything."""

import time
from collections.abc import Iterator

from benchmarks.speed.author import Author
from benchmarks.speed.figures import Figure
from benchmarks.speed.histories import catch_up, copied_chat, new_person
from benchmarks.speed.provider import Provider
from benchmarks.speed.site import Person, Site, Tab, serving, wait_until, worker_is_idle
from memory.models import Worker

_REST_SECONDS = 5
_MOST_MEBIBYTES = 350


def idle_memory(provider: Provider) -> Iterator[Figure]:
    chat = copied_chat(new_person(), 100)
    catch_up()
    provider.pace()
    author, path = Author("idle"), chat.get_absolute_url()
    with serving() as site:
        wait_until(Worker.objects.alive().exists)
        yield _at_rest(site, "Idle memory of all processes, after starting")
        person = Person(site, chat.owner)
        person.get(path)
        with person.listen(path) as socket:
            tab = Tab(person, path, socket)
            for _ in range(16):
                tab.ask(author.message())
        wait_until(worker_is_idle)
        yield _at_rest(site, "The same, after replies, recall, indexing and summaries")


def _at_rest(site: Site, measure: str) -> Figure:
    time.sleep(_REST_SECONDS)
    processes = [site.process, *site.process.children(recursive=True)]
    sizes = [process.memory_info().rss / 2**20 for process in processes]
    readings = " + ".join(f"{size:.0f}" for size in sizes)
    return Figure(measure, readings, sum(sizes), "MiB", at_most=_MOST_MEBIBYTES)
