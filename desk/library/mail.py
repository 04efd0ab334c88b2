"""Reads e-mail, singly or from an mbox, with its attachments."""

import encodings
import mimetypes
import re
from collections.abc import Callable, Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from typing import cast

from desk.library.content import Document, Prose, Unreadable, well_formed
from desk.library.decoding import decode, tidy
from desk.library.markup import html_sections
from desk.library.prose import within
from desk.library.schema import SEPARATORS

AttachmentReader = Callable[[str, bytes], list[Document]]

_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_ENVELOPE = re.compile(rb"^From [^\n]*\d:\d\d[^\n]*\n", re.MULTILINE)
_QUOTED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)


def read_mail(data: bytes, read_attachment: AttachmentReader) -> Prose:
    messages = [data]
    if _ENVELOPE.match(data):
        messages = [_QUOTED_FROM.sub(rb"\1", one) for one in _ENVELOPE.split(data)[1:]]
    prose = Prose([])
    for number, message in enumerate(messages, 1):
        place = f"message {number}" if len(messages) > 1 else "message"
        try:
            _read_message(message, place, read_attachment, prose)
        except (Unreadable, LookupError, ValueError, AttributeError, RecursionError) as error:
            # One malformed message must not cost the whole mailbox.
            prose.notes.append(f"{place} is damaged, and was not read in full ({error})")
    return prose


def _read_message(data: bytes, place: str, read_attachment: AttachmentReader, prose: Prose) -> None:
    message = message_from_bytes(data, policy=policy.default)
    head = "".join(f"{name}: {message[name]}\n" for name in _HEADERS if name in message)
    parts = list(_leaves(message))
    bodies = [part for part in parts if _is_body(part)]
    prose.sections.append((place, well_formed("\n".join([head, *map(_text_of, bodies)]))))
    for part in parts:
        is_decoration = part.get_content_maintype() == "image" and not part.is_attachment()
        if part in bodies or is_decoration:
            continue
        name = well_formed(_file_name(part))
        where = within(place, f"attachment {name}")
        try:
            documents = read_attachment(name, _bytes_of(part))
        except Unreadable as error:
            prose.notes.append(f"{where} is skipped: {error}")
            continue
        for document in documents:
            ending = SEPARATORS[document.kind]
            prose.sections += [(within(where, p.place), p.text + ending) for p in document.passages]


def _leaves(part: EmailMessage) -> Iterator[EmailMessage]:
    """The parts that hold content. Of several versions of one text, the plainest."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    leaves = [leaf for inner in part.iter_parts() for leaf in _leaves(cast(EmailMessage, inner))]
    if part.get_content_subtype() == "alternative":
        versions = [leaf for leaf in leaves if _is_body(leaf) and _bytes_of(leaf).strip()]
        leaves = versions[:1] + [leaf for leaf in leaves if not _is_body(leaf)]
    yield from leaves


def _is_body(part: EmailMessage) -> bool:
    return part.get_content_type() in ("text/plain", "text/html") and not part.get_filename()


def _text_of(part: EmailMessage) -> str:
    charset = part.get_content_charset("us-ascii")
    # Mailers that do not know their charset say ASCII, or make up a name.
    is_told = charset != "us-ascii" and encodings.search_function(charset)
    text = tidy(part.get_content()) if is_told else decode(_bytes_of(part))
    if part.get_content_subtype() == "html":
        return "".join(section for _, section in html_sections(text))
    return text


def _bytes_of(part: EmailMessage) -> bytes:
    if part.is_multipart():
        return b"\n".join(inner.as_bytes() for inner in part.iter_parts())
    return cast(bytes, part.get_payload(decode=True))


def _file_name(part: EmailMessage) -> str:
    name = part.get_filename() or "unnamed"
    suffix = mimetypes.guess_extension(part.get_content_type()) or ""
    is_named = "." in name and not part.is_multipart()
    return name if is_named or name.endswith(suffix) else name + suffix
