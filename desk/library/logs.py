"""Makes a record of each entry of a log, with its stack trace, time and level."""

import re
from dataclasses import dataclass

from desk.library import limits
from desk.library.columns import settle
from desk.library.content import Document, Passage
from desk.library.dates import ORDERS, Readings, TimestampFinder
from desk.library.languages import language_of

_LEVELS = (
    "TRACE|DEBUG|INFO|NOTICE|WARNING|WARN|ERROR|ERR|SEVERE|CRITICAL|CRIT|ALERT|EMERG|FATAL|PANIC"
)
# In lower case only where it is set apart: "error" is also a word of many messages.
_LEVEL = re.compile(
    rf"\b({_LEVELS})\b|(?i:[\[<](?:\w+:)?({_LEVELS}) *[\]>]|\blevel=\"?({_LEVELS})\b)"
)
_LEVEL_PREFIX = 160
_TRACE = re.compile(
    r"\s|$|Traceback \(|Caused by|During handling|The above exception|[\w.$]+(Error|Exception)\b"
)
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_LONGEST_ENTRY = 20_000
_SAMPLED_LINES = 40
_COLUMNS = {key: key for key in ("text", "line", "timestamp", "level")}


@dataclass
class _Entry:
    line: int
    time: Readings
    lines: list[str]
    characters: int = 0


def looks_like_log(text: str) -> bool:
    """Whether most of its first lines carry a date and a time."""
    lines = [line for line in text[:10_000].split("\n")[:_SAMPLED_LINES] if not _TRACE.match(line)]
    find = TimestampFinder()
    return len(lines) > 2 and sum(bool(find(line)) for line in lines) > 0.8 * len(lines)


def read_log(text: str) -> Document:
    limits.check_lines(text)
    text = _COLOURS.sub("", text).replace("\xa0", " ")
    entries = _entries(text.rstrip("\n").split("\n"))
    order = settle([entry.time for entry in entries if entry.time], ORDERS)
    language = language_of(text)
    passages = []
    for entry in entries:
        level = _LEVEL.search(entry.lines[0], 0, _LEVEL_PREFIX)
        fields = {
            "line": entry.line,
            "timestamp": entry.time.get(order or ""),
            "level": level and level[level.lastindex or 0].upper(),
        }
        last = entry.line + len(entry.lines) - 1
        place = f"lines {entry.line}-{last}" if last > entry.line else f"line {last}"
        passages.append(Passage("\n".join(entry.lines), place, language, fields))
    ambiguous = "its entries have no timestamp: the order of day and month is ambiguous"
    return Document("log", passages, _COLUMNS, notes=[] if order else [ambiguous])


def _entries(lines: list[str]) -> list[_Entry]:
    find = TimestampFinder()
    entries: list[_Entry] = []
    # Where next to no line has a time, each line is an entry unless it is part of a trace.
    times = [{} if _TRACE.match(line) else find(line) for line in lines]
    timed = sum(map(bool, times)) * 50 >= len(lines)
    for number, (line, time) in enumerate(zip(lines, times, strict=True), 1):
        last = entries[-1] if entries else None
        continues = last and not time and ((timed and last.time) or _TRACE.match(line))
        if last and continues and last.characters < _LONGEST_ENTRY:
            last.lines.append(line)
        else:
            entries.append(last := _Entry(number, time, [line]))
        last.characters += len(line) + 1
    return entries
