"""Reads dates and times as people and programs write them, into ISO text that sorts."""

import re
from datetime import datetime, timedelta

from desk.text import fold

_MONTH_NAMES = (
    "january janvier januar enero gennaio janeiro januari",
    "february fevrier februar febrero febbraio fevereiro februari",
    "march mars marz marzo marco maart mrz",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juin juni junio giugno junho",
    "july juillet juli julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october octobre oktober octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december decembre dezember diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?"
    r"(?:\s?(?P<half>[ap])\.?m\b\.?)?(?: ?(?P<zone>(?:Z|UTC|GMT)\b|[-+][01]\d(?::?[0-5]\d)?\b))?"
)
_TIME = rf"(?:(?:[T_:-]|,? (?:at )?){_CLOCK})?"
_FORMS = [
    re.compile(rf"(?<![^\W_]){form}(?!\d)", re.IGNORECASE)
    for form in (
        rf"(?P<year>\d{{4}})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?){_TIME}",
        # The look-ahead leaves out version numbers like 1.2.21.
        rf"(?!\d\.\d\d?\.\d\d\b|\d\d\.\d\.\d\d\b)"
        rf"(?P<either>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)(?P=mark){_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_NAME} +{_DAY} {_CLOCK} (?P<year>(?:19|20)\d\d)",
        rf"{_WEEKDAY}{_DAY}[-/ ](?:de )?{_NAME}[-/, ] ?(?:de )?{_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_NAME} {_DAY},? (?P<year>\d{{4}}){_TIME}",
        r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日",
    )
]
_LOG_FORMS = [
    *_FORMS,
    re.compile(rf"^\W?{_NAME} +{_DAY} {_CLOCK}"),
    re.compile(
        rf"^\W?{_YEAR}(?P<month>\d\d)(?P<day>\d\d)[ T-]"
        r"(?P<hour>\d\d):?(?P<minute>\d\d):?(?P<second>\d\d)\b"
    ),
]
_LONGEST_CELL = 50
_LOG_PREFIX = 100
_LEAP_YEAR = 2000
ORDERS = ("day first", "month first")

Readings = dict[str, str]
"""A date's ISO text under each of the ORDERS that it fits."""


def read_date(text: str) -> Readings:
    """What a whole cell may be as a date.

    >>> read_date("13/02/2024 9:30 PM"), read_date("1.0.21")
    ({'day first': '2024-02-13T21:30:00'}, {})
    """
    if len(text) <= _LONGEST_CELL:
        for form in _FORMS:
            if found := form.fullmatch(text):
                return _readings(found.groupdict())
    return {}


class TimestampFinder:
    """Finds the date and time near the start of each line of one log."""

    def __init__(self) -> None:
        self._forms = list(_LOG_FORMS)

    def __call__(self, line: str) -> Readings:
        for rank, form in enumerate(self._forms):
            for found in form.finditer(line, 0, _LOG_PREFIX):
                parts = found.groupdict()
                is_file_name = line[found.start() - 1 : found.start()] == "."
                if parts.get("hour") and not is_file_name and (readings := _readings(parts)):
                    # The log's own form goes first, so that a date in a message does not win.
                    self._forms.insert(0, self._forms.pop(rank))
                    return readings
        return {}


def _readings(parts: dict[str, str]) -> Readings:
    if "either" in parts:
        either, other = int(parts["either"]), int(parts["other"])
        dates = [_iso(parts, other, either), _iso(parts, either, other)]
    else:
        month = _MONTHS.get(fold(parts["name"]), 0) if "name" in parts else int(parts["month"])
        dates = [_iso(parts, month, int(parts["day"]))] * 2
    return {order: date for order, date in zip(ORDERS, dates, strict=True) if date}


def _iso(parts: dict[str, str], month: int, day: int) -> str:
    year = int(parts.get("year", _LEAP_YEAR))
    if len(parts.get("year", "")) == 2:
        year += 1900 if year >= 69 else 2000
    try:
        date = datetime(year, month, day)
        text = _with_time(date, parts) if parts.get("hour") else date.date().isoformat()
    except (ValueError, OverflowError):
        return ""
    return text if "year" in parts else "-" + text[4:]


def _with_time(date: datetime, parts: dict[str, str]) -> str:
    hour = int(parts["hour"])
    if half := parts.get("half"):
        hour = hour % 12 + (12 if half in "pP" else 0)
    microsecond = int((parts.get("fraction") or "")[:6].ljust(6, "0"))
    moment = date.replace(
        hour=hour,
        minute=int(parts["minute"]),
        second=int(parts["second"] or 0),
        microsecond=microsecond,
    )
    if not (zone := parts.get("zone")):
        return moment.isoformat()
    if zone[0] in "+-":
        moment -= timedelta(
            hours=int(zone[:3]), minutes=int(zone[0] + (zone[3:].lstrip(":") or "0"))
        )
    return moment.isoformat() + "Z"
