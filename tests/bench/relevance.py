"""nDCG@10 through `Desk.query`: `python -m tests.bench.relevance [scifact cranfield cisi]`.

Each document is one record of its title and text. The embedded library is kept for later runs.
"""

import argparse
import csv
import json
import math
import statistics
from collections import defaultdict

from desk import Desk
from desk.qql import quote
from tests.bench.measure import SCRATCH, header, row
from tests.support import SHARED_DATA

MODES = {"sparse": "USING sparse", "dense": "USING dense", "hybrid": ""}


def json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def judgements(name):
    grades = defaultdict(dict)
    with (SHARED_DATA / "retrieval" / name / "qrels.tsv").open() as file:
        for judged in csv.DictReader(file, delimiter="\t"):
            if int(judged["score"]) > 0:
                grades[judged["query-id"]][judged["corpus-id"]] = int(judged["score"])
    return grades


def ndcg(ranked, grades):
    def gain(found):
        return sum(grade / math.log2(rank + 2) for rank, grade in enumerate(found[:10]))

    return gain([grades.get(name, 0) for name in ranked]) / gain(sorted(grades.values())[::-1])


def opened(name, embed):
    folder = SCRATCH / "relevance" / name
    desk = Desk(folder / "home", embedding_model="minilm")
    corpus = folder / "corpus.jsonl"
    if not corpus.exists():
        documents = json_lines(SHARED_DATA / "retrieval" / name / "corpus.jsonl")
        rows = ({"text": f"{d['title']} {d['text']}", "doc": d["_id"]} for d in documents)
        corpus.write_text("\n".join(map(json.dumps, rows)))
    desk.add(corpus, embed=embed)
    return desk


def mean_ndcg(desk, name, using):
    grades, scores = judgements(name), []
    for query in json_lines(SHARED_DATA / "retrieval" / name / "queries.jsonl"):
        if query["_id"] in grades:
            rows = desk.query(f"QUERY {quote(query['text'])} FROM docs {using} LIMIT 10").rows
            scores.append(ndcg([str(r.payload["doc"]) for r in rows], grades[query["_id"]]))
    return statistics.mean(scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["scifact"])
    parser.add_argument("--no-embed", action="store_true", help="measure keyword search alone")
    options = parser.parse_args()
    modes = ["sparse"] if options.no_embed else list(MODES)
    header("nDCG@10", *modes)
    for name in options.sets:
        with opened(name, embed=not options.no_embed) as desk:
            row(name, *(f"{mean_ndcg(desk, name, MODES[mode]):.3f}" for mode in modes))


if __name__ == "__main__":
    main()
