"""Takes the text out of HTML and of the XML inside office files, section by section."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from lxml import etree

from desk.library.prose import LONGEST_HEADING

Sections = list[tuple[str, str]]


@dataclass(frozen=True)
class Dialect:
    """What the elements of one format mean, by their names without a namespace."""

    blocks: set[str]
    rows: set[str]
    cells: set[str]
    headings: set[str]
    ignored: set[str]
    characters: dict[str, str]
    text_holder: str = ""
    """The only element whose content is text, if the format has one."""


def _names(names: str) -> set[str]:
    return set(names.split())


HTML = Dialect(
    blocks=_names(
        "address article aside blockquote caption details div dl fieldset figcaption figure "
        "footer form header hr main nav ol p pre section summary table title ul"
    ),
    rows=_names("tr li dt dd option"),
    cells=_names("td th"),
    headings=_names("h1 h2 h3 h4 h5 h6"),
    ignored=_names("script style template"),
    characters={"br": "\n"},
)
OFFICE_OPEN_XML = Dialect(
    blocks=_names("p tbl"),
    rows={"tr"},
    cells={"tc"},
    headings=set(),
    ignored=_names("Fallback moveFrom tabs tabLst"),
    characters={"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"},
    text_holder="t",
)
OPEN_DOCUMENT = Dialect(
    blocks=_names("p table"),
    rows={"table-row"},
    cells={"table-cell"},
    headings={"h"},
    ignored=_names("tracked-changes note-citation binary-data scripts"),
    characters={"line-break": "\n", "tab": "\t", "s": " "},
)

# Word names its heading styles in the language of its menus.
_HEADING_STYLE = re.compile(
    r"heading|title|titre|berschrift|t[ií]?tulo|titolo|kop\d", re.IGNORECASE
)
_SPACES = re.compile(r"[ \t\r\n]+")
_GAPS = re.compile(r"\n(?:[ \t]*\n)+")


def html_sections(text: str) -> Sections:
    parser = etree.HTMLParser(target=_Collector(HTML), encoding="utf-8", huge_tree=True)
    return list(etree.fromstring(text.encode(), parser)) if text.strip() else []


def xml_sections(data: bytes, dialect: Dialect) -> Sections:
    parser = etree.XMLParser(target=_Collector(dialect), resolve_entities=False, huge_tree=True)
    return list(etree.fromstring(data, parser))


class _Collector:
    """An lxml parser target. A heading starts a section, unless it follows another heading."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._sections: Sections = []
        self._heading = ""
        self._pieces: list[str] = []
        self._open: list[str] = []
        self._heading_start: int | None = None
        self._body_start = 0
        self._ignoring = self._in_cells = self._verbatim = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        name, dialect = tag.rpartition("}")[2], self._dialect
        self._open.append(name)
        self._ignoring += name in dialect.ignored
        if self._ignoring:
            return
        if name in dialect.characters:
            self._pieces.append(dialect.characters[name])
        elif name in dialect.blocks or name in dialect.headings:
            self._end_with("\n\n")
        elif name in dialect.rows:
            self._end_with("\n")
        self._in_cells += name in dialect.cells
        self._verbatim += name == "pre"
        styled = name == "pStyle" and any(map(_HEADING_STYLE.match, attributes.values()))
        if styled or name in dialect.headings:
            self._heading_start = len(self._pieces)

    def end(self, _: str) -> None:
        name, dialect = self._open.pop(), self._dialect
        if self._ignoring:
            self._ignoring -= name in dialect.ignored
            return
        self._verbatim -= name == "pre"
        if name in dialect.cells:
            self._in_cells -= 1
            self._end_with("")
            self._pieces.append("\t")
        elif name in dialect.rows:
            self._end_with("\n")
        elif name in dialect.blocks or name in dialect.headings:
            self._close_heading()
            self._end_with("\n\n")

    def data(self, text: str) -> None:
        if self._ignoring:
            return
        if holder := self._dialect.text_holder:
            text = text if self._open[-1] == holder else ""
        elif not self._verbatim:
            text = _SPACES.sub(" ", text)
            if not self._pieces or self._pieces[-1][-1] in " \t\n":
                text = text.lstrip(" ")
        if text:
            self._pieces.append(text)

    def close(self) -> Sections:
        self._cut(len(self._pieces))
        return self._sections

    def _end_with(self, gap: str) -> None:
        """Puts `gap` after the text so far. A table's row stays on one line."""
        if self._pieces and self._pieces[-1] == " ":
            self._pieces.pop()
        last = self._pieces[-1] if self._pieces else "\n\n"
        if self._in_cells:
            gap = "" if last[-1].isspace() else " "
        if gap and not last.endswith(gap):
            self._pieces.append(gap)

    def _close_heading(self) -> None:
        start, self._heading_start = self._heading_start, None
        if start is not None and (heading := " ".join("".join(self._pieces[start:]).split())):
            if "".join(self._pieces[self._body_start : start]).strip():
                self._cut(start)
            self._heading, self._body_start = heading[:LONGEST_HEADING], len(self._pieces)

    def _cut(self, end: int) -> None:
        self._sections.append((self._heading, _GAPS.sub("\n\n", "".join(self._pieces[:end]))))
        del self._pieces[:end]
