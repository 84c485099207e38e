import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
README = CHECKOUT / "README.md"
PAGES = sorted(CHECKOUT.glob("docs/*.md"))


def linked_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())
    return {(page.parent / target).resolve() for target in targets}


def test_every_link_in_the_manual_leads_to_a_file():
    links = {target for page in [README, *PAGES] for target in linked_files(page)}
    assert [target for target in links if not target.exists()] == []


def test_the_readme_lists_every_page():
    assert PAGES
    assert set(PAGES) - linked_files(README) == set()
