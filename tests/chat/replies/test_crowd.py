from concurrent.futures import ThreadPoolExecutor


def test_everyone_in_a_crowd_gets_their_own_reply(site):
    def ask(number, person):
        site.script(f"I am number {number}.", ["Hello, ", f"number {number}!"])
        return person.wait_for_turns(person.send(f"I am number {number}."), 1)

    people = [site.person() for _ in range(20)]
    with ThreadPoolExecutor(len(people)) as threads:
        pages = list(threads.map(ask, range(len(people)), people))
    assert all(f"Hello, number {number}!" in page for number, page in enumerate(pages))
