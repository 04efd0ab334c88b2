"""Keywords and meaning together, where the embedding model can judge; keywords alone elsewhere."""

from desk.qql import ast
from desk.retrieval.candidates import Candidates
from desk.retrieval.dense import search_dense, vector_index
from desk.retrieval.execution import Execution
from desk.retrieval.fusion import summed, votes
from desk.retrieval.ranking import Hit, best

POOL = 50
"""How many hits each side brings, at least. A fixed pool keeps the pages of a query in step."""


def search_hybrid(
    execution: Execution, query: ast.Query, search: ast.Hybrid, candidates: Candidates, wanted: int
) -> list[Hit]:
    pool = max(POOL, wanted)
    keywords = execution.indexes.keywords(candidates)
    by_keyword = best(keywords.ranker(search.input.text), candidates, pool)
    known = execution.embedder.languages if execution.embedder else ()
    foreign = {
        language for language in keywords.languages if known and language not in ("", *known)
    }
    found = frozenset(hit.record for hit in by_keyword)

    unjudged, by_meaning = found, []
    # Where the model knows no language of the scope, it could only fill the end of a short page.
    could_help = len(found) < wanted or foreign != set(keywords.languages)
    if could_help and (index := vector_index(execution, candidates)):
        nearest = ast.Nearest(search.input)
        by_meaning = search_dense(execution, query, nearest, candidates, pool)
        unjudged = found - index.covered
        if foreign:
            unjudged |= candidates.store.in_languages(found, foreign)

    meaning_votes, keyword_votes = votes([by_meaning, by_keyword], search.fusion, query.params)
    # A record that the model cannot judge takes its keyword rank on both sides.
    meaning_votes |= {record: vote for record, vote in keyword_votes.items() if record in unjudged}
    return summed([keyword_votes, meaning_votes])[:wanted]
