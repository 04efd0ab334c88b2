"""BM25 on Tantivy, over exactly the records of one scope."""

import math
from collections import Counter
from collections.abc import Callable, Iterator

from tantivy import Document, Index, IndexWriter, Occur, Query, SchemaBuilder, Searcher

from desk.progress import Progress
from desk.retrieval.analyzer import stemmer, stemming_language, terms
from desk.retrieval.folders import IndexFolder
from desk.retrieval.keyword_query import Clause, clauses
from desk.retrieval.ranking import Ranker, Scored
from desk.retrieval.store import Store

KIND = "keywords"
_HEAP_BYTES = 200_000_000
_SMALLEST_SEGMENT = 10_000
_MOST_SEGMENTS = 7  # Tantivy merges eight of a size, and a removal rewrites its segment.
_DECIMALS = 4  # Beyond them, a sum depends on the order in which records were indexed.
_IDS_PER_HIT = 0.3

_SCHEMA = (
    SchemaBuilder()
    .add_unsigned_field("record", indexed=True, fast=True)
    .add_text_field("language", tokenizer_name="raw", index_option="basic")
    .add_text_field("terms", tokenizer_name="whitespace")
    .build()
)


class KeywordIndex:
    """The index as it was at one change of the library; other processes may move it on."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        found = searcher.terms_with_prefix("language", "")
        self.languages = Counter({name.strip("?"): count for name, count in found})
        """How many records are in each language; "" is the unknown one."""
        by_size = sorted(self.languages, key=lambda name: (-self.languages[name], name))
        self._stemmed = list(dict.fromkeys(map(stemming_language, by_size)))

    def ranker(self, text: str) -> Ranker:
        parts = [part for clause in clauses(text, self._stemmed) for part in self._queries(clause)]
        query = Query.boolean_query([(Occur.Should, part) for part in parts])
        return Ranker(lambda depth, only: self._rank(query, depth, only), _IDS_PER_HIT)

    def _rank(self, query: Query, depth: int, only: frozenset[int] | None) -> list[Scored]:
        if only is not None:
            listed = Query.const_score_query(_records_query(only), 0.0)
            query = Query.boolean_query([(Occur.Must, query), (Occur.Must, listed)])
        depth = min(depth, self._searcher.num_docs + 1)
        hits = self._searcher.search(query, depth, count=False).hits
        records = self._searcher.fast_field_values("record", [address for _, address in hits])
        return [
            (record, round(score, _DECIMALS))  # type: ignore[misc]
            for record, (score, _) in zip(records, hits, strict=True)
        ]

    def _queries(self, clause: Clause) -> Iterator[Query]:
        """One query for each way in which the library's languages stem the clause."""
        places = [place for place, _ in clause.words]
        spellings = dict.fromkeys(
            tuple(stemmer(language)(word) for _, word in clause.words) for language in self._stemmed
        )
        counts = {stem: self._searcher.doc_freq("terms", stem) for s in spellings for stem in s}
        # A word is no rarer for being stemmed otherwise in a few foreign records.
        rarity = sum(
            self._idf(max(counts[stem] for stem in stems)) for stems in zip(*spellings, strict=True)
        )
        for stems in spellings:
            if all(counts[stem] for stem in stems):
                query = (
                    Query.phrase_query(_SCHEMA, "terms", list(zip(places, stems, strict=True)))
                    if len(stems) > 1
                    else Query.term_query(_SCHEMA, "terms", stems[0], "freq")
                )
                own_rarity = sum(self._idf(counts[stem]) for stem in stems)
                yield Query.boost_query(query, clause.weight * rarity / own_rarity)

    def _idf(self, count: int) -> float:
        return math.log(1 + (self._searcher.num_docs - count + 0.5) / (count + 0.5))


def open_keywords(
    folder: IndexFolder, store: Store, members: Callable[[], frozenset[int]], progress: Progress
) -> KeywordIndex:
    """Builds the index or brings it up to date; `members` is called only then."""
    with folder.explaining_failure(), folder.lock:
        sealed_at = folder.prepare()
        index = _open(folder)
        if sealed_at != store.change:
            wanted = members()
            _update(index, store, folder.members(), wanted, progress)
            folder.seal(store.change, wanted)
        index.reload()
        return KeywordIndex(index.searcher())


def drop_removed(folder: IndexFolder, store: Store, progress: Progress) -> None:
    """Erases the words of removed records, without knowing whose index this is."""
    with folder.explaining_failure(), folder.lock:
        sealed_at = folder.sealed_at()
        if sealed_at is None:
            folder.remove()
        elif (removed := store.removed_since(sealed_at)) and removed & (held := folder.members()):
            _update(_open(folder), store, held, held - removed, progress)
            # It still lacks what was added since, so it keeps its change number.
            folder.seal(sealed_at, held - removed)


def _open(folder: IndexFolder) -> Index:
    index = Index(_SCHEMA, str(folder.data))
    index.config_reader("manual")
    return index


def _update(
    index: Index, store: Store, held: frozenset[int], wanted: frozenset[int], progress: Progress
) -> None:
    if held == wanted:
        return
    # A deleted record stays in its segment's statistics and files. An emptied segment goes whole.
    rewritten = _segments_holding(index.searcher(), held - wanted)
    writer = index.writer(_HEAP_BYTES, 1)
    try:
        if rewritten:
            writer.delete_documents_by_query(_records_query(rewritten))
            writer.commit()
        # New records are the likeliest to change again, so they get a segment of their own.
        for records in (rewritten & wanted, wanted - held):
            _add(writer, store, sorted(records), progress)
    finally:
        writer.wait_merging_threads()


def _add(writer: IndexWriter, store: Store, records: list[int], progress: Progress) -> None:
    segment = max(_SMALLEST_SEGMENT, math.ceil(len(records) / _MOST_SEGMENTS))
    for start in range(0, len(records), segment):
        for record, language, text in store.texts(records[start : start + segment]):
            document = Document()
            document.add_unsigned("record", record)
            document.add_text("language", language or "?")
            document.add_text("terms", terms(text, language))
            writer.add_document(document)
        writer.commit()
        if len(records) > segment:
            progress("Indexing keywords", min(start + segment, len(records)), len(records))


def _segments_holding(searcher: Searcher, records: frozenset[int]) -> frozenset[int]:
    """All the records that share a segment with one of these."""
    if not records:
        return records
    addresses = [
        address for _, address in searcher.search(Query.all_query(), searcher.num_docs).hits
    ]
    numbers: list[int] = searcher.fast_field_values("record", addresses)  # type: ignore[assignment]
    segment_of = {n: address.segment_ord for n, address in zip(numbers, addresses, strict=True)}
    segments = {segment_of[record] for record in records}
    return frozenset(record for record, segment in segment_of.items() if segment in segments)


def _records_query(records: frozenset[int]) -> Query:
    return Query.term_set_query(_SCHEMA, "record", list(records))
