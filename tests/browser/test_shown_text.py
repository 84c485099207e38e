from playwright.sync_api import expect

from tests.browser.test_chat import box, button, say
from tests.support.browser_fixtures import assert_accessible
from tests.support.fake_provider import Gate

TYPED = "Why **this**?\n```python\nif a < b:\n    print('" + "wide " * 30 + "')\n```\nThanks"


def test_own_code_is_a_block_and_comes_back_as_typed(site, person, new_page):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    gate = Gate()
    site.script(TYPED, ["Hm", gate, "."])
    say(person.open(page), TYPED)
    expect(page.locator(".turn__said pre")).to_contain_text("if a < b:")
    expect(page.locator("[data-draft]")).to_have_text("Hm")
    assert_accessible(page)
    for name, text in [("Copy message", TYPED), ("Copy code", "\n".join(TYPED.split("\n")[2:4]))]:
        button(page, name).click()
        assert page.evaluate("navigator.clipboard.readText()") == text

    say(page, f"{TYPED} again")
    button(page, "Cancel").click()
    expect(box(page)).to_have_value(f"{TYPED} again")
    gate.release()


def test_long_formulas_and_code_scroll_on_a_phone(site, person, new_page):
    page = new_page(viewport={"width": 360, "height": 700})
    terms = " + ".join(f"x_{{{number}}}" for number in range(40))
    site.script(TYPED, f"$${terms}$$\n\n$${terms} \\tag{{1}}$$\n\nSo ${terms}$.")
    say(person.open(page), TYPED)
    boxes = page.locator("#turn-0 :is(pre, .prose__scroll, .prose__math)")
    expect(boxes).to_have_count(4)
    for one in boxes.all():
        assert one.evaluate("(box) => box.scrollWidth > box.clientWidth")
        frame = one.bounding_box()
        assert 0 <= frame["x"] <= frame["x"] + frame["width"] <= 360
        assert one.locator("mi, code").first.bounding_box()["x"] >= frame["x"]
