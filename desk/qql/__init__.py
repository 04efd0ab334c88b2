"""QQL, the query language: text to syntax tree and back. It knows no storage."""

from desk.qql import ast
from desk.qql.literals import quote
from desk.qql.parser import parse, parse_filter
from desk.qql.printer import to_qql
from desk.qql.tree import all_of, conjuncts, transform, walk

__all__ = [
    "all_of",
    "ast",
    "conjuncts",
    "parse",
    "parse_filter",
    "quote",
    "to_qql",
    "transform",
    "walk",
]
