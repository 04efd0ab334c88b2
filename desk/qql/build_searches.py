"""Builds what follows the word QUERY, and the values of its clauses."""

from typing import Any, NamedTuple

from lark import v_args

from desk.qql import ast
from desk.qql.build_formulas import FormulaBuilder
from desk.qql.build_values import is_number
from desk.qql.errors import Invalid
from desk.qql.options import checked


class HybridOptions(NamedTuple):
    dense: str = ""
    sparse: str = ""
    fusion: Any = "rrf"


@v_args(inline=True)
class SearchBuilder(FormulaBuilder):
    def text(self, text: str, model: str | None = None) -> ast.Text:
        return ast.Text(text, model or "")

    def image(self, path: str, model: str | None) -> ast.Image:
        return ast.Image(path, model or "")

    def point(self, id: ast.PointId) -> ast.Point:
        return ast.Point(id)

    def nearest(self, input: ast.Input) -> ast.Nearest:
        return ast.Nearest(input)

    def hybrid_options(
        self, dense: str | None, sparse: str | None, fusion: str | None
    ) -> HybridOptions:
        return HybridOptions(dense or "", sparse or "", fusion or "rrf")

    def hybrid(self, text: ast.Text, options: HybridOptions) -> ast.Hybrid:
        return ast.Hybrid(text, *options)

    def mmr(self, input: ast.Input, diversity: float, candidates: int) -> ast.Mmr:
        if not 0 <= diversity <= 1:
            raise Invalid(f"expected a DIVERSITY from 0 to 1, found {diversity}")
        return ast.Mmr(input, diversity, candidates)

    def points(self, ids: tuple[ast.PointId, ...]) -> ast.Points:
        return ast.Points(ids)

    def recommend(self, positive: Any, negative: Any, strategy: Any) -> ast.Recommend:
        liked, disliked = (tuple(map(ast.Point, ids or ())) for ids in (positive, negative))
        return ast.Recommend(liked, disliked, strategy or "average_vector")

    def pair(self, positive: ast.Input, negative: ast.Input) -> ast.Pair:
        return ast.Pair(positive, negative)

    def discover(self, target: ast.Input | None, pairs: tuple[ast.Pair, ...]) -> ast.Discover:
        return ast.Discover(target, pairs)

    def example(self, input: ast.Input, score: float) -> tuple[ast.Input, float]:
        return input, score

    def feedback(self, target: ast.Input, examples: Any, weights: ast.Options) -> ast.Feedback:
        if list(weights) != ["a", "b", "c"] or not all(map(is_number, weights.values())):
            raise Invalid("expected NAIVE to have the numbers a, b and c, in that order")
        return ast.Feedback(target, examples, **weights)

    def order_by(self, field: str, direction: str | None) -> ast.OrderBy:
        return ast.OrderBy(field, direction == "desc")

    def sample(self) -> ast.Sample:
        return ast.Sample()

    def fuse(self, method: Any) -> ast.Fusion:
        return ast.Fusion(method)

    def rerank(self, input: ast.Input, model: str) -> ast.Rerank:
        return ast.Rerank(input, model)

    def cross_rerank(self, text: str, model: str | None, field: str | None) -> ast.CrossRerank:
        if not text:
            raise Invalid("expected a text to rerank by", topic="RERANK")
        if not model:
            self.dialect("CROSS RERANK without a MODEL")
        return ast.CrossRerank(text, model or "", field or "text")

    def target(self, name: str, kind: Any) -> ast.Using:
        return ast.Using(name, kind or "")

    def search_options(self, options: ast.Options) -> ast.Options:
        if "max_selectivity" in options and options.get("acorn") is not True:
            raise Invalid("expected acorn = true with max_selectivity")
        return checked("search", options)

    def grouping(self, field: str, size: int | None, lookup: str | None) -> ast.GroupBy:
        return ast.GroupBy(field, size, None if lookup is None else ast.Lookup(lookup))

    def payload_fields(self, selection: str, names: tuple[str, ...]) -> ast.PayloadFields:
        return ast.PayloadFields(names, exclude=selection == "exclude")

    def lookup_source(self, collection: str, vector: str | None) -> ast.Lookup:
        return ast.Lookup(collection, vector or "")
