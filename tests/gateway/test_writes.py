import pytest

from desk import DeskError
from tests.gateway.rig import Rig, error_of, texts


def notes(access):
    return sorted(texts(access.query("SCROLL FROM notes LIMIT 9")))


def test_tenants_write_the_same_id_apart(rig, writer):
    other = rig.access(role="writer", org="globex")
    first = other.query("UPSERT INTO notes VALUES {id: 1, text: 'theirs'}")
    assert writer.query("UPSERT INTO notes VALUES {id: 1, text: 'ours'}") == first
    writer.query("UPSERT INTO notes VALUES {id: 1, text: 'ours again'}")
    assert (notes(writer), notes(other)) == (["ours again"], ["theirs"])
    assert writer.query("DELETE FROM notes WHERE id = 1").count == 1
    assert (notes(writer), notes(other)) == ([], ["theirs"])


def test_a_record_that_the_owner_took_away_is_not_overwritten(rig, writer):
    writer.query("UPSERT INTO notes VALUES {id: 1, text: 'first'}")
    rig.owner().query("UPDATE notes SET PAYLOAD = {tenant_id: 'globex'} WHERE id = 1")
    writer.query("UPSERT INTO notes VALUES {id: 1, text: 'second'}")
    assert (notes(writer), notes(rig.owner())) == (["second"], ["first", "second"])


def test_an_upsert_replaces_a_visible_record_whoever_wrote_it(rig, writer):
    rig.owner().query("UPSERT INTO notes VALUES {id: 1, text: 'old', tenant_id: 'acme'}")
    writer.query("UPSERT INTO notes VALUES {id: 1, text: 'new'}")
    assert notes(writer) == ["new"]


@pytest.mark.parametrize(
    "statement",
    [
        "UPSERT INTO notes VALUES {id: 2, text: 'x', tenant_id: 'globex'}",
        "UPSERT INTO notes VALUES {id: 2, text: 'x', tenant_id: ['acme', 'globex']}",
        "UPSERT INTO notes VALUES {id: 2, text: 'x', tenant_id: null}",
        "UPSERT INTO notes VALUES {id: 2, text: 'x', level: 'public'}",
        "UPDATE notes SET PAYLOAD = {tenant_id: 'globex'} WHERE id = 1",
        "UPDATE notes SET PAYLOAD = {'tenant_id.x': 1} WHERE id = 1",
        "DELETE PAYLOAD tenant_id FROM notes WHERE id = 1",
        "CLEAR PAYLOAD FROM notes WHERE id = 1",
        "DROP COLLECTION notes",
        "DELETE FROM notes WHERE id = 1; DROP COLLECTION notes",
    ],
)
def test_a_write_cannot_set_or_clear_a_policy_field(rig, writer, statement):
    writer.query("UPSERT INTO notes VALUES {id: 1, text: 'kept'}")
    assert error_of(writer.query, statement).code == "write_denied"
    assert notes(writer) == notes(rig.owner()) == ["kept"]


def test_a_writer_chooses_among_the_values_that_it_may_see(tmp_path):
    filters = "[{field: who.team, op: in, value: [a, b]}, {field: level, op: '!=', value: secret}]"
    policy = f"rules: [{{match: {{}}, allow: [UPSERT, SCROLL], inject: {{filters: {filters}}}}}]"
    with Rig(tmp_path, policy) as rig:
        access = rig.access()
        upsert = "UPSERT INTO notes VALUES {{id: 1, text: 'x', {}}}".format
        for fields in (
            "level: 'low'",
            "'who.team': 'a', level: 'Secret'",
            "'who.team': 'a', level: 'low', who: {team: 'c'}",
        ):
            assert error_of(access.query, upsert(fields)).code == "write_denied"
        access.query(upsert("'who.team': 'b', level: 'low'"))
        assert notes(access) == ["x"]


def test_creating_a_collection_does_not_tell_that_it_exists(writer):
    taken = repr(writer.query("CREATE COLLECTION docs2"))
    assert taken == repr(writer.query("CREATE COLLECTION docs3")).replace("docs3", "docs2")


def test_read_only_binds_even_the_owner(rig):
    access = rig.owner(read_only=True)
    for statement in (
        "UPSERT INTO docs VALUES {id: 1, text: 'x'}",
        "DROP COLLECTION docs",
        "CREATE COLLECTION a; COUNT FROM docs",
    ):
        assert error_of(access.query, statement).code == "operation_denied"
    assert access.collections() == ["docs", "docs2", "vault"]


def test_a_script_of_writes_may_end_in_a_read(rig):
    script = (
        "CREATE COLLECTION notes; UPSERT INTO notes VALUES {id: 1, text: 'x'}; COUNT FROM notes"
    )
    assert rig.owner().query(script).count == 1
    assert rig.last_audit_row()["operation"] == "CREATE,UPSERT,COUNT"


def test_a_script_with_an_unsupported_statement_writes_nothing(rig):
    script = "UPSERT INTO notes VALUES {id: 1, text: 'x'}; CREATE INDEX ON COLLECTION notes FOR a"
    with pytest.raises(DeskError, match="CREATE INDEX is not supported"):
        rig.owner().query(script)
    assert "notes" not in rig.owner().collections()
