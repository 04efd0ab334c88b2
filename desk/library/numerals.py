"""Reads numbers as spreadsheets print them."""

import math
import re
from typing import NamedTuple

_UNIT = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪%]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|kr\.?|zł)"
_DRESSED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–])?\s?(?P<before>{_UNIT})?\s?(?P<inner>[-−(])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?)(?P<power>[eE][-+]?[0-9]{1,3})?"
    rf"(?P<trailing>-)?\s?(?P<after>{_UNIT})?(?P<close>\))?"
)
_SPACERS = re.compile(r"['’\s]")
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_LONGEST_CELL = 40
_MOST_DIGITS = 18


def _spelling(group: str, mark: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}(?:[{group}_]\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:{re.escape(group)}\d\d)+{re.escape(group)}\d{{3}}"
    return re.compile(rf"(0|[1-9]\d*|{thousands}|{lakhs}|)(?:[{mark}](\d+))?")


_SPELLINGS = {".": _spelling(",", "."), ",": _spelling(".", ",")}


class Numeral(NamedTuple):
    readings: dict[str, int | float]
    """Its value under each decimal mark that it fits."""
    unit: str


def is_code(text: str) -> bool:
    """Digits that a number would damage: a leading zero, a phone number, a long identifier."""
    if text.startswith("+"):
        return len(text) > 9 and text[1:].replace(" ", "").isdecimal()
    return text.isdecimal() and (len(text) > _MOST_DIGITS or (len(text) > 1 and text[0] == "0"))


def read_numeral(text: str) -> Numeral | None:
    """What `text` may be as a number.

    >>> read_numeral("(1 234,50 €)"), read_numeral("1,234").readings
    (Numeral(readings={',': -1234.5}, unit='€'), {'.': 1234, ',': 1.234})
    """
    if len(text) > _LONGEST_CELL or is_code(text):
        return None
    if text.isdecimal():
        return Numeral(dict.fromkeys(_SPELLINGS, int(text)), "")
    parts = _DRESSED.fullmatch(text.translate(_FULL_WIDTH))
    if not parts or bool(parts["close"]) != bool(parts["open"] or parts["inner"] == "("):
        return None
    power = parts["power"] or ""
    if power[1:].isdecimal() and parts["digits"].isdecimal():
        return None  # 12E3 is far more often a part number than twelve thousand.
    unit = parts["before"] or parts["after"] or ""
    if unit == "%":
        power = f"e{int(power[1:] or 0) - 2}"  # As a spreadsheet holds it: 25% is 0.25.
    negative = (parts["sign"] or "+") != "+" or any(parts.group("open", "inner", "trailing"))
    digits = _SPACERS.sub("_", parts["digits"])
    readings = {}
    for mark, spelling in _SPELLINGS.items():
        if found := spelling.fullmatch(digits):
            whole = re.sub(r"\D", "", found[1]) or "0"
            value = float(f"{whole}.{found[2] or 0}{power}") if found[2] or power else int(whole)
            if math.isfinite(value):
                readings[mark] = -value if negative else value
    return Numeral(readings, unit) if readings else None
