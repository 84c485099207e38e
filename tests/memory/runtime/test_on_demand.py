import weakref

from memory.runtime.on_demand import OnDemand, release_idle


class Large:
    pass


def test_what_is_in_use_is_loaded_once_and_kept(settings):
    settings.LONGTHREAD_IDLE_SECONDS = 3600
    held = OnDemand(Large)
    first = held.get()

    release_idle()

    assert held.get() is first


def test_what_has_lain_unused_is_freed_and_comes_back_on_demand(settings):
    settings.LONGTHREAD_IDLE_SECONDS = 0
    held = OnDemand(Large)
    first = weakref.ref(held.get())

    release_idle()

    assert first() is None
    assert isinstance(held.get(), Large)


def test_a_load_that_found_nothing_is_tried_again():
    found = iter([None, "the model"])
    held = OnDemand(lambda: next(found))

    assert [held.get(), held.get(), held.get()] == [None, "the model", "the model"]
