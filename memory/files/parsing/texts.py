"""Plain text, source code, Markdown, CSV, JSON and HTML."""

import re

from bs4 import BeautifulSoup, UnicodeDammit

from memory.files.limits import BadFile
from memory.files.parsing.content import Content, Part, counted, heading, tidy, within_limit

UNKNOWN = (
    "This kind of file can’t be read: attach text or code, a PDF, a Word or Excel file, or a PNG, "
    "JPEG, WebP or GIF picture."
)

_KINDS = {
    ".md": "Markdown",
    ".markdown": "Markdown",
    ".csv": "CSV",
    ".tsv": "CSV",
    ".json": "JSON",
    ".jsonl": "JSON",
}
_TITLE = re.compile(r"#{1,4} +\S")
_DEFINITION = re.compile(
    r"(?:export |pub |public |async )*(?:class|def|func|function|fn|interface|struct|impl) +\S"
)
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19]")


def read_text(data: bytes, suffix: str) -> Content:
    text = UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup
    if text is None or len(_CONTROL.findall(text)) > len(text) / 100 + 2:
        raise BadFile(UNKNOWN)
    if suffix in (".html", ".htm", ".xhtml"):
        # A page that is all script is only of use as source.
        return in_lines("HTML", from_html(text) or text)
    return in_lines(_KINDS.get(suffix, "Text"), text)


def read_paste(data: bytes) -> Content:
    return in_lines("Text", data.decode())


def from_html(html: str) -> str:
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html, "html.parser")
    for picture in page.find_all("img"):
        picture.replace_with(f"[Picture: {picture['alt']}]" if picture.get("alt") else "")
    converter = MarkdownConverter(
        heading_style="atx", escape_underscores=False, escape_asterisks=False
    )
    return str(converter.convert_soup(page)).strip()


def in_lines(kind: str, text: str) -> Content:
    text = tidy(text)
    if not text.strip():
        raise BadFile("This file is empty: it has no text.")
    lines = text.removesuffix("\n").split("\n")
    if kind == "CSV":
        outline = [heading("First line", next(filter(str.strip, lines)))]
    else:
        marks = _DEFINITION if kind in ("Text", "JSON") else _TITLE
        numbered = enumerate(lines, 1)
        outline = [heading(f"Line {at}", line) for at, line in numbered if marks.match(line)]
    about = f"{kind}, {counted(len(lines), 'line')}"
    return Content(about, "line", within_limit([Part(text)]), outline)
