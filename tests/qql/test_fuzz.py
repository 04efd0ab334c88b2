"""Whatever the text, the parser refuses it with a DeskError or gives a tree that round-trips.

QQL_FUZZ_RUNS sets how many texts each test tries.
"""

import os
import random
from collections import defaultdict

from desk import DeskError
from desk.qql import parse, to_qql
from desk.qql.errors import EXAMPLES
from desk.qql.tables import load_parser

RUNS = int(os.environ.get("QQL_FUZZ_RUNS", "2000"))
TOKENS = {
    "NAME": ["a", "b", "docs", "score", "$score", "id", "x.y", "abs", "exp_decay", "lat", "é", "m"],
    "STRING": ["'a'", "''", '"id"', "'''b'c'''", r"r'\'", "`not`", "'2026-01-31'", r"'\n\''"],
    "NUMBER": ["0", "1", "1", "2", "7", "0.5", "1e-7", "9223372036854775807"],
    "NUMBERS": ["[1]", "[0.5, -2]"],
}
NOISE = [*"'\"`\\()[]{},;:=-.$*\n\x00é𝄞K", "--", "'''", "1e", "9" * 5000, "null", "[]", "{}"]


def sentences(rng):
    """Statements that the grammar derives, favouring shorter rules as they grow."""
    parser = load_parser()
    rules = defaultdict(list)
    for rule in parser.rules:
        rules[rule.origin.name].append(rule.expansion)

    def derive(name, depth):
        if name not in rules:
            return rng.choice(TOKENS.get(name) or [parser.get_terminal(name).pattern.value])
        options = rules[name]
        weights = [(1 + len(option)) ** (-min(depth, 12) / 4) for option in options]
        [expansion] = rng.choices(options, weights)
        return " ".join(derive(symbol.name, depth + 1) for symbol in expansion)

    while True:
        yield derive("statement", 0)
        yield f"{derive('subquery', 0)} FROM d"
        yield f"QUERY 'x' FROM d {derive(rng.choice(['filter', 'boost', 'prefetch']), 0)}"


def accepted(text, strict=False):
    try:
        statements = parse(text, strict)
    except DeskError as error:
        assert error.message.startswith("Line "), text
        return False
    for statement in statements:
        assert parse(to_qql(statement)) == [statement], text
    return True


def test_sentences_of_the_grammar():
    texts = sentences(random.Random(1))
    assert sum(accepted(next(texts)) for _ in range(RUNS)) > RUNS / 4


def test_damaged_examples():
    rng = random.Random(2)
    examples = [text.replace("(", " ( ").replace(")", " ) ").split() for text in EXAMPLES.values()]
    spare = [word for words in examples for word in words] + NOISE * 10
    outcomes = set()
    for _ in range(RUNS):
        words = list(rng.choice(examples))
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(words))
            words[at : at + rng.randint(0, 1)] = rng.choices(spare, k=rng.randint(0, 2))
        outcomes.add(accepted(" ".join(words), strict=rng.random() < 0.3))
    assert outcomes == {True, False}
