import csv
import io
import json

import pytest

from desk.library.content import Unreadable
from desk.library.readers import read_documents
from tests.library.samples import json_lines, payloads, read, rows, xlsx

CLEAN = "name,zip,amount,day\nRené,01234,1234.5,2024-01-15\nAnn,90210,-20,2024-02-03\n"
ROWS = [
    {"name": "René", "zip": "01234", "amount": 1234.5, "day": "2024-01-15"},
    {"name": "Ann", "zip": "90210", "amount": -20, "day": "2024-02-03"},
]
EUROPEAN = CLEAN.replace(",", ";").replace("1234.5", "1.234,50")
AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "declared separator": "sep=;\n" + EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "byte-order mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "one Latin-1 byte": CLEAN.encode("latin-1"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "titles": "Sales, first quarter\nExported:,2024-04-01,,\n\n" + CLEAN,
    "totals and a remark": CLEAN + "Total,,1214.5,\n\nAmounts are net of tax\n",
    "a repeated header": CLEAN.replace("Ann", "name,zip,amount,day\nAnn"),
    "a row of units": CLEAN.replace("René", ",,EUR,\nRené"),
    "codes as formulas": CLEAN.replace("01234", '="01234"'),
    "currency": CLEAN.replace("1234.5", '"$1,234.50"').replace("-20", "($20.00)"),
    "day first": CLEAN.replace("2024-01-15", "15/01/2024").replace("2024-02-03", "03/02/2024"),
    "month first": CLEAN.replace("2024-01-15", "1/15/24").replace("2024-02-03", "2/3/24"),
    "month names": CLEAN.replace("2024-01-15", "15-Jan-24").replace("2024-02-03", "3 février 2024"),
}


@pytest.mark.parametrize("content", AS_PEOPLE_SAVE_IT.values(), ids=AS_PEOPLE_SAVE_IT)
def test_every_spelling_gives_the_same_table(content):
    assert rows(read("a.csv", content)) == ROWS


def column(*cells, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("k", "v"), *enumerate(cells)])
    document = read("a.csv", text.getvalue())
    return [row["v"] for row in rows(document)], " ".join(document.notes)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "12"], [1234, 12]),
        (["1 234,5", "1'000"], [1234.5, 1000]),
        (["12,34,567", "1.5e-3"], [1234567, 0.0015]),
        (["12.5%", "7 %"], [0.125, 0.07]),
        (["3", "N/A", ""], [3, None, None]),
        (["NA", "EU"], ["NA", "EU"]),
        (["TRUE", "false"], [True, False]),
        (["+4722334455", "+4722334456"], ["+4722334455", "+4722334456"]),
        (["12E3", "1.0.21"], ["12E3", "1.0.21"]),
        (["2024-03-01T00:30:00+02:00"], ["2024-02-29T22:30:00Z"]),
    ],
)
def test_cells_are_typed(cells, values):
    assert column(*cells) == (values, "")


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/02/2024", "03/04/2024"], "day and month"),
        (["13/02/2024", "02/13/2024"], "day and month"),
        (["1.234", "5.678"], "decimal mark"),
        (["$5", "€6"], "mixes"),
    ],
)
def test_an_ambiguous_column_stays_text_and_is_reported(cells, cause):
    values, note = column(*cells, separator=";")
    assert values == cells
    assert cause in note and "'v'" in note


def test_a_stray_word_among_numbers_is_kept_and_reported():
    values, note = column("1", "2", "3", "ask Ann")
    assert values == [1, 2, 3, "ask Ann"]
    assert "ask Ann" in note


def test_ragged_rows_and_repeated_names_lose_nothing():
    assert rows(read("a.csv", "a,b,b\n1,2\n3,4,5,6\n7,8,9\n")) == [
        {"a": 1, "b": 2, "b_2": None},
        {"a": 3, "b": 4, "b_2": 5, "column_4": 6},
        {"a": 7, "b": 8, "b_2": 9},
    ]


