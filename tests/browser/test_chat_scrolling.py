from playwright.sync_api import expect

from tests.support.fake_provider import Gate

TO_TOP = "main => { main.scrollTop = 0 }"


def shown(page):
    return page.locator("[data-number]").evaluate_all("all => all.map(one => +one.dataset.number)")


def test_long_chat_opens_at_its_end_and_keeps_the_place_as_it_loads(person, page):
    person.open(page, person.make_chats(turns=300))
    expect(page.locator("#turn-299")).to_be_in_viewport()
    expect(page.locator("[data-marker] + article")).to_have_id("turn-292")

    for _ in range(7):
        first = shown(page)[0]
        top = page.locator(f"#turn-{first}").evaluate(
            "turn => { turn.closest('main').scrollTop = 0; return turn.getBoundingClientRect().y }"
        )
        expect(page.locator(f"#turn-{first - 1}")).to_be_attached()
        assert abs(page.locator(f"#turn-{first}").bounding_box()["y"] - top) <= 1
    assert shown(page) == list(range(140, 240))

    page.get_by_role("button", name="Go to the latest message").click()
    expect(page.locator("#turn-299")).to_be_in_viewport()


def test_link_opens_at_a_turn_and_sending_returns_to_the_end(person, page):
    person.open(page, person.make_chats(turns=300) + "?turn=100")
    expect(page.locator("#turn-100")).to_be_in_viewport()
    page.locator("main").evaluate("main => { main.scrollTop = main.scrollHeight }")
    expect(page.locator("#turn-110")).to_be_attached()
    expect(page.locator("#turn-109")).to_be_in_viewport()

    page.get_by_label("Message", exact=True).fill("Back")
    page.keyboard.press("Enter")
    expect(page.locator("#turn-300")).to_be_in_viewport()
    expect(page.locator("[data-marker] + article")).to_have_id("turn-293")


def test_page_follows_a_reply_only_while_the_reader_is_at_the_end(site, person, page):
    first, second = Gate(), Gate()
    lines = "A line.\n\n" * 40
    site.script("Go", [first, lines + "Middle.\n\n", second, lines + "End."])
    person.open(page, person.send("Go"))
    first.release()
    expect(page.locator("main").get_by_text("Middle.")).to_be_in_viewport()

    page.locator("main").evaluate(TO_TOP)
    second.release()
    expect(page.locator("#turn-0")).to_contain_text("End.")
    expect(page.locator(".turn__said")).to_be_in_viewport()
