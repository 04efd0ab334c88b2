import csv
import gzip
import io
import os
import signal
from contextlib import closing
from email.message import EmailMessage

import pytest
from msoffcrypto.format.ooxml import OOXMLFile

from desk.library import limits, ocr
from desk.library.content import Locked, Unreadable
from desk.library.worker import Reader
from tests.library.samples import (
    RELATIONSHIPS,
    docx,
    links,
    package,
    paragraph,
    pdf,
    placed,
    read,
    texts,
)


def test_a_fact_on_page_3_is_placed_there():
    assert placed(read("a.pdf", pdf("One.", "", "The key is blue."))) == [
        ("page 1", "One."),
        ("page 3", "The key is blue."),
    ]


def test_scanned_pages_are_reported_without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    assert "pages 2-3, 5" in read("a.pdf", pdf("One.", None, None, "Four.", None)).notes[0]
    with pytest.raises(Unreadable, match=r"scanned.*page 1"):
        read("a.pdf", pdf(None))


def test_a_pdf_with_a_password_asks_for_one():
    digest = f"<{'ab' * 32}>"
    lock = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O{digest}/U{digest}>>"
    locked = pdf("Sealed.").replace(b"/Root", f"{lock}/Root".encode())
    for password in ("", "wrong"):
        with pytest.raises(Locked):
            read("a.pdf", locked, password)


def test_word_headings_cells_and_footnotes():
    table = f"<tbl><tr><tc>{paragraph('R&amp;D')}</tc><tc>{paragraph('42')}</tc></tr></tbl>"
    body = paragraph("Before.") + paragraph("Budget", "Heading1") + table
    assert placed(read("a.docx", docx(body, paragraph("In euros.")))) == [
        ("paragraph 1", "Before."),
        ("Budget", "Budget R&D 42"),
        ("footnotes", "In euros."),
    ]


def test_slides_are_numbered_as_they_are_shown():
    deck = {
        "_rels/.rels": links(("officeDocument", "ppt/deck.xml")),
        "ppt/deck.xml": f'<p xmlns:r="{RELATIONSHIPS}"><sldId r:id="r1"/><sldId r:id="r0"/></p>',
        "ppt/_rels/deck.xml.rels": links(("slide", "slide1.xml"), ("slide", "slide2.xml")),
        "ppt/slide1.xml": paragraph("Moved down."),
        "ppt/slide2.xml": paragraph("Moved up."),
    }
    assert placed(read("a.pptx", package(deck))) == [
        ("slide 1", "Moved up."),
        ("slide 2", "Moved down."),
    ]


def test_html_with_implied_end_tags():
    page = (
        "<script>x</script><h1>Tides</h1><p>Hi<b>gh</b> &amp; low<table><tr><td>a<td>b</table>end"
    )
    assert placed(read("a.html", page)) == [("Tides", "Tides High & low a b end")]


def test_rich_text():
    assert placed(read("a.rtf", r"{\rtf1\ansi Caf\'e9 at nine.\par}"))[0][1] == "Café at nine."


def test_mail_with_versions_attachments_and_a_forwarded_message():
    forwarded, mail = EmailMessage(), EmailMessage()
    forwarded.set_content("Forwarded words.")
    mail["Subject"] = "Réunion"
    mail.set_content("Plain words.")
    mail.add_alternative("<p>Plain words.</p>", subtype="html")
    mail.add_attachment(pdf("Attached words."), "application", "pdf", filename="a.pdf")
    mail.add_attachment(b"\xff\xd8", "image", "jpeg", filename="b.jpg")
    mail.add_attachment(forwarded)
    document = read("a.eml", mail.as_bytes())
    assert placed(document) == [
        ("message", "Subject: Réunion Plain words."),
        ("message, attachment a.pdf, page 1", "Attached words."),
        ("message, attachment unnamed.eml, message", "Forwarded words."),
    ]
    assert document.notes == ["message, attachment b.jpg is skipped: an image"]


def test_an_mbox_is_placed_by_message_and_survives_an_unknown_charset():
    envelope = "From a@example.org Mon Jan  1 10:00:00 2024\n"
    odd = "Content-Type: text/plain; charset=unknown-8bit\n"
    box = f"{envelope}\n>From the start.\n\n{envelope}{odd}\nSecond.\n"
    assert placed(read("a.mbox", box)) == [
        ("message 1", "From the start."),
        ("message 2", "Second."),
    ]


def test_a_protected_file_takes_a_password_and_keeps_its_text_without_it(library, folder):
    locked = io.BytesIO()
    padding = f"<!--{os.urandom(5_000).hex()}-->"
    OOXMLFile(io.BytesIO(docx(paragraph("Sealed.") + padding))).encrypt("sesame", locked)
    (folder / "a.docx").write_bytes(locked.getvalue())
    assert library.add(folder).skipped[0].reason == str(Locked())
    attempts = iter(["wrong", "sesame"])
    assert library.add(folder, password=lambda path: next(attempts)).added == 1
    (folder / "a.docx").touch()
    assert library.sync().unchanged == 1
    assert texts(library) == ["Sealed."]


@pytest.mark.parametrize(
    ("limit", "name", "data"),
    [
        ("PAGES", "a.pdf", pdf(*"abcd")),
        ("UNPACKED_BYTES", "a.docx", docx("")),
        ("UNPACKED_BYTES", "a.log.gz", gzip.compress(b"a line")),
        ("ROWS", "a.log", "a\nb\nc\nd\n"),
        ("CELLS", "a.csv", "a,b\n1,2\n3,4"),
        ("COLUMNS", "a.csv", "a,b,c,d\n1,2,3,4"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(monkeypatch, limit, name, data):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(Unreadable, match="over the limit"):
        read(name, data)


def test_a_reader_that_overruns_or_dies_costs_one_file(monkeypatch):
    with closing(Reader()) as reader:
        with monkeypatch.context() as patch, pytest.raises(Unreadable, match="seconds"):
            patch.setattr(limits, "READER_SECONDS", 0.001)
            reader.read("a.html", b"<p>slow" * 100_000, "", ())
        assert reader.read("a.html", b"<p>fine", "", ())
        reader._process.send_signal(signal.SIGKILL)
        with pytest.raises(Unreadable, match="crashed"):
            reader.read("a.html", b"<p>lost", "", ())


def test_the_ordinary_documents_are_found_by_their_phrases(shared_data, tmp_path):
    from desk.api import Desk
    from desk.qql import quote

    with (shared_data / "files" / "files.tsv").open() as listing:
        phrases = {row["file"]: row["phrase"] for row in csv.DictReader(listing, delimiter="\t")}
    with Desk(tmp_path / "home") as desk:
        files = [shared_data / "files" / name for name in phrases]
        report = desk.add(files, embed=False, password="openpassword")
        missed = [
            name
            for name, phrase in phrases.items()
            if not any(
                row.payload["source"].endswith(name)
                and phrase in " ".join(row.payload["text"].split())
                for row in desk.query(f"QUERY {quote(phrase)} FROM docs USING sparse LIMIT 10").rows
            )
        ]
    assert missed == ([] if ocr.is_installed() else ["testOCR.pdf"])
    assert ["scanned" in remark.reason for remark in report.skipped] == [True] * len(missed)
