"""Reads word-processor files, slides, e-books and web pages."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote
from zipfile import ZipFile

import kreuzberg
from lxml import etree

from desk.library import limits
from desk.library.content import Prose, Unreadable
from desk.library.decoding import decode, tidy
from desk.library.markup import (
    OFFICE_OPEN_XML,
    OPEN_DOCUMENT,
    html_sections,
    xml_sections,
)
from desk.library.packages import decrypted, open_package

_OLD_FORMATS = {
    ".rtf": "application/rtf",
    ".doc": "application/msword",
    ".ppt": "application/vnd.ms-powerpoint",
}
_WORD_EXTRAS = ("footnotes", "endnotes", "comments", "header", "footer")
_SLIDE_EXTRAS = {"diagramData": "", "notesSlide": ", notes"}
_RELATIONSHIP_ID = re.compile(r"\{.*relationships\}id")


def read_html(text: str) -> Prose:
    return Prose(html_sections(text))


def read_office(suffix: str, data: bytes, password: str) -> Prose:
    data = decrypted(data, password)
    if suffix in _OLD_FORMATS:
        config = kreuzberg.ExtractionConfig(use_cache=False)
        text = kreuzberg.extract_bytes_sync(data, _OLD_FORMATS[suffix], config).content
        return Prose([("", tidy(text))])
    read = {".docx": _word, ".pptx": _slides, ".odt": _open_document, ".epub": _book}[suffix]
    return Prose(list(read(open_package(data))))


def _word(package: ZipFile) -> Iterator[tuple[str, str]]:
    main = _main_part(package)
    yield from xml_sections(package.read(main), OFFICE_OPEN_XML)
    related = _related(package, main).values()
    for extra in _WORD_EXTRAS:
        texts = (_text_of(package, part) for kind, part in related if kind == extra)
        yield extra, "".join(dict.fromkeys(texts))


def _slides(package: ZipFile) -> Iterator[tuple[str, str]]:
    main = _main_part(package)
    related = _related(package, main)
    slides = [
        related[value][1]
        for listed in _elements(package, main, "sldId")
        for name, value in listed.items()
        if _RELATIONSHIP_ID.fullmatch(name)
    ]
    limits.check(len(slides), limits.PAGES, "slides")
    for number, slide in enumerate(slides, 1):
        yield f"slide {number}", _text_of(package, slide)
        for kind, part in _related(package, slide).values():
            if kind in _SLIDE_EXTRAS:
                yield f"slide {number}{_SLIDE_EXTRAS[kind]}", _text_of(package, part)


def _open_document(package: ZipFile) -> Iterator[tuple[str, str]]:
    yield from xml_sections(package.read("content.xml"), OPEN_DOCUMENT)


def _book(package: ZipFile) -> Iterator[tuple[str, str]]:
    if "META-INF/rights.xml" in package.namelist():
        raise Unreadable("an e-book locked by DRM")
    contents = _elements(package, "META-INF/container.xml", "rootfile")[0]["full-path"]
    items = {item["id"]: item["href"] for item in _elements(package, contents, "item")}
    for number, entry in enumerate(_elements(package, contents, "itemref"), 1):
        chapter = decode(package.read(_resolved(contents, items[entry["idref"]])))
        for heading, text in html_sections(chapter):
            yield heading or f"section {number}", text


def _text_of(package: ZipFile, part: str) -> str:
    return "".join(text for _, text in xml_sections(package.read(part), OFFICE_OPEN_XML))


def _main_part(package: ZipFile) -> str:
    return dict(_related(package, "").values())["officeDocument"]


def _related(package: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and name of each part that `part` refers to, by the reference's id."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    links = _elements(package, listing, "Relationship") if listing in package.NameToInfo else []
    return {
        link["Id"]: (link["Type"].rpartition("/")[2], _resolved(part, link["Target"]))
        for link in links
    }


def _resolved(part: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), unquote(target))).lstrip("/")


def _elements(package: ZipFile, part: str, name: str) -> list[dict[str, str]]:
    """The attributes of each element called `name`."""
    root = etree.fromstring(package.read(part), etree.XMLParser(resolve_entities=False))
    return [dict(element.attrib) for element in root.iter(f"{{*}}{name}")]
