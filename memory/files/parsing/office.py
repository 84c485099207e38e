"""Word documents and Excel workbooks."""

import csv
from collections.abc import Iterable
from io import BytesIO, StringIO

import mammoth
from python_calamine import CalamineWorkbook, PasswordError

from memory.files.limits import BadFile
from memory.files.parsing.content import Content, Part, counted, heading, tidy, within_limit
from memory.files.parsing.texts import from_html, in_lines
from memory.text.quotes import one_line


def read_word(data: bytes) -> Content:
    without_pixels = mammoth.images.img_element(lambda picture: {})
    converted = mammoth.convert_to_html(
        BytesIO(data), convert_image=without_pixels, include_embedded_style_map=False
    )
    return in_lines("Word", from_html(converted.value))


def read_workbook(data: bytes) -> Content:
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(data))
    except PasswordError:
        raise BadFile("This file has a password, so save a copy without one.") from None
    sheets = (
        Part(_as_csv(book.get_sheet_by_name(name).to_python(skip_empty_area=False)), 1, tidy(name))
        for name in book.sheet_names
    )
    parts = [part for part in within_limit(sheets) if part.text.strip()]
    if not parts:
        raise BadFile("This file is empty: none of its cells has a value.")
    outline = [
        heading(
            f"Sheet {part.sheet}, {counted(part.text.count(chr(10)), 'row')}, beginning",
            part.text.lstrip().partition("\n")[0],
        )
        for part in parts
    ]
    return Content(f"Excel, {counted(len(parts), 'sheet')}", "row", parts, outline)


def _as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Write one line a row, so that a line's number is its row's."""
    text = StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        cells = list(map(_as_shown, row))
        while cells and not cells[-1]:
            cells.pop()
        writer.writerow(cells)
    return tidy(text.getvalue())


def _as_shown(cell: object) -> str:
    # Excel keeps 15 digits, and stores every number as a float.
    return f"{cell:.15g}" if isinstance(cell, float) else one_line(str(cell))
