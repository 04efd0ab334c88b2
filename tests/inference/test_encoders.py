"""The converted MiniLMs."""

import subprocess
import sys

import numpy as np
import pytest

from desk import DeskError
from desk.inference import Models
from desk.inference.store import Store
from desk.settings import Settings

TEXTS = ["The cat sleeps on the sofa.", "Interest rates rose in March.", "", "word " * 100_000]


def test_vectors_have_length_one_and_follow_meaning(models):
    embedder = models.embedder()
    vectors = embedder.embed_documents(TEXTS)
    assert (vectors.shape, vectors.dtype) == ((4, embedder.dimensions), np.float32)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert (vectors @ embedder.embed_query("a kitten taking a nap")).argmax() == 0
    assert embedder.embed_documents([]).shape == (0, 384)


def test_a_vector_does_not_depend_on_its_neighbours(models):
    embed = models.embedder().embed_documents
    assert embed(TEXTS[:3])[1].tobytes() == embed(TEXTS[1:2])[0].tobytes()


def test_the_reranker_scores_as_the_original_does(models):
    passages = ["The pump in hall four failed on Monday.", "Lunch is served at noon."]
    # Logits of cross-encoder/ms-marco-MiniLM-L6-v2 under transformers, in float32.
    original = [5.951, -11.197]
    scores = models.reranker().score("When did the pump fail?", passages)
    assert scores == pytest.approx(original, abs=0.15)


def test_the_multilingual_reranker_scores_as_the_original_does(models):
    # Logits of cross-encoder/mmarco-mMiniLMv2-L12-H384-v1 under transformers, in float32.
    original = {
        "The pump in hall four failed on Monday.": 3.968,
        "Lunch is served at noon.": -8.586,
        "La pompe du hall quatre est tombée en panne lundi.": -0.423,
        "泵在星期一坏了。": 1.341,
    }
    scores = models.reranker("mmarco-minilm").score("When did the pump fail?", list(original))
    assert scores == pytest.approx(list(original.values()), abs=0.15)


def test_a_query_cannot_name_a_file_as_its_reranker(models, qwen_file):
    assert models.reranker("MS-MARCO-MiniLM-L6-v2") is models.reranker()
    with pytest.raises(DeskError, match="No model is named"):
        models.reranker(str(qwen_file))


def test_a_model_of_another_kind_is_refused(qwen_file, request):
    reranker = Store().named("reranking", "ms-marco-minilm").path
    request.getfixturevalue("empty_store")
    for wrong in (qwen_file, reranker):
        with pytest.raises(DeskError, match="not a model for embedding"):
            Models(Settings(embedding_model=str(wrong))).embedder().embed_query("x")
    with pytest.raises(DeskError, match="not a model for chat"):
        Models(Settings(model=str(reranker))).chat()


def test_knowing_the_embedder_imports_nothing_heavy():
    code = (
        "import sys, desk.inference, desk.settings\n"
        "embedder = desk.inference.Models(desk.settings.Settings()).embedder()\n"
        "assert embedder.identity and embedder.dimensions\n"
        "print({'llama_cpp', 'numpy', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
