"""Untrusted Markdown to safe HTML."""

import nh3
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

_parser = MarkdownIt("js-default").disable("image")


def render_markdown(text: str) -> SafeString:
    """Return HTML for a `.prose` element. It runs no script and fetches nothing."""
    return SafeString(nh3.clean(_parser.render(text)))
