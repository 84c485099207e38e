"""Telling a file's kind by its first bytes, since a name may say anything."""

from io import BytesIO
from pathlib import PurePath
from zipfile import ZipFile

from memory.files.limits import MAX_UNPACKED_BYTES, MEGABYTE, BadFile
from memory.files.parsing.content import Content
from memory.files.parsing.texts import UNKNOWN, read_paste, read_text

_PICTURES = (b"\x89PNG\r\n", b"\xff\xd8\xff", b"GIF87a", b"GIF89a")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_NEVER_TEXT = {".pdf", ".docx", ".xlsx", ".png", ".jpg", ".jpeg", ".webp", ".gif"}
_PDF_PREAMBLE_BYTES = 1_024


def read_content(name: str, data: bytes) -> Content:
    """Raises BadFile, or whatever a library does at a damaged file."""
    suffix = PurePath(name).suffix.lower()
    if not name:
        return read_paste(data)
    # Each library is loaded only for its own kind.
    if data.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in data[:_PDF_PREAMBLE_BYTES]):
        from memory.files.parsing.pdfs import read_pdf

        return read_pdf(data)
    if data.startswith(_PICTURES) or (data[:4], data[8:12]) == (b"RIFF", b"WEBP"):
        from memory.files.parsing.pictures import read_picture

        return read_picture(data)
    if data.startswith((b"PK\x03\x04", _OLD_OFFICE)):
        return _read_office(data)
    if suffix in _NEVER_TEXT:
        raise BadFile(f"This file is damaged, or is not the {suffix} file that its name says.")
    return read_text(data, suffix)


def _read_office(data: bytes) -> Content:
    from memory.files.parsing.office import read_word, read_workbook

    if data.startswith(_OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise BadFile("This file has a password, so save a copy without one.")
        if "WordDocument".encode("utf-16-le") in data:
            raise BadFile("This file is in Word’s old format, so save it as .docx.")
        if "Workbook".encode("utf-16-le") in data:
            return read_workbook(data)
        raise BadFile(UNKNOWN)
    members = ZipFile(BytesIO(data)).infolist()
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        limit = MAX_UNPACKED_BYTES // MEGABYTE
        raise BadFile(f"This file unpacks to over {limit} MB, which is the limit.")
    folders = {member.filename.partition("/")[0] for member in members}
    if "word" in folders:
        return read_word(data)
    if "xl" in folders:
        return read_workbook(data)
    raise BadFile(UNKNOWN)
