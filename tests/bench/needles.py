"""Edits facts into the novels, builds a tier's library once, and runs `desk eval` on it.

T1 is the opening of the needles' novel, T2 that novel, T3 it and six others, T4 all. Each tier is a
home of its own, since keyword scores depend on all that a library holds. Options that are not
listed here (--strategy, --model, --repeat, --fresh, --json...) go to `desk eval`.
"""

import argparse
import hashlib
import json
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from tests.bench.measure import SCRATCH
from tests.support import DESK, SHARED_DATA

OPENING = 97_000
TIERS = ("T1", "T2", "T3", "T4")


class Haystack:
    """The novels of one language, with one needle file's edits."""

    def __init__(self, needle_file: Path, data=SHARED_DATA, scratch=SCRATCH):
        lines = needle_file.read_text(encoding="utf-8").split("\n")
        self.needles = [json.loads(line) for line in lines if line.strip()]
        self.novels = sorted({needle["novel"] for needle in self.needles})
        self.shelf = next((novel.parent for novel in data.glob(f"*/{self.novels[0]}")), None)
        if self.shelf is None:
            sys.exit(f"{self.novels[0]} is in no folder of {data}. Set DESK_DATA.")
        self.edits = [(n["find"], n["replace"]) for n in self.needles if n.get("find")]
        digest = hashlib.sha256(repr((self.novels, self.edits)).encode()).hexdigest()[:8]
        self.folder = scratch.resolve() / "needles" / self.shelf.name / digest
        self.folder.mkdir(parents=True, exist_ok=True)

    def files(self, tier: str) -> list[Path]:
        """The tier's edited novels, written if they are not there yet."""
        others = sorted({path.name for path in self.shelf.glob("*.txt")} - set(self.novels))
        names = self.novels + {"T3": others[:6], "T4": others}.get(tier, [])
        folder = self.folder / ("openings" if tier == "T1" else "novels")
        folder.mkdir(exist_ok=True)
        for name in names:
            if not (folder / name).exists():
                text = self._original(name, tier)
                for find, replace in self.edits:
                    text = re.sub(find, replace, text)
                (folder / "draft").write_text(text, encoding="utf-8")
                (folder / "draft").replace(folder / name)
        return [folder / name for name in sorted(names)]

    def questions(self, tier: str, every: int = 1) -> Path:
        """The needles that the tier holds, and the questions that nothing answers."""
        asked = [
            needle
            for needle in self.needles
            if not needle.get("find")
            or re.search(needle["find"], self._original(needle["novel"], tier))
        ][::every]
        path = self.folder / f"{self.shelf.name}-{tier}.jsonl"
        path.write_text("".join(json.dumps(needle) + "\n" for needle in asked), encoding="utf-8")
        return path

    def home(self, tier: str, embed: bool) -> Path:
        """The tier's library. Building it again only finishes what is missing."""
        home = self.folder / f"{tier}-{'embedded' if embed else 'keywords'}"
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(self.folder / f"{home.name}.lock"):
            files = self.files(tier)
            if embed and not (home / "library.db").exists():
                self._borrow_embeddings(home)
            _desk(home, "add", *files, "--no-embed")
            if strays := _sources(home) - set(map(str, files)):
                _desk(home, "rm", *sorted(strays))
            if embed:
                _desk(home, "sync")
        return home

    def _original(self, name: str, tier: str) -> str:
        text = (self.shelf / name).read_text(encoding="utf-8")
        return text[:OPENING] if tier == "T1" else text

    def _borrow_embeddings(self, home: Path) -> None:
        """Starts from the language's largest library: desk never embeds the same text twice."""
        built = list(self.folder.parent.glob("*/*-embedded/library.db"))
        if built:
            largest = max(built, key=lambda path: path.stat().st_size)
            with closing(sqlite3.connect(largest)) as library:
                library.execute("VACUUM INTO ?", [str(home / "library.db")])
            with closing(sqlite3.connect(home / "library.db")) as copy:
                copy.execute("PRAGMA journal_mode = WAL")


def _desk(home: Path, *arguments, stdout=sys.__stderr__) -> None:
    command = [DESK, "--home", home, *arguments]
    if status := subprocess.run(command, stdout=stdout, check=False).returncode:
        sys.exit(status)


def _sources(home: Path) -> set[str]:
    with closing(sqlite3.connect(home / "library.db")) as library:
        return {path for (path,) in library.execute("SELECT path FROM sources")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--language", choices=("en", "fr"), default="en")
    parser.add_argument("--needles", type=Path, help="a needle file, instead of the language's")
    parser.add_argument("--tier", type=str.upper, choices=TIERS, action="append", help="repeatable")
    parser.add_argument("--no-embed", action="store_true", help="search by keywords only")
    parser.add_argument("--every", type=int, default=1, help="ask only every Nth question")
    parser.add_argument("--build-only", action="store_true", help="print the home; ask nothing")
    chosen, for_eval = parser.parse_known_args()
    needle_file = chosen.needles or SHARED_DATA / f"needles-{chosen.language}.jsonl"
    if not needle_file.is_file():
        sys.exit(f"There is no {needle_file}. Set DESK_DATA: see docs/benchmarks.md.")
    haystack = Haystack(needle_file)
    for tier in chosen.tier or ["T2"]:
        home = haystack.home(tier, not chosen.no_embed)
        questions = haystack.questions(tier, chosen.every)
        if chosen.build_only:
            print(home, questions)
            continue
        print(f"\n{needle_file.name}, {tier}, in {home}\n", file=sys.stderr)
        _desk(home, "eval", questions, *for_eval, stdout=None)


if __name__ == "__main__":
    # Ctrl-C is for desk, which says how far it got; its exit status then ends this script.
    signal.signal(signal.SIGINT, lambda *_: None)
    main()
