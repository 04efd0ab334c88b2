from tests.gateway.rig import Rig, error_of


def test_a_shared_file_shows_only_the_caller_s_rows(reader):
    [source] = reader.sources()
    document = reader.document(source.source)
    assert (source.kind, source.records, source.characters) == ("table", 5, len(document))
    assert [line.split()[-1] for line in document.split("\n")] == [
        "one",
        "two",
        "three",
        "four",
        "five",
    ]
    assert [row["cost"] for row in reader.table("tickets.csv")] == [1, 2, 5, 6, 7]
    assert reader.grep("zebra|merger|unlabelled").total == 0


def test_columns_are_described_from_visible_rows(rig, reader):
    tenant, _, cost, _ = reader.columns("tickets.csv")
    assert (tenant.commonest, cost.type, cost.distinct) == ([("acme", 5)], "integer", 5)
    assert rig.owner().columns("tickets.csv")[2].type == "mixed"


def test_neighbours_skip_hidden_rows(rig, reader):
    second = reader.record_at("tickets.csv", reader.document("tickets.csv").index("\n") + 1)
    assert [row.payload["cost"] for row in reader.around("docs", second.id, 5, 1)] == [1, 2, 5]
    hidden = rig.owner().grep("zebra", source="tickets.csv").matches[0]
    assert error_of(reader.around, "docs", hidden.id, 1, 1).code == "unknown_id"
    assert error_of(reader.record_at, "tickets.csv", 9999).code == "bad_offset"


def test_a_hidden_source_is_an_absent_one(reader):
    hidden = error_of(reader.document, "plan.txt").message
    assert hidden == error_of(reader.document, "none.txt").message.replace("none", "plan")
    assert hidden.endswith("Sources include: tickets.csv.")


def test_whole_texts_need_scroll(rig):
    access = rig.access(role="searcher", org="acme")
    calls = [
        (access.document, "memo.txt"),
        (access.table, "tickets.csv"),
        (access.grep, "a"),
        (access.require_scroll,),
    ]
    assert {error_of(*call).code for call in calls} == {"operation_denied"}


def test_prose_comes_back_whole_and_once(tmp_path):
    text = "".join(f"Sentence number {n} is here.\n" for n in range(300))
    with Rig(tmp_path / "home") as rig:
        rig.add(tmp_path / "long.txt", text)
        rig.add(tmp_path / "long.txt", collection="again")
        [source] = rig.owner().sources()
        assert (rig.owner().document(source.source), source.characters) == (text, len(text))
        assert error_of(rig.owner().table, "long.txt").code == "not_a_table"


def test_views_follow_the_library(rig, reader, tmp_path):
    before, owners_before = reader.fingerprint(), rig.owner().fingerprint()
    tickets = tmp_path / "files/tickets.csv"
    rig.add(tickets, tickets.read_text() + "globex,public,1,new\n")
    assert (reader.fingerprint(), reader.grep("new").total) == (before, 0)
    assert rig.owner().fingerprint() != owners_before
    rig.add(tickets, tickets.read_text() + "acme,public,1,new\n")
    assert reader.fingerprint() != before
    assert reader.grep("new").total == 1


def test_adding_hidden_files_does_not_change_what_is_embedded(rig, writer, tmp_path):
    rig.add(tmp_path / "ours.txt", "The same words.", "notes", embed=False, tenant_id="acme")
    rig.add(tmp_path / "theirs.txt", "The same words.", "notes", tenant_id="globex")
    other = rig.access(role="writer", org="globex")
    other.query("UPSERT INTO notes VALUES {id: 1, text: 'The same words.'}")
    embedded = "COUNT FROM notes WHERE HAS_VECTOR dense"
    assert (writer.query(embedded).count, other.query(embedded).count) == (0, 2)
