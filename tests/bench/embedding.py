"""Embedding speed beside a stock `Llama(embedding=True).embed`, on the same file and texts.

python -m tests.bench.embedding [CHUNKS]
"""

import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from llama_cpp import Llama

from desk.inference import Models
from desk.inference.store import Store
from desk.settings import Settings
from tests.bench.measure import header, process_cost, row, timings
from tests.support import DESK, SHARED_DATA

NOVEL = SHARED_DATA / "verne-en" / "twenty-thousand-leagues-under-the-sea.txt"
CHUNK = 600


def main(count: int = 200) -> None:
    text = NOVEL.read_text(encoding="utf-8")[50_000:][: count * CHUNK]
    chunks = [text[start : start + CHUNK] for start in range(0, len(text), CHUNK)]
    stock = Llama(str(Store().named("embedding", "minilm").path), embedding=True, verbose=False)
    embedder = Models(Settings(embedding_model="minilm")).embedder()
    ours, theirs = embedder.embed_documents(chunks[:8]), stock.embed(chunks[:8], normalize=True)
    assert (ours * np.array(theirs)).sum(axis=1).min() > 0.99

    # Taking turns spreads any drift in the machine's speed over both.
    rounds = [
        timings(lambda: stock.embed(chunks), 1)
        + timings(lambda: embedder.embed_documents(chunks), 1)
        for _ in range(3)
    ]
    stock_rate, rate = (count / statistics.median(taken) for taken in zip(*rounds, strict=True))
    header(f"minilm, {count} chunks of {CHUNK} characters", "Chunks a second", "Against stock")
    row("stock `Llama(embedding=True).embed`", f"{stock_rate:.1f}", "1.00")
    row("desk, in Python", f"{rate:.1f}", f"{rate / stock_rate:.2f}")
    rate = through_the_command(text)
    row("`desk add`, whole process", f"{rate:.1f}", f"{rate / stock_rate:.2f}")


def through_the_command(text: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        file, home = Path(folder, "novel.txt"), Path(folder, "home")
        file.write_text(text, encoding="utf-8")
        home.mkdir()
        (home / "desk.toml").write_text('embedding_model = "minilm"')
        seconds, _ = process_cost([DESK, "add", file, "--home", home])
    return len(text) / CHUNK / seconds


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
