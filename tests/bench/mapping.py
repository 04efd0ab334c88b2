"""`llm_map` on the TREC test questions and on SMS messages, beside a loop of chat calls.

python -m tests.bench.mapping [trec] [speed] [spam] [--limit N] [--model NAME]
"""

import argparse
import json
import random
import tempfile
import time
from pathlib import Path

from llama_cpp import Llama

from desk.inference import Models
from desk.inference.mapping import map_items
from desk.inference.store import Store
from desk.settings import Settings
from tests.bench.measure import header, row
from tests.support import SHARED_DATA, desk_json

INSTRUCTION = "What kind of answer does this question ask for?"
LABELS = {
    "ABBR": "abbreviation",
    "DESC": "description",
    "ENTY": "entity",
    "HUM": "person",
    "LOC": "location",
    "NUM": "number",
}
EXAMPLES_A_LABEL = 3


def questions(name: str) -> list[tuple[str, str]]:
    lines = (SHARED_DATA / "labelled" / "trec" / name).read_text("latin-1").splitlines()
    return [(line.partition(" ")[2], LABELS[line.partition(":")[0]]) for line in lines]


def examples() -> list[tuple[str, str]]:
    """The first short training questions of each label, shuffled."""
    short = [pair for pair in questions("train_5500.label") if len(pair[0]) < 50]
    by_label = [[pair for pair in short if pair[1] == label] for label in LABELS.values()]
    chosen = [pair for pairs in by_label for pair in pairs[:EXAMPLES_A_LABEL]]
    random.Random(0).shuffle(chosen)
    return chosen


def mapped(model: str, texts: list[str]) -> tuple[list[str], float]:
    models = Models(Settings(model=model))
    chat = models.chat()
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        results = map_items(
            chat,
            INSTRUCTION,
            texts,
            labels=list(LABELS.values()),
            examples=examples(),
            budget_tokens=Settings.map_tokens,
            store=Path(folder, "maps.db"),
            identity="owner",
        ).results
        seconds = time.perf_counter() - start
    models.close()
    return [result.value for result in results], seconds


def looped(model: str, texts: list[str]) -> tuple[list[str], float]:
    """The same instruction and examples. A stock Llama, too, evaluates their prefix only once."""
    stock = Llama(str(Store().named("chat", model).path), n_ctx=2048, verbose=False)
    rule = f"{INSTRUCTION}\nReply with one label: {', '.join(LABELS.values())}."
    messages = [{"role": "system", "content": rule}]
    for text, label in examples():
        messages += [{"role": "user", "content": text}, {"role": "assistant", "content": label}]
    labels, start = [], time.perf_counter()
    for text in texts:
        asked = [*messages, {"role": "user", "content": text}]
        reply = stock.create_chat_completion(asked, max_tokens=8, temperature=0)
        labels.append(reply["choices"][0]["message"]["content"].strip().lower())
    return labels, time.perf_counter() - start


def label_questions(name: str, label, model: str, count: int) -> float:
    texts, truth = zip(*questions("TREC_10.label")[:count], strict=True)
    labels, seconds = label(model, list(texts))
    right = sum(given == true for given, true in zip(labels, truth, strict=True))
    row(f"{name}, {count} TREC questions", f"{right / count:.1%} right", f"{seconds:.1f}")
    return seconds


def trec(model: str, limit: int) -> None:
    label_questions("`llm_map`", mapped, model, min(limit, 500))


def speed(model: str, limit: int) -> None:
    ours = label_questions("`llm_map`", mapped, model, min(limit, 100))
    theirs = label_questions("a loop of `create_chat_completion`", looped, model, min(limit, 100))
    row("`llm_map` against the loop", f"{theirs / ours:.2f} times as fast", "")


def spam(model: str, limit: int) -> None:
    """Through the command, with no examples. Tuning used only messages after the 3,000th."""
    lines = (SHARED_DATA / "labelled" / "sms-spam" / "sms.tsv").read_text("utf-8").split("\n")
    truth, texts = zip(*(line.split("\t", 1) for line in lines[: min(limit, 300)]), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        file, home = Path(folder, "sms.jsonl"), ("--home", Path(folder, "home"))
        file.write_text("".join(json.dumps({"message": text}) + "\n" for text in texts))
        desk_json("add", file, "--no-embed", *home)
        task = "Is this message spam?", "--labels", "spam,not spam", "--field", "message"
        start = time.perf_counter()
        rows = desk_json("map", *task, "--model", model, *home)["rows"]
        seconds = time.perf_counter() - start
    found = [each["value"] == "spam" for each in rows]
    right = sum(is_spam == (true == "spam") for is_spam, true in zip(found, truth, strict=True))
    result = f"{sum(found)} spam, of a true {truth.count('spam')}; {right / len(rows):.1%} right"
    row(f"`desk map`, {len(rows)} SMS messages, no examples", result, f"{seconds:.1f}")


def main() -> None:
    parts = {part.__name__: part for part in (trec, speed, spam)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--limit", type=int, default=500)
    parser.add_argument("--model", default="smollm2-1.7b")
    arguments = parser.parse_args()
    header(arguments.model, "Result", "Seconds")
    for name in arguments.parts:
        parts[name](arguments.model, arguments.limit)


if __name__ == "__main__":
    main()
