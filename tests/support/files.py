"""Files to test with, made from nothing, and a way to upload one."""

import random
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from PIL import Image

_SUBJECTS = [
    "supplier",
    "tenant",
    "council",
    "carrier",
    "auditor",
    "insurer",
    "architect",
    "buyer",
    "trustee",
]
_VERBS = [
    "reviews",
    "delivers",
    "approves",
    "inspects",
    "records",
    "disputes",
    "renews",
    "stores",
    "returns",
]
_THINGS = [
    "invoices",
    "drawings",
    "samples",
    "permits",
    "schedules",
    "ledgers",
    "parcels",
    "notices",
    "keys",
]
_WHEN = [
    "weekly",
    "promptly",
    "yearly",
    "jointly",
    "seldom",
    "twice",
    "abroad",
    "overnight",
    "beforehand",
]


def prose(seed, sentences):
    pick = random.Random(seed).choice
    return [
        f"The {pick(_SUBJECTS)} {pick(_VERBS)} {pick(_THINGS)} {pick(_WHEN)} for the "
        f"{pick(_SUBJECTS)} and {pick(_VERBS)} {pick(_THINGS)} {pick(_WHEN)}."
        for _ in range(sentences)
    ]


def pdf(pages):
    """Each page is a list of lines."""
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for lines in pages:
        text = "BT /F 9 Tf 12 TL 40 800 Td " + " ".join(f"({line})'" for line in lines) + " ET"
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(text)}>>\nstream\n{text}\nendstream",
        ]
    file, places = BytesIO(), []
    file.write(b"%PDF-1.4\n")
    for number, body in enumerate(objects, 1):
        places.append(f"{file.tell():010} 00000 n \n")
        file.write(f"{number} 0 obj\n{body}\nendobj\n".encode())
    count = len(objects) + 1
    table = f"xref\n0 {count}\n0000000000 65535 f \n{''.join(places)}"
    file.write(
        f"{table}trailer<</Size {count}/Root 1 0 R>>\nstartxref\n{file.tell()}\n%%EOF".encode()
    )
    return file.getvalue()


def report(pages, facts=()):
    """A PDF of dull prose. `facts` are more lines, by their page's number."""
    facts = dict(facts)
    return pdf(
        [
            [*prose(page, 15), *([facts[page]] if page in facts else []), *prose(-page, 15)]
            for page in range(1, pages + 1)
        ]
    )


def log(size_bytes, odd_line):
    numbers = random.Random(1)
    lines = [
        f"2026-03-02T10:{at // 60 % 60:02}:{at % 60:02} INFO worker-{at % 7} handled request "
        f"{numbers.getrandbits(48):x} in {numbers.randrange(90)} ms"
        for at in range(size_bytes // 70)
    ]
    lines.insert(len(lines) * 3 // 5, odd_line)
    return "\n".join(lines)


def zipped(members):
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


_OFFICE = "http://schemas.openxmlformats.org"


def word(*paragraphs):
    body = "".join(f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>" for text in paragraphs)
    space = f'xmlns:w="{_OFFICE}/wordprocessingml/2006/main"'
    return zipped(
        {"word/document.xml": f"<w:document {space}><w:body>{body}</w:body></w:document>"}
    )


def workbook(sheet, rows):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    cells = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
    relations = f"{_OFFICE}/officeDocument/2006/relationships"
    return zipped(
        {
            "_rels/.rels": f'<Relationships><Relationship Id="b" Type="{relations}/officeDocument" '
            'Target="xl/workbook.xml"/></Relationships>',
            "xl/workbook.xml": f'<workbook xmlns:r="{relations}"><sheets>'
            f'<sheet name="{sheet}" sheetId="1" r:id="s"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": f'<Relationships><Relationship Id="s" '
            f'Type="{relations}/worksheet" Target="worksheets/one.xml"/></Relationships>',
            "xl/worksheets/one.xml": f"<worksheet><sheetData>{cells}</sheetData></worksheet>",
        }
    )


def picture(format="PNG", size=(64, 48), **options):
    file = BytesIO()
    Image.new("RGB", size, "teal").save(file, format, **options)
    return file.getvalue()


def upload(client, name, data):
    """Do as the composer does. Return the answer to the first step that fails, or the last."""
    begun = client.post("/files/", {"name": name, "size": len(data)}).json()
    if "error" in begun:
        return begun
    url, size = f"/files/{begun['id']}/", begun["slice_bytes"]
    for position, start in enumerate(range(0, len(data), size)):
        client.post(
            f"{url}slices/{position}/", data[start : start + size], "application/octet-stream"
        )
    return client.post(f"{url}read/").json()
