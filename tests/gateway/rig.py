"""A real library, retriever and gateway on one home, with an embedder that costs nothing."""

import zlib

import numpy as np
import pytest

from desk import DeskError
from desk.database import open_database
from desk.gateway import Gateway
from desk.home import Home
from desk.journal.schema import MIGRATIONS
from desk.library import Library
from desk.progress import silent
from desk.retrieval import Retriever
from desk.settings import Settings


class HashedWords:
    """Stands for both models: texts that share words are close."""

    identity = "hashed-words"
    dimensions = 16
    languages = ()

    def embed_query(self, text):
        vector = np.full(self.dimensions, 0.01, dtype=np.float32)
        for word in text.lower().split():
            vector[zlib.crc32(word.encode()) % self.dimensions] += 1
        return vector / np.linalg.norm(vector)

    def embed_documents(self, texts):
        return np.array([self.embed_query(text) for text in texts])

    def score(self, query, texts):
        return [float(self.embed_query(query) @ self.embed_query(text)) for text in texts]

    def embedder(self):
        return self

    def reranker(self, name=""):
        return self


class Rig:
    def __init__(self, folder, policy=None, **settings):
        self.home = Home.open(folder)
        if policy is not None:
            self.home.policies.write_text(policy)
        self.settings = Settings(**settings)
        self.models = HashedWords()
        self.library = Library(self.home)
        self.retriever = Retriever(self.home, self.library, self.models, self.settings, silent)
        self.journal = open_database(self.home.journal, MIGRATIONS)
        self.gateway = Gateway(self.home, self.settings, self.library, self.retriever, self.journal)
        self.gateway.follow_policy()

    def add(self, path, text=None, collection="docs", embed=True, **fields):
        if text is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        self.library.add([path], collection, fields)
        if embed:
            self.library.embed(self.models, self.library.records_under([path], collection))

    def access(self, **claims):
        return self.gateway.open(self.gateway.issue_token(claims))

    def owner(self, **options):
        return self.gateway.open(as_owner=True, **options)

    def last_audit_row(self):
        return next(self.gateway.audit(limit=1))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.retriever.close()
        self.library.close()
        self.journal.close()


def error_of(action, *arguments, **keywords):
    with pytest.raises(DeskError) as caught:
        action(*arguments, **keywords)
    return caught.value


def texts(result):
    return [row.payload["text"] for row in result.rows]
