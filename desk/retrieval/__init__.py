"""Executes QQL on the library: filters in SQL, keywords on Tantivy, vectors on Qdrant."""

from desk.retrieval.result import QueryResult, Row
from desk.retrieval.retriever import Retriever

__all__ = ["QueryResult", "Retriever", "Row"]
