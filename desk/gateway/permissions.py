"""Which operation a statement is, and which collections it names."""

from desk.gateway.policy import READS, Grant, Refusal
from desk.qql import ast, walk

_OPERATIONS: dict[type[ast.Node], str] = {
    ast.Query: "QUERY",
    ast.Scroll: "SCROLL",
    ast.Select: "SELECT",
    ast.Count: "COUNT",
    ast.Facet: "FACET",
    ast.ShowCollections: "SHOW",
    ast.ShowCollection: "SHOW",
    ast.Explain: "EXPLAIN",
    ast.Upsert: "UPSERT",
    ast.SetPayload: "UPDATE",
    ast.SetVector: "UPDATE",
    ast.Delete: "DELETE",
    ast.DeletePayload: "DELETE",
    ast.ClearPayload: "DELETE",
    ast.DeleteVectors: "DELETE",
    ast.CreateCollection: "CREATE",
    ast.DropCollection: "DROP",
}


def operation_of(statement: ast.Statement) -> str:
    if isinstance(statement, ast.Administer):
        return statement.action.split()[0]
    return _OPERATIONS[type(statement)]


def is_read(statement: ast.Statement) -> bool:
    return operation_of(statement) in READS


def collections_of(statement: ast.Statement) -> list[str]:
    """Every collection named at any depth, the statement's own first."""
    names = (getattr(node, "collection", "") for node in walk(statement))
    return list(dict.fromkeys(filter(None, names)))


def check_operation(statement: ast.Statement, grant: Grant) -> None:
    operation = operation_of(statement)
    if operation not in grant.operations:
        permitted = ", ".join(grant.operations) or "nothing"
        raise Refusal(
            "operation_denied", f"{operation} is not permitted here. Permitted: {permitted}."
        )
    if isinstance(statement, ast.Explain):
        check_operation(statement.statement, grant)
