from textwrap import indent

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from chat.markdown import render_markdown, render_said

DOCUMENTS = [
    "# Title\n\n```python\nprint(1)\n```\n\nMore.",
    "```sh\na\n```\n```js\nb\n```",
    "## Install\n```\npip install x\n```\nDone.",
    "Run it:\n\n```\nmake\n```\n\nDone.",
    "Run it\n```\nmake\n```",
    "1. Run\n   ```sh\n   make\n   ```\n2. Rest",
    "```md\n```py\na\n```\n```",
    "# No fence here",
]


def parse(html):
    return BeautifulSoup(html, "html.parser", preserve_whitespace_tags={"[document]"})


def blocks(html):
    return [code.text for code in parse(html).select("pre")]


@pytest.mark.parametrize("label", ["markdown", "MD"])
@pytest.mark.parametrize("document", DOCUMENTS)
def test_fence_of_markdown_holds_other_fences(label, document):
    html = render_markdown(f"```{label}\n{document}\n```\n\n**After**\n\n```\nlast\n```")
    assert blocks(html) == [document, "last"]
    assert "<strong>After</strong>" in html


@pytest.mark.parametrize("margin", ["> ", "  "])
def test_it_may_lie_in_a_quote_or_a_list(margin):
    block = indent(f"~~~md\n{DOCUMENTS[0]}\n~~~\nAfter".replace("```", "~~~"), margin, bool)
    assert blocks(render_markdown(f"- Item\n{block}")) == [DOCUMENTS[0].replace("```", "~~~")]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("```markdown\n# A\n```\nThen run:\n```\nmake\n```", ["# A", "make"]),
        ("```markdown\n# A\n```\nThen\n```sh\nmake\n```", ["# A", "make"]),
        ("```markdown\n```py\na\n```\n\nAfter", ["```py\na"]),
        ("````markdown\n```py\n````\nAfter\n```\nb\n```", ["```py", "b"]),
        ("```text\n```py\n```\nAfter\n```\nb\n```", ["```py", "b"]),
    ],
)
def test_other_fences_end_as_in_commonmark(text, found):
    assert blocks(render_markdown(text)) == found


def test_own_message_is_plain_but_for_its_blocks():
    page = parse(render_said("**Why** <b>?\n```python\nimport os\n```\n# $x$\n~~~\nopen"))
    assert [code.text for code in page.select("pre")] == ["import os", "open"]
    assert page.select(".code__keyword")
    assert not page.select("strong, b, h1, math")


def test_words_on_a_fence_line_stay_in_sight():
    page = parse(render_said("```why does this fail\nx\n```"))
    assert [one.text for one in page.select("[hidden]")] == ["\n```"]


@given(st.lists(st.sampled_from(["```", "~~~", "md", "py", "\n", "\r\n", " ", "<b>", '"', "&lt;"])))
def test_own_message_keeps_its_exact_text(parts):
    text = "".join(parts)
    page = parse(render_said(text))
    assert page.text == text
    assert not page.select("b")
