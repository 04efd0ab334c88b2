from tests.gateway.rig import error_of


def test_an_allowed_query_is_logged_before_and_after_the_policy(rig):
    claims = {
        "sub": "ana",
        "email": "ana@acme.example",
        "role": "reader",
        "org": "acme",
        "denied": "secret",
    }
    rig.gateway.open(rig.gateway.issue_token(claims), run="r1").query("SCROLL FROM docs LIMIT 20")
    [row] = rig.gateway.audit(run="r1")
    assert row.pop("ts").endswith("Z") and row.pop("latency_ms") > 0 and row.pop("id")
    assert row == {
        "run": "r1",
        "subject": "ana",
        "email": "ana@acme.example",
        "tenant_id": "acme",
        "roles": ["reader"],
        "operation": "SCROLL",
        "collection": "docs",
        "query": "SCROLL FROM docs LIMIT 20",
        "rewritten": "SCROLL FROM docs WHERE tenant_id = 'acme' AND level IS NOT EMPTY "
        "AND level NOT IN ('secret') LIMIT 3",
        "filters_injected": ["tenant_id = 'acme'", "level NOT IN ('secret')"],
        "limit_capped": 3,
        "allowed": True,
        "denied": False,
        "status": "allowed",
        "error": None,
    }


def test_every_request_leaves_one_row(rig, reader):
    error_of(rig.gateway.open, request="COUNT FROM docs")
    error_of(rig.gateway.open, rig.gateway.issue_token({"sub": "bo"}), request="SHOW COLLECTIONS")
    error_of(reader.query, "DROP COLLECTION docs")
    error_of(reader.query, "QUERY \udcff")
    reader.grep("login")
    rig.owner().document("memo.txt")
    assert [
        (r["subject"], r["operation"], r["query"], r["status"]) for r in rig.gateway.audit()
    ] == [
        (None, None, "COUNT FROM docs", "denied"),
        ("bo", None, "SHOW COLLECTIONS", "denied"),
        ("ana", "DROP", "DROP COLLECTION docs", "denied"),
        ("ana", None, "QUERY \\udcff", "failed"),
        ("ana", "GREP", "grep('login')", "allowed"),
        ("owner", "DOCUMENT", "document('memo.txt')", "allowed"),
    ]


def test_no_token_or_key_is_logged(rig, reader):
    token = rig.gateway.issue_token({"role": "nobody"})
    error_of(rig.gateway.open, token)
    error_of(rig.gateway.open, token + "x")
    error_of(reader.query, token)
    reader.query(f"COUNT FROM docs WHERE note = '{token}'")
    logged = str(list(rig.gateway.audit()))
    assert token.rpartition(".")[2] not in logged and rig.home.key.read_text() not in logged


def test_an_oversized_query_is_refused_and_logged_in_part(rig, reader):
    assert error_of(reader.query, "x" * 5_000_000).code == "query_too_large"
    assert rig.last_audit_row()["query"].endswith("[5,000,000 characters in all]")


def test_filters(rig, reader):
    reader.query("COUNT FROM docs")
    rig.owner().query("COUNT FROM vault")
    reader.query("SHOW COLLECTIONS")

    def numbers(**filters):
        return [row["id"] for row in rig.gateway.audit(**filters)]

    assert numbers(subject="ana") == numbers(tenant_id="acme") == [1, 3]
    assert numbers(operation="count") == [1, 2]
    assert numbers(collection="vault", since="2020-01-01") == [2]
    assert (numbers(limit=2), numbers(since="2999-01-01T00:00+02:00")) == ([2, 3], [])
    assert error_of(numbers, since="last week").code == "bad_time"
