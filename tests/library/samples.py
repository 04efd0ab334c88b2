"""Writes small files of each format, and reads back what a library holds."""

import io
import json
import zipfile

from desk.library.payloads import payload, table_row
from desk.library.readers import read_documents

PACKAGE = "http://schemas.openxmlformats.org/package/2006"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def read(name, content, password=""):
    """The one document that a file yields."""
    data = content.encode() if isinstance(content, str) else content
    [document] = read_documents(name, data, password, ())
    return document


def rows(document):
    return [table_row(document.columns, passage.fields) for passage in document.passages]


def placed(document):
    return [(passage.place, " ".join(passage.text.split())) for passage in document.passages]


def payloads(library):
    found = library.db.execute(
        "SELECT id, text, path, place, fields FROM records r JOIN sources s ON s.number = r.source"
        " ORDER BY s.collection, s.name, r.number"
    )
    return [{"id": public, **payload(*rest)} for public, *rest in found]


def texts(library):
    return [one["text"].strip() for one in payloads(library)]


def json_lines(*objects):
    return "".join(json.dumps(one) + "\n" for one in objects)


def package(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def links(*pairs):
    items = "".join(
        f'<Relationship Id="r{number}" Type="{RELATIONSHIPS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(pairs)
    )
    return f'<Relationships xmlns="{PACKAGE}/relationships">{items}</Relationships>'


def paragraph(text, style="Normal"):
    return f'<p><pPr><pStyle val="{style}"/></pPr><r><t>{text}</t></r></p>'


def docx(body, footnote=""):
    return package(
        {
            "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types"/>',
            "_rels/.rels": links(("officeDocument", "word/document.xml")),
            "word/_rels/document.xml.rels": links(("footnotes", "footnotes.xml")),
            "word/document.xml": f"<document><body>{body}</body></document>",
            "word/footnotes.xml": f'<footnotes><footnote id="1">{footnote}</footnote></footnotes>',
        }
    )


def xlsx(sheets):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    listed = "".join(f'<sheet name="{name}" r:id="r{n}"/>' for n, name in enumerate(sheets))
    members = {
        "_rels/.rels": links(("officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook xmlns:r="{RELATIONSHIPS}"><sheets>{listed}</sheets>'
        "</workbook>",
        "xl/_rels/workbook.xml.rels": links(
            *(("worksheet", f"worksheets/{s}.xml") for s in sheets)
        ),
    }
    for name, grid in sheets.items():
        data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in grid)
        members[f"xl/worksheets/{name}.xml"] = (
            f"<worksheet><sheetData>{data}</sheetData></worksheet>"
        )
    return package(members)


def pdf(*pages):
    """A page is a line of text, or None for a picture."""
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for text in pages:
        picture = "612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID z EI"
        stream = picture if text is None else f"BT /F 12 Tf 72 700 Td ({text}) Tj ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources{font}"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{content}\nendobj\n" for n, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()
