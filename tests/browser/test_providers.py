import re

from playwright.sync_api import expect

from tests.browser.test_chat import button, say
from tests.support.browser_fixtures import assert_accessible
from tests.support.fake_provider import Answer, error
from tests.support.processes import Installation


def test_new_administrator_connects_a_provider_and_gets_its_answer(tmp_path, page, second_provider):
    fake = second_provider
    fake.models = ["gpt-6-luna", "other-model", "whisper-1"]
    fake.responder = lambda body: Answer("Hello from afar.", usage=(2000, 50))
    # A toy that isn't there, so that nothing is downloaded.
    settings = {"LONGTHREAD_EMBEDDED_MODEL": "SmolLM2.gguf", "LONGTHREAD_EMBEDDING_MODEL": "none"}
    with Installation(tmp_path, **settings) as installation:
        server = installation.serve("--no-worker")
        server.wait_for_output("one-time link")
        page.goto(re.search(r"one-time link: (\S+)", server.output)[1])
        page.get_by_label("Username").fill("sam")
        for field in page.locator("input[type=password]").all():
            field.fill("plum kettle harbor")
        page.keyboard.press("Enter")

        expect(page.get_by_text("The model that answers here is a toy.")).to_be_visible()
        page.get_by_role("link", name="Connect a provider").click()
        assert_accessible(page)
        page.get_by_role("link", name="Another address").click()
        page.get_by_label("Name", exact=True).fill("Afar")
        page.get_by_label("Address").fill(fake.url)
        page.get_by_label("Key", exact=True).fill("sk-afar")
        fake.queue(error(401, "No"))
        button(page, "Test and save").click()
        expect(page.get_by_role("alert")).to_contain_text("did not accept the key")
        expect(page.get_by_label("Key", exact=True)).to_have_value("sk-afar")
        assert_accessible(page)
        button(page, "Test and save").dblclick()
        expect(page.get_by_text("It is now the default.")).to_be_visible()
        expect(page.get_by_label("Replies")).to_have_value(re.compile("gpt-6-luna"))
        button(page, "Test Afar").click()
        expect(page.locator(".provider")).to_contain_text("It offers 2 models")
        assert_accessible(page)

        page.get_by_role("link", name="Back to your chats").click()
        page.locator("[data-picker] summary").click()
        offered = page.get_by_role("group", name="Afar").get_by_role("option")
        expect(offered).to_have_text(["gpt-6-luna", "other-model"])
        assert_accessible(page)
        page.keyboard.press("Escape")
        say(page, "Hello")
        expect(page.locator("#turn-0 .prose")).to_have_text("Hello from afar.")
        expect(page.locator(".turn__cost")).to_contain_text("gpt-6-luna · $0.")
        page.get_by_label("Chat options").last.click()
        page.get_by_role("link", name="What this chat has cost").click()
        expect(page.get_by_role("dialog")).to_contain_text("With the full history")
        assert_accessible(page)
        page.close()
        assert "sk-afar" not in server.output
