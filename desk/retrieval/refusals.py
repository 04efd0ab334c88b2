"""Refuses, by name, the parts of QQL that mean nothing on a desk."""

from desk.errors import DeskError
from desk.qql import ast
from desk.qql.tree import walk

SPARSE_NAMES = ("sparse", "bm25")
_USE_TEXT = "Search by text, as in QUERY 'words' FROM docs USING sparse"
_NO_MULTIVECTORS = "Each record has one vector; to rerank, use QUERY CROSS RERANK TEXT '...'"
_NO_TUNING = "desk builds and tunes its own indexes, and every field can be filtered on"
_NO_SHARDS = "A desk has no shards; filter with WHERE"
_NO_IMAGES = "desk embeds text only"
_NEVER: dict[type, tuple[str, str]] = {
    ast.Image: ("IMAGE", _NO_IMAGES),
    ast.MultiVector: ("A multivector", _NO_MULTIVECTORS),
    ast.Rerank: ("RERANK (late interaction over multivectors)", _NO_MULTIVECTORS),
    ast.SparseVector: ("A sparse vector literal", f"Keywords are indexed from text. {_USE_TEXT}"),
    ast.DeleteVectors: ("DELETE VECTOR", "Vectors follow a record's text; DELETE the record"),
}


def unsupported(what: str, advice: str) -> DeskError:
    return DeskError("unsupported", f"{what} is not supported on a desk. {advice}.")


def check_supported(statement: ast.Statement) -> None:
    """Looks at the statement alone, so a refusal says nothing about the library."""
    for node in walk(statement):
        if type(node) in _NEVER:
            raise unsupported(*_NEVER[type(node)])
        if getattr(node, "shard", None) is not None:
            raise unsupported("SHARD", _NO_SHARDS)
        _check_definition(node)
        _check_vector_use(node)
        if isinstance(node, ast.Query):
            _check_query(node)


def _check_definition(node: ast.Node) -> None:
    match node:
        case ast.Administer(action):
            raise unsupported(action, _NO_SHARDS if "SHARD" in action else _NO_TUNING)
        case ast.Config(section):
            raise unsupported(f"WITH {section.upper()}", _NO_TUNING)
        case ast.CreateCollection(mode="rerank"):
            raise unsupported("HYBRID RERANK (a multivector)", _NO_MULTIVECTORS)
        case ast.VectorDefinition(distance=distance) if distance.lower() not in ("", "cosine"):
            raise unsupported(f"The distance {distance.upper()}", "Use COSINE")
        case ast.Embedding(kind="image"):
            raise unsupported("IMAGE", _NO_IMAGES)
        case ast.Embedding(kind="multi") | ast.Using(kind="multi"):
            raise unsupported("MULTIVECTOR", _NO_MULTIVECTORS)
        case ast.Embedding(field=field) if field not in ("", "text"):
            raise unsupported(f"Embedding the field {field}", "Put what to search in `text`")
        case ast.Embedding(kind="sparse", model=model) if model and "bm25" not in model.lower():
            raise unsupported(f"The sparse MODEL {model!r}", "Keyword search is BM25")


def _check_vector_use(node: ast.Node) -> None:
    match node:
        case ast.Using(name, kind) | ast.Embedding(into=name, kind=kind):
            _check_name(name, kind)
        case ast.Hybrid() | ast.CreateCollection():
            _check_name(node.dense, "dense")
            _check_name(node.sparse, "sparse")
        case ast.VectorDefinition(name, size):
            _check_name(name, "sparse" if size is None else "dense")
        case ast.HasVector(name):
            _check_name(name)
        case ast.Lookup(vector=name) | ast.SetVector(name=name):
            _check_name(name, "dense")
        case ast.Record(vectors=vectors):
            for name, _ in vectors:
                _check_name(name, "dense")
        case ast.Query(vectors=tuple() as names) | ast.Scroll(vectors=tuple() as names):
            for name in names:
                _check_name(name, "dense")


def _check_name(name: str, kind: str = "") -> None:
    known = {"dense": ("dense",), "sparse": SPARSE_NAMES}.get(kind, ("dense", *SPARSE_NAMES))
    if name and name not in known:
        what = " ".join(filter(None, ["The", kind, f"vector {name!r}"]))
        raise unsupported(what, "A record has `dense` (its meaning) and `sparse` (its keywords)")


def _check_query(query: ast.Query) -> None:
    for name in query.params:
        if name not in ("exact", "rrf_k", "rrf_weights"):
            raise unsupported(f"PARAMS ({name})", "The parameters are exact, rrf_k and rrf_weights")
    if query.using and query.using.name in SPARSE_NAMES:
        match query.search:
            case ast.Nearest(ast.Text(model=model)):
                _check_definition(ast.Embedding("sparse", model))
            case _:
                raise unsupported("USING sparse with anything but plain text", "Write USING dense")
    if query.threshold is not None and isinstance(query.search, ast.OrderBy | ast.Sample):
        raise unsupported("SCORE THRESHOLD without a score", "Filter with WHERE")
    if any(prefetch.collection != query.collection for prefetch in query.prefetch):
        raise unsupported("A PREFETCH from another collection", "Query each collection apart")
