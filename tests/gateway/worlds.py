"""Generates a policy, a caller, and a library whose every record is known to be visible or not."""

import csv
import io
import json
from dataclasses import dataclass
from fnmatch import fnmatchcase

import yaml

ENGLISH = ["the", "and", "of", "with", "was", "login", "server", "timeout", "payment", "error"]
FRENCH = ["le", "la", "et", "de", "dans", "une", "serveur", "panne", "paiement", "île", "été"]
SECRET = ["zebra", "merger"]
"""Words that only hidden records hold."""
COLLECTIONS = ["docs", "notes", "vault"]
POLICY_VALUES = {
    "tenant": ["acme", "acme", "globex", "Acme", "42", "42.0", None],
    "team": ["red", "blue", "all", ["red", "blue"], None],
    "level": ["public", "public", "secret", "SECRET", ["public", "Secret"], "3", "", None],
}
READS = ["QUERY", "SCROLL", "SELECT", "COUNT", "FACET", "SHOW", "EXPLAIN"]
WRITES = ["UPSERT", "UPDATE", "DELETE", "CREATE", "DROP"]


@dataclass
class File:
    name: str
    collection: str
    rows: list
    """(visible, fields) pairs; a prose file has one."""
    embedded: bool

    def text(self, with_hidden):
        rows = [fields for visible, fields in self.rows if visible or with_hidden]
        if not rows:
            return None
        if self.name.endswith(".txt"):
            return rows[0]["text"]
        if self.name.endswith(".jsonl"):
            return "".join(json.dumps(row) + "\n" for row in rows)
        sheet = io.StringIO()
        columns = [*POLICY_VALUES, "amount", "day", "status", "text"]
        writer = csv.DictWriter(sheet, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
        return sheet.getvalue()

    @property
    def given_fields(self):
        """What `--set` gives a prose file."""
        fields = self.rows[0][1] if self.name.endswith(".txt") else {}
        return {name: value for name, value in fields.items() if name in POLICY_VALUES}


class World:
    def __init__(self, random):
        self._random = random
        self.claims = {
            "role": "agent",
            "org": random.choice(["acme", "acme", "42"]),
            "teams": random.choice(["red", ["red", "all"]]),
            "denied": random.choice(["secret", ["Secret", "3"]]),
        }
        self._rule = self._make_rule()
        self.policy = yaml.safe_dump({"rules": [self._neighbour_rule(), self._rule]})
        self.interleaved = random.random() < 0.5
        """Whether hidden rows lie between the visible ones, which moves their places."""
        self._texts = []
        kinds = ["txt"] * 6 + ["csv", "csv", "jsonl", "jsonl"]
        self.files = [self._file(number, kind) for number, kind in enumerate(kinds)]
        self.written = [self._written(id) for id in range(1, 9)]
        """(visible, collection, id, fields) of each record that QQL wrote."""

    def _make_rule(self):
        random = self._random
        filters = [
            {"field": "tenant", "op": "=", "from_claim": "org"},
            {"field": "team", "op": "in", "from_claim": "teams"},
            random.choice(
                [
                    {"field": "level", "op": "not_in", "from_claim": "denied"},
                    {"field": "level", "op": "!=", "value": "secret"},
                ]
            ),
        ]
        rule = {
            "match": {"claims": {"role": "agent"}},
            "allow": [name for name in READS + WRITES if random.random() < 0.95],
            "collections": random.choice([["*"], ["*"], ["docs", "n*"], ["do?s"]]),
            "inject": {"filters": random.sample(filters, random.randint(1, 3))},
        }
        if random.random() < 0.6:
            rule["limits"] = {"max_limit": random.choice([2, 5, 25])}
        return rule

    def _neighbour_rule(self):
        """Another tenant, who writes records under the ids that the caller uses."""
        filters = [{"field": "tenant", "value": "globex"}]
        return {
            "match": {"claims": {"role": "neighbour"}},
            "allow": WRITES,
            "inject": {"filters": filters},
        }

    def is_visible(self, collection, fields):
        """The policy's meaning, worked out apart from the gateway."""
        if not any(fnmatchcase(collection, glob) for glob in self._rule["collections"]):
            return False
        for test in self._rule["inject"]["filters"]:
            held = [value for value in _listed(fields.get(test["field"])) if value]
            given = _listed(test.get("value") or self.claims[test["from_claim"]])
            if test["op"] in ("=", "in"):
                passes = bool(set(held) & set(given))
            else:
                passes = held and {*map(str.lower, held)}.isdisjoint(map(str.lower, given))
            if not passes:
                return False
        return True

    def _file(self, number, kind):
        random = self._random
        collection = random.choice(["docs", "docs", "docs", "notes", "vault"])
        count = 1 if kind == "txt" else random.randint(3, 14)
        rows = [self._record(collection, kind) for _ in range(count)]
        if not self.interleaved:
            rows.sort(key=lambda row: not row[0])
        name = f"{random.choice('ab')}/file{number}.{kind}"
        return File(name, collection, rows, embedded=random.random() < 0.85)

    def _written(self, id):
        collection = self._random.choice(COLLECTIONS[:2])
        visible, fields = self._record(collection, "qql")
        return visible, collection, id, fields

    def _record(self, collection, kind):
        random = self._random
        fields = {name: random.choice(values) for name, values in POLICY_VALUES.items()}
        if random.random() < 0.5 and collection != "vault":
            fields = {"tenant": self.claims["org"], "team": "red", "level": "public"}
        fields = {
            name: value[-1] if kind == "csv" and isinstance(value, list) else value
            for name, value in fields.items()
            if value is not None
        }
        visible = self.is_visible(collection, fields)
        return visible, fields | self._content(visible, kind)

    def _content(self, visible, kind):
        """Hidden records try to sway every guess: types, date order, language, word statistics."""
        random = self._random
        words = random.choice([ENGLISH, ENGLISH, FRENCH] if visible else [ENGLISH + SECRET, FRENCH])
        length = random.choice([8, 300]) if kind == "txt" else random.randint(2, 9)
        text = " ".join(random.choices(words, k=length))
        if self._texts and random.random() < 0.2:
            text = random.choice(self._texts)
        self._texts.append(text)
        content = {
            "amount": random.choice([1, 2, 7, 2.5] if visible else [1, "lots", "1,5", "007", 900]),
            "day": random.choice(
                ["01/02/2024", "03/04/2024"] if visible else ["25/02/2024", "soon"]
            ),
            "status": random.choice(["open", "closed"] if visible else ["open", "zebra"]),
            "text": text,
        }
        extras = {"when": f"2024-0{random.randint(1, 9)}-01", "tags": random.sample(ENGLISH, 2)}
        extras |= {"user": {"age": random.randint(1, 5)}} if visible else {"merger": True}
        return content | {key: value for key, value in extras.items() if random.random() < 0.7}


def _listed(value):
    return value if isinstance(value, list) else [value]
