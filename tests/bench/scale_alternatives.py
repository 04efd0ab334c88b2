"""What desk's search is compared with: exact search, stock Qdrant local mode, and bare Edge."""

import json
import statistics
import tempfile
import zlib
from collections import Counter

import numpy as np
import qdrant_edge as edge
from qdrant_client import QdrantClient, models

from tests.bench.measure import row, timings

_ROWS = """
    SELECT r.id, r.fields, r.text, v.vector FROM records r
    CROSS JOIN vectors v ON v.digest = r.digest AND v.embedder = ?
"""


def batches(desk):
    """The ids, payloads and vectors of all the records."""
    rows = desk.library.db.execute(_ROWS, [desk.models.identity])
    while batch := rows.fetchmany(10_000):
        ids, fields, texts, blobs = zip(*batch, strict=True)
        payloads = json.loads(f"[{','.join(fields)}]")
        for payload, text in zip(payloads, texts, strict=True):
            payload["text"] = text
        yield ids, payloads, np.frombuffer(b"".join(blobs), np.float32).reshape(len(ids), -1)


class Comparison:
    """Scores every record against the questions once, for all the identities."""

    def __init__(self, library, desk, asked):
        self._library, self._desk, self._asked = library, desk, asked
        self._queries = np.array([desk.models.embed_query(question) for question in asked])
        self._ids, self._teams, scores = [], [], []
        for ids, payloads, vectors in batches(desk):
            self._ids += ids
            self._teams += [payload["team"] for payload in payloads]
            scores.append(self._queries @ vectors.T)
        self._scores = np.hstack(scores)

    def report(self, run, percent, hybrid_seconds):
        teams = self._library.claims(percent)["teams"]
        found = [
            [hit.id for hit in run(f"QUERY '{question}' FROM docs USING dense LIMIT 10").rows]
            for question in self._asked
        ]
        row("its dense recall@10 against exact search", f"{self._recall(found, teams):.3f}")
        if (self._library.size, percent) == (20_000, 10):
            seconds, hits = stock_local_mode(self._desk, teams, self._asked[:5], self._queries)
            same = "identical" if hits == found[:5] else "DIFFERENT"
            ratio = f"{seconds / hybrid_seconds:.0f} times desk's"
            row(
                "stock local mode, same filter",
                f"{1e3 * seconds:.0f} ms, {ratio}; {same} dense hits",
            )
        if (self._library.size, percent) == (200_000, 100):
            bare_edge(self._library, self._desk, self._queries)

    def _recall(self, found, teams):
        visible = np.where(np.isin(self._teams, teams), self._scores, -np.inf)
        exact = [
            {self._ids[index] for index in np.argpartition(-each, 10)[:10]} for each in visible
        ]
        return statistics.mean(
            len(b.intersection(a)) / 10 for a, b in zip(found, exact, strict=True)
        )


def sparse(text):
    counts = Counter(zlib.crc32(word.encode()) for word in text.split())
    return models.SparseVector(indices=list(counts), values=list(counts.values()))


def stock_local_mode(desk, teams, asked, queries):
    """The median seconds of a filtered hybrid query as Qdrant documents it, and its dense hits."""
    client, names = QdrantClient(":memory:"), []
    client.create_collection(
        "docs",
        {"dense": models.VectorParams(size=queries.shape[1], distance="Cosine")},
        {"sparse": models.SparseVectorParams(modifier="idf")},
    )
    for ids, payloads, vectors in batches(desk):
        both = [
            {"dense": vector, "sparse": sparse(payload["text"])}
            for vector, payload in zip(vectors.tolist(), payloads, strict=True)
        ]
        client.upload_collection("docs", both, payloads, range(len(names), len(names) + len(ids)))
        names += ids
    where = models.Filter(must=[{"key": "team", "match": {"any": teams}}])
    taken, hits = [], []
    for question, vector in zip(asked, queries.tolist(), strict=False):
        sides = [
            models.Prefetch(query=query, using=using, filter=where, limit=50)
            for query, using in ((vector, "dense"), (sparse(question), "sparse"))
        ]
        rrf = models.FusionQuery(fusion="rrf")
        taken += timings(lambda s=sides, q=rrf: client.query_points("docs", q, prefetch=s), 1)
        dense = client.query_points("docs", vector, using="dense", query_filter=where)
        hits.append([names[point.id] for point in dense.points])
    return statistics.median(taken), hits


def bare_edge(library, desk, queries):
    """Edge alone, one shard with a payload index: dense only, with no policy, audit or payloads."""
    with tempfile.TemporaryDirectory(dir=library.home.parent) as folder:
        size = edge.EdgeVectorParams(queries.shape[1], edge.Distance.Dot)
        shard = edge.EdgeShard.create(folder, edge.EdgeConfig(vectors=size, wal_enabled=False))
        shard.update(
            edge.UpdateOperation.create_field_index("team", edge.PayloadSchemaType.Keyword)
        )
        count = 0
        for ids, payloads, vectors in batches(desk):
            teams = [{"team": payload["team"]} for payload in payloads]
            points = map(edge.Point, range(count, count + len(ids)), vectors.tolist(), teams)
            shard.update(edge.UpdateOperation.upsert_points(list(points)))
            count += len(ids)
        for percent in (1, 10, 100):
            match = edge.MatchAny(library.claims(percent)["teams"])
            where = (
                edge.Filter(must=[edge.FieldCondition("team", match)]) if percent < 100 else None
            )
            requests = [
                edge.SearchRequest(edge.Query.Nearest(vector), 50, filter=where)
                for vector in queries.tolist()
            ]
            taken = [
                timings(lambda request=request: shard.search(request), 1)[0] for request in requests
            ]
            middle, p95 = 1e3 * np.percentile(taken, [50, 95])
            row(
                f"bare Edge, no graph, dense only, {percent}% visible",
                f"{middle:.1f} / {p95:.1f} ms",
            )
        shard.close()
