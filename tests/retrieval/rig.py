"""A real library and retriever, with an embedder whose results a test can work out by hand."""

import json
import zlib
from dataclasses import dataclass, field

import numpy as np

from desk.home import Home
from desk.library import Library
from desk.library.writes import Written
from desk.qql import ast, parse, parse_filter
from desk.retrieval import Retriever
from desk.settings import Settings


@dataclass
class WordEmbedder:
    """A text's vector is the sum of a fixed random vector for each of its words."""

    identity: str = "words"
    dimensions: int = 64
    languages: tuple = ()
    queries: list = field(default_factory=list)
    name: str = "words"

    def embed_documents(self, texts):
        return np.array([self.vector(text) for text in texts])

    def embed_query(self, text):
        self.queries.append(text)
        return self.vector(text)

    def vector(self, text):
        seeds = [zlib.crc32(f"{self.identity} {word}".encode()) for word in text.split() or [""]]
        total = sum(np.random.default_rng(seed).standard_normal(self.dimensions) for seed in seeds)
        return (total / np.linalg.norm(total)).astype(np.float32)


@dataclass
class GivenModels:
    given: WordEmbedder | None

    def embedder(self):
        return self.given

    def reranker(self, name=""):
        return None


class Rig:
    def __init__(self, folder, engine="auto"):
        self.files = folder / "files"
        self.files.mkdir(parents=True, exist_ok=True)
        self.home = Home.open(folder / "home")
        self.library = Library(self.home)
        self.models = GivenModels(WordEmbedder())
        self.engine = engine
        self.retriever = self._new_retriever()

    def put(self, records, collection="docs", embed=True):
        """Writes records given as {id: text or payload}."""
        points = [
            Written(name, {"text": body} if isinstance(body, str) else body)
            for name, body in records.items()
        ]
        self.library.writes.upsert(collection, points)
        if embed:
            self.embed()

    def add(self, name, content, **fields):
        """Adds a file; a list is written as JSON Lines."""
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (self.files / name).write_text(text, encoding="utf-8")
        self.library.add(self.files / name, fields=fields)
        return self.files / name

    def embed(self):
        self.library.embed(self.models.given)

    def run(self, text, policy=None):
        (statement,) = parse(text)
        return self.retriever.execute(statement, policy and ast.Injected(parse_filter(policy)))

    def ids(self, text, policy=None):
        return [row.id for row in self.run(text, policy).rows]

    def texts(self, text, policy=None):
        return [row.payload["text"] for row in self.run(text, policy).rows]

    def scores(self, text, policy=None):
        return {row.id: row.score for row in self.run(text, policy).rows}

    def restart(self):
        self.retriever.close()
        self.retriever = self._new_retriever()

    def close(self):
        self.retriever.close()
        self.library.close()

    def _new_retriever(self):
        return Retriever(self.home, self.library, self.models, Settings(vector_engine=self.engine))
