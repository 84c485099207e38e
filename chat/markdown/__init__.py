"""Untrusted Markdown to safe HTML."""

from contextlib import suppress

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from chat.markdown.limits import MAX_CHARACTERS, Budget, TooComplex
from memory.text import clean_text

__all__ = ["render_markdown", "render_said"]


def render_markdown(text: str) -> SafeString:
    """Return HTML for a `.prose` element. It runs no script and fetches nothing.

    Unfinished Markdown is fine. Text past the limits in `limits.py` is shown whole, unformatted.
    """
    # Imported late: Django loads every template library in every process, the worker's too.
    from chat.markdown.parser import parser
    from chat.markdown.sanitizer import sanitize

    text = clean_text(text)
    if len(text) > MAX_CHARACTERS:
        return _plain(text)
    try:
        return SafeString(sanitize(parser.render(text, {"budget": Budget()})))
    except TooComplex:
        return _plain(text)


def render_said(text: str) -> SafeString:
    """Return HTML for a person's own message: its fenced blocks as code, and the rest as typed."""
    from chat.markdown.typed import render_typed

    if len(text) <= MAX_CHARACTERS and ("```" in text or "~~~" in text):
        with suppress(TooComplex):
            return SafeString(render_typed(text, Budget()))
    return escape(text)


def _plain(text: str) -> SafeString:
    return format_html('<p class="prose__plain" dir="auto">{}</p>', text)
