"""The standard library of the cage. With no files, only what is imported beforehand exists."""

import contextlib
import encodings
import importlib.machinery
import pkgutil
import sys

_FOR_ANALYSIS = """
    array base64 binascii bisect calendar cmath collections collections.abc contextlib copy csv
    dataclasses datetime decimal difflib email.parser email.policy email.utils enum fnmatch
    fractions functools glob graphlib hashlib heapq hmac html html.parser io ipaddress itertools
    json locale logging math numbers operator os pathlib pickle pprint queue random re reprlib
    secrets shlex statistics string struct textwrap time timeit tomllib traceback types typing
    unicodedata urllib.parse uuid warnings xml.etree.ElementTree zlib __future__
"""
_IMPORTED_LATE_BY_THOSE = """
    _strptime _pylong _pydatetime _colorize _suggestions annotationlib ast copyreg inspect
    linecache string.templatelib tokenize xml.parsers.expat
"""
# Present so that the break-out checks meet the host's refusal, not a missing module.
_FOR_CHECKS = "socket subprocess"

_FOR_TABLES = (
    "Use plain Python: tables[name] is a list of dicts, "
    "and Counter, statistics and math are there to count and average."
)
_FOR_NETWORK = "There is no network. Use search(), grep(), documents or tables."
_ADVICE = {
    **dict.fromkeys(("pandas", "numpy", "polars", "scipy", "sqlite3", "duckdb"), _FOR_TABLES),
    **dict.fromkeys(("requests", "httpx", "http", "urllib"), _FOR_NETWORK),
    "dateutil": "Use datetime.fromisoformat() or datetime.strptime().",
}
_GENERAL_ADVICE = "Use the standard library: re, json, csv, collections, statistics, datetime."


class _Missing:
    """The last finder: it says what to use instead."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        advice = _ADVICE.get(name.partition(".")[0], _GENERAL_ADVICE)
        raise ModuleNotFoundError(f"No module named {name!r} here. {advice}", name=name)


def preload() -> None:
    """Imports all that a block may need, then stops imports from looking for files."""
    for name in f"{_FOR_ANALYSIS} {_IMPORTED_LATE_BY_THOSE} {_FOR_CHECKS}".split():
        importlib.import_module(name)
    for codec in pkgutil.iter_modules(encodings.__path__):
        with contextlib.suppress(ImportError):  # Some exist only on Windows.
            importlib.import_module(f"encodings.{codec.name}")
    sys.meta_path.remove(importlib.machinery.PathFinder)
    sys.meta_path.append(_Missing)
