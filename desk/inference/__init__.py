"""Runs chat, embedding and reranking models in this process, on llama.cpp."""

from desk.inference.encoders import Embedder, Reranker
from desk.inference.models import Models

__all__ = ["Embedder", "Models", "Reranker"]
