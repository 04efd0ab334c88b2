"""The rewrite that keeps a statement within the first `max_limit` matches, at every depth."""

from dataclasses import dataclass, replace

from desk.gateway.policy import Refusal
from desk.qql import ast, transform, walk
from desk.retrieval.result import DEFAULT_LIMIT, QueryResult

_LIMITED = (ast.Query, ast.Scroll, ast.Select, ast.Facet)


def cap(statement: ast.Statement, max_limit: int | None) -> ast.Statement:
    """Lowers each LIMIT until OFFSET + LIMIT fits, and each group size and MMR pool.

    >>> from desk.qql import parse, to_qql
    >>> to_qql(cap(parse("QUERY 'a' FROM docs LIMIT 50 OFFSET 20")[0], 25))
    "QUERY 'a' FROM docs LIMIT 5 OFFSET 20"
    """
    if max_limit is None:
        return statement
    if isinstance(statement, ast.Explain):
        return ast.Explain(cap(statement.statement, max_limit))
    if isinstance(statement, _LIMITED) and _room(statement, max_limit) < DEFAULT_LIMIT:
        statement = replace(statement, limit=statement.limit or DEFAULT_LIMIT)
    return transform(statement, lambda node: _capped(node, max_limit))


def _capped(node: ast.Node, max_limit: int) -> ast.Node:
    if isinstance(node, _LIMITED):
        room = _room(node, max_limit)
        return replace(node, limit=room) if (node.limit or 0) > room else node
    if isinstance(node, ast.GroupBy) and (node.size or 0) > max_limit:
        return replace(node, size=max_limit)
    if isinstance(node, ast.Mmr) and node.candidates > max_limit:
        return replace(node, candidates=max_limit)
    return node


def _room(node: ast.Node, max_limit: int) -> int:
    offset: int = getattr(node, "offset", 0)
    if offset >= max_limit:
        raise Refusal(
            "limit_exceeded",
            f"OFFSET {offset} is beyond the first {max_limit} matches, which are all that the "
            "policy returns. Narrow the query with WHERE instead.",
        )
    return max_limit - offset


@dataclass(frozen=True)
class Capping:
    """What `cap` did to a statement, from which its result learns whether it is only a part."""

    asked: ast.Statement
    capped: ast.Statement
    max_limit: int

    def disclosed(self, result: QueryResult) -> QueryResult:
        """The result within the cap, saying `truncated` if the cap left a match out."""
        is_cut = len(result.rows) > self.max_limit or self._left_out(result)
        if not (is_cut and isinstance(self.capped, _LIMITED)):
            return result
        note = f"The policy returns at most {self.max_limit} rows, so this is not every match."
        rows, notes = result.rows[: self.max_limit], [*result.notes, note]
        return replace(result, rows=rows, notes=notes, truncated=True, more=True)

    def _left_out(self, result: QueryResult) -> bool:
        if self.asked == self.capped:
            return False
        is_full = len(result.rows) >= self.max_limit
        for asked, capped in zip(walk(self.asked), walk(self.capped), strict=True):
            if isinstance(capped, _LIMITED) and capped.limit != getattr(asked, "limit", None):
                if capped.limit in result.cut_limits or (capped is self.capped and result.more):
                    return True
            elif isinstance(capped, ast.GroupBy | ast.Mmr) and capped != asked and is_full:
                return True
        return False
