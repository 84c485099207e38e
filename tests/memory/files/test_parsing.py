from io import BytesIO

import pytest
from PIL import ExifTags, Image

from memory.files.limits import BadFile
from memory.files.parsing.kinds import read_content
from memory.files.parsing.rare_lines import oddness_of
from tests.support import files

LETTER = "Grüße aus Köln, wo der Käse für die Übergabe später wäre.\nDie Größe ändert sich.\n"


def text_of(name, data):
    return "".join(part.text for part in read_content(name, data).parts)


@pytest.mark.parametrize(
    ("name", "data", "about", "text"),
    [
        ("a.py", b"def f():\n    pass\n", "Text, 2 lines", "def f():\n    pass\n"),
        ("a.txt", "Dida 👨‍🔧,Zürich\0".encode(), "Text, 1 line", "Dida 👨‍🔧,Zürich"),
        ("A.MD", b"# Plan", "Markdown, 1 line", "# Plan"),
        ("a.csv", b"a,b\r\n\r\n1,2\r\n", "CSV, 3 lines", "a,b\n\n1,2\n"),
        ("a.html", b"<script>x()</script><h1>Plan</h1>", "HTML, 1 line", "# Plan"),
        ("misnamed.txt", files.pdf([["One"], ["Two"]]), "PDF, 2 pages", "One\nTwo\n"),
        ("a.docx", files.word("One", "Two"), "Word, 3 lines", "One\n\nTwo"),
        ("a.xlsx", files.workbook("Costs", [["Tea", 3]]), "Excel, 1 sheet", "Tea,3\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_gives_its_text(name, data, about, text):
    assert (read_content(name, data).about, text_of(name, data)) == (about, text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_text_reads_the_same_however_it_was_saved(encoding, line_end):
    assert text_of("a.txt", LETTER.replace("\n", line_end).encode(encoding)) == LETTER


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", b" \n", "empty"),
        ("a.pdf", b"<html>Not found</html>", "damaged"),
        ("a.pdf", files.pdf([[]] * 5_001), "5,001 pages"),
        ("a.exe", bytes(range(256)) * 9, "kind of file"),
        ("a.zip", files.zipped({"a": "b"}), "kind of file"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(name, data, cause):
    with pytest.raises(BadFile, match=cause):
        read_content(name, data)


def test_a_small_file_that_unpacks_to_a_huge_one_is_refused_unread(monkeypatch):
    monkeypatch.setattr("memory.files.parsing.kinds.MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(BadFile, match="unpacks"):
        read_content("a.docx", files.word("a" * 20_000))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_a_photograph_is_made_small_and_upright_and_loses_its_place(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    (shown,) = read_content("a", files.picture(format, (2400, 1200), exif=exif)).pictures
    picture = Image.open(BytesIO(shown.data))
    assert picture.width < picture.height <= 1_568
    assert not picture.getexif()


def test_a_scan_says_that_it_has_no_text_and_keeps_its_pages():
    content = read_content("scan.pdf", files.picture("PDF"))
    assert content.about == "PDF, 1 page, scanned: no text"
    assert [one.page for one in content.pictures] == [1]


def test_the_line_that_stands_out_scores_highest_without_an_alarming_word():
    lines = files.log(50_000, "10:00:00 INFO certificate expired yesterday").splitlines()
    oddness = oddness_of(lines)
    assert "certificate" in lines[oddness.index(max(oddness))]
