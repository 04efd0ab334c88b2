"""Questions that need code, each through a whole `desk ask` on a library of its one file."""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from desk.evaluation.questions import read_questions
from desk.journal.runs import digest_of
from desk.journal.wording import shortened
from tests.bench.measure import SCRATCH, header, row
from tests.support import DESK, SHARED_DATA, run_desk


def library_of(file: Path, embed: bool) -> Path:
    name = f"{file.name}-{digest_of(str(file))[:8]}-{'embedded' if embed else 'keywords'}"
    home = SCRATCH / "counts" / name
    command = [DESK, "--home", home, "add", file, *([] if embed else ["--no-embed"])]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return home


def find(file: str, *folders: Path) -> Path:
    found = [(folder / file).resolve() for folder in folders if (folder / file).exists()]
    return (
        found[0] if found else sys.exit(f"There is no {file} in {' or '.join(map(str, folders))}.")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("questions", nargs="?", type=Path, default=SHARED_DATA / "counts.jsonl")
    parser.add_argument("--only", action="append", metavar="ID", help="repeatable")
    parser.add_argument("--no-embed", action="store_true", help="search by keywords only")
    parser.add_argument("--build-only", action="store_true", help="ask nothing")
    for passed_on in ("--model", "--strategy", "--seed"):
        parser.add_argument(passed_on, help="for `desk ask`")
    chosen = parser.parse_args()
    given = {name: getattr(chosen, name) for name in ("model", "strategy", "seed")}
    for_ask = [f"--{name}={value}" for name, value in given.items() if value]
    questions = [q for q in read_questions(chosen.questions) if q.id in (chosen.only or [q.id])]
    homes = {
        file: library_of(find(file, chosen.questions.parent, SHARED_DATA), not chosen.no_embed)
        for file in sorted({question.file for question in questions})
    }
    if chosen.build_only:
        print(*homes.values(), sep="\n")
        return

    header("Question", "Right", "Answer", "Computed", "Turns", "Tokens read", "Seconds", "Run")
    right, seconds = [], []
    for question in questions:
        start = time.perf_counter()
        asked = run_desk("--home", homes[question.file], "ask", question.text, "--json", *for_ask)
        seconds.append(time.perf_counter() - start)
        answer = json.loads(asked.stdout or "{}")
        if "run" not in answer:
            sys.exit(asked.stdout or asked.stderr)
        right.append(question.is_right(answer["answer"]))
        row(
            question.id,
            "yes" if right[-1] else "no",
            shortened(answer["answer"] or answer["status"], 60),
            "yes" if answer["computed"] else "no",
            answer["turns"],
            answer["tokens_read"],
            f"{seconds[-1]:.1f}",
            answer["run"],
        )
    header("Questions", "Right", "Median seconds, whole process")
    row(chosen.questions.name, f"{sum(right)} of {len(right)}", f"{statistics.median(seconds):.1f}")


if __name__ == "__main__":
    main()
