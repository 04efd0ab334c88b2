"""Chooses the reader for a file. Each is imported when a file first needs it."""

import gzip
import io
import re
from collections.abc import Collection
from functools import partial
from pathlib import PurePath

from desk.library import limits
from desk.library.content import Content, Document, Prose, Table, Unreadable
from desk.library.decoding import decode
from desk.library.delimited import read_delimited
from desk.library.json_files import read_json, read_json_lines, starts_with_object
from desk.library.logs import looks_like_log, read_log
from desk.library.prose import from_lines, from_sections
from desk.library.tables import from_table

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_OFFICE = {".docx", ".odt", ".pptx", ".epub", ".rtf", ".doc", ".ppt"}
_WEB = {".html", ".htm", ".xhtml"}
_MAIL = {".eml", ".mbox"}
RISKY = {".pdf", ".gz", *_WORKBOOKS, *_OFFICE, *_WEB, *_MAIL}
"""Formats whose parsers might hang or crash on a damaged file."""

_MARKDOWN = {".md", ".markdown", ".mdx"}
_PLAIN = {"", ".txt", ".text", ".rst", ".tex", ".org", ".adoc"}
_LOG_NAME = re.compile(r"(\.log|_log|^syslog)([.-][\d-]+)?$")
_NEVER_TEXT = {
    "an image": ".jpg .jpeg .png .gif .bmp .tif .tiff .webp .heic .ico .psd",
    "sound or video": ".mp3 .wav .flac .ogg .m4a .mp4 .mov .avi .mkv .webm",
    "an archive: unpack it first": ".zip .tar .tgz .bz2 .xz .zst .7z .rar .iso .dmg",
}


def suffix_of(name: str) -> str:
    return PurePath(name).suffix.lower()


def check_readable(name: str, size: int) -> None:
    """Refuses what the name and size alone rule out."""
    suffix = suffix_of(name.lower().replace(".tar.gz", ".tgz"))
    for reason, suffixes in _NEVER_TEXT.items():
        if suffix in suffixes.split():
            raise Unreadable(reason)
    if size > limits.FILE_BYTES:
        raise Unreadable(f"{size >> 20:,} MB, over the limit of {limits.FILE_BYTES >> 20} MB")
    if not size:
        raise Unreadable("an empty file")


def read_documents(
    name: str, data: bytes, password: str, partition_fields: Collection[str], depth: int = 0
) -> list[Document]:
    """The sources that a file yields, or Unreadable."""
    try:
        contents = _read_contents(name, data, password, depth)
        found = [_document(content, partition_fields) for content in contents]
    except Unreadable:
        raise
    except MemoryError as error:
        raise Unreadable("too large to read in the memory allowed") from error
    except Exception as error:
        # Parsers raise whatever they like on a damaged file, and the other files must go on.
        detail = " ".join(str(error).split())[:200] or type(error).__name__
        raise Unreadable(f"damaged, or not what its name says ({detail})") from error
    kept, lost = [], []
    for document in found:
        if document.sheet:
            document.notes = [f"sheet {document.sheet}: {note}" for note in document.notes]
        if any(passage.text.strip() for passage in document.passages):
            kept.append(document)
        else:
            lost += document.notes
    if not kept:
        raise Unreadable("; ".join(lost) or "no text in it")
    kept[0].notes += lost
    return kept


def _read_contents(name: str, data: bytes, password: str, depth: int) -> list[Content]:
    suffix = suffix_of(name)
    if suffix == ".gz":
        return _read_packed(name, data, password, depth)
    if suffix == ".pdf":
        from desk.library.pdf import read_pdf

        return [read_pdf(data, password)]
    if suffix in _WORKBOOKS:
        from desk.library.workbooks import read_workbook

        return [*read_workbook(data, password)]
    if suffix in _OFFICE | _WEB:
        from desk.library.office import read_html, read_office

        return [read_html(decode(data)) if suffix in _WEB else read_office(suffix, data, password)]
    if suffix in _MAIL:
        from desk.library.mail import read_mail

        return [read_mail(data, partial(_read_attached, password=password, depth=depth + 1))]
    return [_read_text(PurePath(name).name.lower(), decode(data))]


def _read_text(name: str, text: str) -> Content:
    suffix = suffix_of(name)
    if suffix in (".csv", ".tsv", ".tab", ".psv"):
        return read_delimited(text)
    if suffix == ".json":
        return read_json(text)
    if suffix in (".jsonl", ".ndjson"):
        return read_json_lines(text)
    if _LOG_NAME.search(name) or (suffix in ("", ".txt", ".out", ".err") and looks_like_log(text)):
        is_json = starts_with_object(text) and not re.search(r"\n[^{\n]", text)
        return read_json_lines(text) if is_json else read_log(text)
    return from_lines(text, markdown=suffix in _MARKDOWN, code=suffix not in _MARKDOWN | _PLAIN)


def _read_packed(name: str, data: bytes, password: str, depth: int) -> list[Content]:
    unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.UNPACKED_BYTES + 1)
    limits.check_unpacked(len(unpacked))
    return _read_contents(name[: -len(".gz")], unpacked, password, depth)


def _read_attached(name: str, data: bytes, password: str, depth: int) -> list[Document]:
    if depth > limits.ATTACHMENT_DEPTH:
        raise Unreadable(f"attached over the limit of {limits.ATTACHMENT_DEPTH} levels deep")
    check_readable(name, len(data))
    return read_documents(name, data, password, (), depth)


def _document(content: Content, partition_fields: Collection[str]) -> Document:
    if isinstance(content, Table):
        return from_table(content, partition_fields)
    return from_sections(content) if isinstance(content, Prose) else content
