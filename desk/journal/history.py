"""Finds past runs."""

from desk.journal.records import RunRecord
from desk.journal.runs import Journal
from desk.text import fold

_SEARCHED = """question || ' ' || ifnull(answer, '') || ' ' || ifnull((
    SELECT group_concat(atom, ' ') FROM json_tree(citations) WHERE key IN ('source', 'quote')
), '')"""


def find_runs(
    journal: Journal, limit: int, words: str = "", **columns: str | None
) -> tuple[list[RunRecord], bool]:
    """The latest runs, newest first, and whether older ones match too.

    A run matches when its question, answer and citations hold all of `words`, in any case and with
    any accents, and it has each value that is given in `columns`.
    """
    tests = {f"{name} = ?": value for name, value in columns.items() if value is not None}
    if wanted := fold(words).split():
        journal.db.conn.create_function("holds_words", 1, lambda text: _holds(text, wanted))
    conditions = [*tests, f"holds_words({_SEARCHED})" if wanted else "TRUE"]
    where = f"{' AND '.join(conditions)} ORDER BY rowid DESC LIMIT ?"
    found = journal.runs(where, *tests.values(), limit + 1)
    return found[:limit], len(found) > limit


def _holds(text: str, words: list[str]) -> bool:
    folded = fold(text)
    return all(word in folded for word in words)
