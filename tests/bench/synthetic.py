"""Libraries of any size, made once: Zipf-distributed words, and clustered vectors.

The vectors are stored under the real embedding model's identity, so that the `desk` command
searches them as it would real ones. Embedding that many texts would take hours.
"""

import itertools
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from desk import Desk
from desk.database import transaction
from desk.library.store import Store
from tests.bench.measure import SCRATCH

MODEL = "minilm"
TEAMS = 100
WORDS_A_RECORD = 60
CLUSTERS = 500
LEVELS = ["debug", "info", "notice", "warning", "error"]
POLICY = """
rules:
  - match: {claims: {role: reader}}
    allow: [QUERY, SCROLL, SELECT, COUNT, FACET, EXPLAIN]
    collections: [docs]
    inject:
      filters: [{field: team, op: in, from_claim: teams}]
"""
_COMMON = "the of and to a in that was it is with for as on by this which from were not".split()  # noqa: SIM905
_SYLLABLES = [a + b for a in "bdfgklmnprtv" for b in "aiou"]
VOCABULARY = np.array(
    _COMMON + ["".join(parts) + "k" for parts in itertools.product(_SYLLABLES, repeat=3)][::3],
    dtype=object,
)
_ZIPF = np.cumsum(1 / np.arange(1, len(VOCABULARY) + 1))


def words(rng, shape):
    return VOCABULARY[np.searchsorted(_ZIPF, rng.random(shape) * _ZIPF[-1])]


def questions(count):
    """Questions of ten words, drawn as the records' words are."""
    return [" ".join(row) for row in words(np.random.default_rng(1), (count, 10))]


def clustered(rng, count, dimensions):
    """Unit vectors; two of one cluster have a cosine of about 0.5."""
    centres = np.random.default_rng(0).standard_normal((CLUSTERS, dimensions), dtype=np.float32)
    vectors = centres[rng.integers(CLUSTERS, size=count)]
    vectors += rng.standard_normal((count, dimensions), dtype=np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class SyntheticModels:
    """Takes the place of `Desk.models`, so that timings leave the embedding out."""

    languages = ()

    def __init__(self, real):
        self.identity, self.dimensions = real.identity, real.dimensions
        self._rng = np.random.default_rng(2)
        self._queries = {}

    def embedder(self):
        return self

    def embed_documents(self, texts):
        return clustered(self._rng, len(texts), self.dimensions)

    def embed_query(self, text):
        if text not in self._queries:
            self._queries[text] = self.embed_documents([text])[0]
        return self._queries[text]


@dataclass
class SyntheticLibrary:
    size: int

    @property
    def home(self) -> Path:
        return SCRATCH / "scale" / str(self.size) / "home"

    @property
    def files(self) -> Path:
        return self.home.with_name("files")

    def open(self) -> Desk:
        desk = Desk(self.home, embedding_model=MODEL)
        desk.models = SyntheticModels(desk.models.embedder())
        return desk

    @staticmethod
    def claims(percent, first=0):
        return {"role": "reader", "teams": [f"t{n}" for n in range(first, first + percent)]}

    def write_files(self):
        """One file for each team, so that 1% of the teams is 1% of the records."""
        self.files.mkdir(parents=True, exist_ok=True)
        for team in range(TEAMS):
            self.write_file(self.files / f"t{team}.jsonl", team, self.size // TEAMS, seed=team + 10)

    @staticmethod
    def write_file(path, team, count, seed):
        rng = np.random.default_rng(seed)
        texts, numbers = words(rng, (count, WORDS_A_RECORD)), rng.integers(10_000, size=count)
        rows = (
            {"text": " ".join(text), "team": f"t{team}", "n": n, "level": LEVELS[n % len(LEVELS)]}
            for text, n in zip(texts.tolist(), numbers.tolist(), strict=True)
        )
        path.write_text("\n".join(map(json.dumps, rows)))

    @staticmethod
    def store_vectors(desk):
        """As `Library.embed` does, in far larger transactions."""
        db, models = desk.library.db, desk.models
        digests = [digest for (digest,) in db.execute("SELECT digest FROM records ORDER BY number")]
        for start in range(0, len(digests), 100_000):
            batch = digests[start : start + 100_000]
            vectors = map(np.ndarray.tobytes, models.embed_documents(batch))
            with transaction(db):
                Store(db.conn).add_vectors(models.identity, dict(zip(batch, vectors, strict=True)))
