"""Writes a QUERY, and the clauses that other statements share with it."""

from collections.abc import Callable
from dataclasses import asdict
from itertools import count
from typing import Any

from desk.qql import ast
from desk.qql.literals import quote, spell_name, spell_value
from desk.qql.print_expressions import listed, print_expression, print_filter


def words(*parts: str) -> str:
    return " ".join(filter(None, parts))


def optional(keyword: str, text: str, spell: Callable[[str], str] = spell_name) -> str:
    return f"{keyword} {spell(text)}" if text else ""


def print_options(options: dict[str, Any]) -> str:
    return listed(f"{spell_name(key)} = {spell_value(value)}" for key, value in options.items())


def vector_value(vector: ast.Vector) -> object:
    if isinstance(vector, ast.SparseVector):
        return asdict(vector)
    return vector.values if isinstance(vector, ast.DenseVector) else vector.rows


def _lookup(lookup: ast.Lookup | None) -> str:
    if lookup is None:
        return ""
    return words("LOOKUP FROM", spell_name(lookup.collection), optional("VECTOR", lookup.vector))


def _group(group: ast.GroupBy) -> str:
    size = f"SIZE {group.size}" if group.size else ""
    return words("GROUP BY", spell_name(group.field), size, _lookup(group.lookup))


def _payload(payload: bool | ast.PayloadFields) -> str:
    if isinstance(payload, bool):
        return "" if payload else "WITH PAYLOAD false"
    selection = "EXCLUDE" if payload.exclude else "INCLUDE"
    return f"WITH PAYLOAD {selection} {listed(map(spell_name, payload.names))}"


def _vectors(vectors: bool | tuple[str, ...]) -> str:
    if isinstance(vectors, bool):
        return "WITH VECTOR true" if vectors else ""
    return f"WITH VECTOR {listed(map(spell_name, vectors))}"


# By the node's field, in the order of QQL v1.
_CLAUSES: dict[str, Callable[[Any], str]] = {
    "filter": lambda filter: f"WHERE {print_filter(filter)}",
    "after": lambda id: f"AFTER {spell_value(id)}",
    "shard": lambda key: f"SHARD {quote(key)}",
    "exact": lambda exact: f"WITH (exact = {spell_value(exact)})",
    "params": lambda params: f"PARAMS {print_options(params)}" if params else "",
    "threshold": lambda score: f"SCORE THRESHOLD {spell_value(score)}",
    "group": _group,
    "payload": _payload,
    "vectors": _vectors,
    "limit": lambda limit: f"LIMIT {limit}",
    "offset": lambda offset: f"OFFSET {offset}" if offset else "",
}


def print_clauses(node: ast.Node, *names: str) -> str:
    """The clauses that `node` has; of those, only `names` if any is given."""
    values = ((name, getattr(node, name, None)) for name in names or _CLAUSES)
    return words(*(_CLAUSES[name](value) for name, value in values if value is not None))


def print_query(query: ast.Query) -> str:
    """Every prefetch becomes a CTE, under its own name where that is free."""
    ctes: dict[str, str] = {}

    def reference(source: ast.Query) -> str:
        definition = body(source)
        stem = source.name or "stage"
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        name = next(name for name in names if name.lower() not in ctes)
        ctes[name.lower()] = f"{spell_name(name)} AS ({definition})"
        return words(spell_name(name), _lookup(source.lookup))

    def body(part: ast.Query) -> str:
        inherits = part is not query and part.collection == query.collection
        using = part.using and words(
            "USING", spell_name(part.using.name), optional("AS", part.using.kind, str.upper)
        )
        return words(
            f"QUERY {print_search(part.search)}",
            "" if inherits else f"FROM {spell_name(part.collection)}",
            using or "",
            f"PREFETCH {listed(map(reference, part.prefetch))}" if part.prefetch else "",
            print_clauses(part),
        )

    main = body(query)
    return f"WITH {', '.join(ctes.values())} {main}" if ctes else main


def _input(input: ast.Input, tag_text: bool = False) -> str:
    match input:
        case ast.Text(text, model):
            tag = "TEXT" if model or tag_text else ""
            return words(tag, quote(text), optional("MODEL", model, quote))
        case ast.Image(path, model):
            return words("IMAGE", quote(path), optional("MODEL", model, quote))
        case ast.Point(id):
            return f"POINT {spell_value(id)}"
    return f"VECTOR {spell_value(vector_value(input))}"


def print_search(search: ast.Search) -> str:
    match search:
        case ast.Nearest(input):
            return _input(input)
        case ast.Hybrid(text, dense, sparse, fusion):
            names = words(optional("DENSE", dense), optional("SPARSE", sparse))
            return words("HYBRID", _input(text), names, f"FUSION {fusion.upper()}")
        case ast.Mmr(input, diversity, candidates):
            return f"MMR {_input(input)} DIVERSITY {diversity!r} CANDIDATES {candidates}"
        case ast.Points(ids):
            return f"POINTS {listed(map(spell_value, ids))}"
        case ast.OrderBy(field, descending):
            return f"ORDER BY {spell_name(field)} {'DESC' if descending else 'ASC'}"
        case ast.Sample():
            return "SAMPLE RANDOM"
        case ast.Recommend() | ast.Discover() | ast.Feedback():
            return _by_examples(search)
    return _rescoring(search)


def _by_examples(search: ast.Recommend | ast.Discover | ast.Feedback) -> str:
    match search:
        case ast.Recommend(positive, negative, strategy):
            sides = {"POSITIVE": positive, "NEGATIVE": negative}
            ids = {side: [spell_value(point.id) for point in sides[side]] for side in sides}
            examples = (f"{side} {listed(ids[side])}" for side in sides if ids[side])
            return words("RECOMMEND", *examples, f"STRATEGY {strategy}")
        case ast.Discover(target, pairs):
            context = (
                f"POSITIVE {_input(p.positive)} NEGATIVE {_input(p.negative)}" for p in pairs
            )
            start = "" if target is None else f"DISCOVER TARGET {_input(target)}"
            return words(start, "CONTEXT", listed(context))
    scored = listed(f"({_input(input)}, {score!r})" for input, score in search.examples)
    weights = print_options({"a": search.a, "b": search.b, "c": search.c})
    return words(
        f"RELEVANCE FEEDBACK TARGET {_input(search.target)}",
        f"FEEDBACK {scored} STRATEGY NAIVE {weights}",
    )


def _rescoring(search: ast.Fusion | ast.Formula | ast.Rerank | ast.CrossRerank) -> str:
    match search:
        case ast.Fusion(method):
            return f"FUSION {method.upper()}"
        case ast.Formula(expression, defaults):
            ending = f"DEFAULTS {print_options(defaults)}" if defaults else ""
            return words("FORMULA", print_expression(expression), ending)
        case ast.Rerank(input, model):
            return f"RERANK {_input(input, tag_text=True)} MODEL {quote(model)}"
    model, field = optional("MODEL", search.model, quote), optional("ON FIELD", search.field)
    return words("CROSS RERANK", quote(search.text), model, field)