def test_a_first_row_of_data_is_not_taken_for_a_header_but_years_are():
    assert rows(read("a.csv", "Oslo,4.5\nRome,7\n"))[0] == {"column_1": "Oslo", "column_2": 4.5}
    assert rows(read("a.csv", "city,2023\nRome,7\n")) == [{"city": "Rome", "2023": 7}]


def test_an_unclosed_quote_does_not_swallow_later_rows():
    document = read("a.csv", 'n,item\n1,"nails\n2,screws\n3,glue\n')
    assert [row["item"] for row in rows(document)] == ["nails", "screws", "glue"]
    assert document.notes


def test_a_row_reads_as_pairs_and_is_placed_as_a_spreadsheet_shows_it():
    passage = read("a.csv", "Sales\n\n" + EUROPEAN).passages[0]
    assert passage.text == "name: René | zip: 01234 | amount: 1.234,50 | day: 2024-01-15"
    assert passage.place == "row 4"


def test_columns_named_like_desks_own_are_kept():
    document = read("a.csv", "id,source,score\n7,web,0.5\n")
    assert document.passages[0].fields == {"row_id": 7, "row_source": "web", "row_score": 0.5}
    assert rows(document) == [{"id": 7, "source": "web", "score": 0.5}]


def test_json_lines_keep_their_types_and_name_broken_lines():
    document = read("a.jsonl", '{"n": "12", "x": NaN, "s": "\\ud83d"}\n{oops\n\n{"n": "3"}\n')
    assert rows(document) == [{"n": "12", "x": None, "s": "?"}, {"n": "3"}]
    assert "line 2" in document.notes[0]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_objects_are_a_table_in_a_list_or_on_lines_whatever_the_name(name):
    for text in (json_lines(*ROWS), json.dumps(ROWS, indent=2)):
        assert rows(read(name, text)) == ROWS


@pytest.mark.parametrize("depth", [40, 100_000])
def test_deep_json_is_refused(depth):
    with pytest.raises(Unreadable, match="nested"):
        read("a.json", "[" * depth + "]" * depth)


def test_each_sheet_is_a_table(library, folder):
    book = xlsx({"Boats": [["Fleet"], ["name", "oars"], ["Tern", 4]], "Crew": [["who"], ["Ann"]]})
    boats, crew = read_documents("a.xlsx", book, "", ())
    assert (rows(boats), rows(crew)) == ([{"name": "Tern", "oars": 4}], [{"who": "Ann"}])
    (folder / "a.xlsx").write_bytes(book)
    library.add(folder)
    names = [source.source for source in library.listing().sources]
    assert names == [f"{folder}/a.xlsx#Boats", f"{folder}/a.xlsx#Crew"]
    assert payloads(library)[0]["place"] == "sheet Boats, row 3"


def test_nested_fields_are_indexed_by_dotted_key_and_set_wins(library, folder):
    row = {"org": {"id": "evil"}, "tenant": "evil", "items": [{"sku": 1}, {"sku": 2}]}
    (folder / "a.jsonl").write_text(json_lines(row))
    library.add(folder, fields={"tenant": "acme", "org.id": "acme"})
    assert library.db.execute("SELECT key, value FROM fields").fetchall() == [
        ("items.sku", 1),
        ("items.sku", 2),
        ("org.id", "acme"),
        ("tenant", "acme"),
    ]


@pytest.mark.parametrize("policy_first", [True, False])
def test_hidden_rows_sway_no_guess_about_visible_ones(library, folder, policy_first):
    def visible(extra):
        (folder / "a.csv").write_text("tenant,code,day\na,12,01/02/2024\n" + extra)
        library.partition_by(["tenant"] if policy_first else [])
        library.add(folder)
        library.partition_by(["tenant"])
        return [one for one in payloads(library) if one["tenant"] == "a"]

    alone = visible("")
    assert (alone[0]["code"], alone[0]["day"]) == (12, "01/02/2024")
    assert visible("b,007,25/02/2024\n") == alone
