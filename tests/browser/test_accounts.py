import re

import pytest
from playwright.sync_api import expect

from chat.markdown import render_markdown
from tests.support.browser_fixtures import assert_accessible, sign_in
from tests.support.fake_provider import FakeProvider
from tests.support.processes import Installation

PASSWORD = "plum kettle harbor"
REPLY = r"""## Plan

- [x] Read [the notes](https://example.com) and ![a chart](https://example.com/chart.png)

> It costs $5, and $e^{i\pi} = -1$.

| Item | Price |
|---|--:|
| Tea | 3 |

```python
def total(prices):  # in cents
    return sum(prices) + 1, "done"
```
"""


@pytest.fixture(scope="module")
def provider_url():
    with FakeProvider() as provider:
        yield provider.url


@pytest.fixture(scope="module")
def url(tmp_path_factory, provider_url):
    """A server with the administrator `sam`."""
    folder = tmp_path_factory.mktemp("site")
    with Installation(folder, OPENAI_BASE_URL=provider_url) as installation:
        server = installation.serve("--no-worker")
        arguments = ["createsuperuser", "--noinput", "--username=sam", "--email=sam@example.com"]
        installation.run(*arguments, DJANGO_SUPERUSER_PASSWORD=PASSWORD)
        yield server.url


def show(page, markdown):
    page.locator("main").evaluate(
        "(main, html) => { main.className = 'prose'; main.innerHTML = html }",
        render_markdown(markdown),
    )


def test_printed_link_leads_to_a_signed_in_administrator(page, tmp_path, provider_url):
    with Installation(tmp_path, OPENAI_BASE_URL=provider_url) as installation:
        server = installation.serve("--no-worker")
        server.wait_for_output("/accounts/setup/")
        page.goto(re.search(r"http\S+/accounts/setup/\S+", server.output)[0])
        assert_accessible(page)
        page.get_by_label("Username").fill("kim")
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password again").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url(f"{server.url}/")
        page.goto(f"{server.url}/admin/auth/user/add/")
        expect(page.get_by_role("heading", name="Add user")).to_be_visible()
        page.close()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_pages_are_accessible_and_fit_a_phone(new_page, url, scheme):
    page = new_page(color_scheme=scheme, viewport={"width": 320, "height": 640})

    def check():
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320

    page.goto(f"{url}/accounts/login/")
    check()
    sign_in(page, url, "sam", PASSWORD)
    for path in ("settings/", "settings/password/"):
        page.goto(f"{url}/accounts/{path}")
        check()
    show(page, f"{REPLY}\n$${'x + ' * 50}1$$\n\n{'|word' * 20}\n{'|-' * 20}")
    check()


def test_chosen_theme_outlasts_a_reload_and_signing_out(page, url):
    sign_in(page, url, "sam", PASSWORD)
    page.goto(f"{url}/accounts/settings/")
    page.get_by_label("Dark").check()
    page.reload()
    expect(page.get_by_label("Dark")).to_be_checked()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


@pytest.mark.parametrize("has_clipboard_api", [True, False])
def test_copy_button_copies_the_code_alone(page, url, has_clipboard_api):
    page.goto(f"{url}/accounts/login/")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("window.clipboard = navigator.clipboard")
    if not has_clipboard_api:
        page.evaluate("delete Navigator.prototype.clipboard")
    show(page, "```python\nif a < b:\n    pass\n```")
    page.get_by_role("button", name="Copy code").click()
    expect(page.get_by_role("status")).to_have_text("Copied")
    assert page.evaluate("clipboard.readText()") == "if a < b:\n    pass"


def test_policy_stops_markup_that_gets_past_the_sanitizer(page, url):
    page.expected_errors += ["Content Security Policy", "Policy violation"]
    page.goto(f"{url}/accounts/login/")
    page.evaluate(
        """(elsewhere) => {
            window.stopped = [];
            addEventListener("securitypolicyviolation", (e) => {
                stopped.push(e.effectiveDirective);
                document.title = [...new Set(stopped)].sort().join(" ");
            });
            document.body.innerHTML = `<img src="${elsewhere}/a.png" onerror="window.ran = 1">`;
        }""",
        url.replace("127.0.0.1", "localhost"),
    )
    expect(page).to_have_title("img-src script-src-attr")
    assert page.evaluate("window.ran") is None
