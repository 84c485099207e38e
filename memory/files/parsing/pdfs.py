"""PDFs, page by page. A page without text is kept as a picture."""

from collections.abc import Iterator
from contextlib import closing

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from memory.files.limits import MAX_PAGES, MAX_SCANNED_PAGES, BadFile
from memory.files.parsing.content import Content, Part, Shown, counted, heading, tidy, within_limit
from memory.files.parsing.pictures import LONGEST_SIDE, for_a_model

#: What PDFium gives for the hyphen of a word that is broken across two lines.
_LINE_END_HYPHENS = str.maketrans("", "", "\x02\ufffe")


def read_pdf(data: bytes) -> Content:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise BadFile("This PDF is encrypted, so save a copy without a password.") from None
        raise
    if len(document) > MAX_PAGES:
        raise BadFile(f"This PDF has {len(document):,} pages and the limit is {MAX_PAGES:,}.")
    pictures: list[Shown] = []
    parts = within_limit(_pages(document, pictures))
    if not (parts or pictures):
        raise BadFile("This PDF is empty: its pages are blank.")
    about = f"PDF, {counted(len(document), 'page')}"
    if pictures:
        about += f", {len(document) - len(parts):,} with no text" if parts else ", scanned: no text"
    outline = [
        heading(f"Page {index + 1}", mark.get_title())
        for mark in document.get_toc(max_depth=2)
        if (target := mark.get_dest()) and (index := target.get_index()) is not None
    ]
    return Content(about, "page", parts, outline, pictures)


def _pages(document: pypdfium2.PdfDocument, pictures: list[Shown]) -> Iterator[Part]:
    for number, page in enumerate(document, 1):
        with closing(page):
            text = tidy(page.get_textpage().get_text_range().translate(_LINE_END_HYPHENS)).strip()
            if text:
                yield Part(f"{text}\n", number)
            elif len(pictures) < MAX_SCANNED_PAGES and next(page.get_objects(), None):
                drawn = page.render(scale=LONGEST_SIDE / max(page.get_size()))
                pictures.append(for_a_model(drawn.to_pil(), number))
