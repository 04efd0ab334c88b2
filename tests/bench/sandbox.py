"""The cage's start-up, `context` and speed, beside native CPython. grep has its own benchmark."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from desk import Desk
from desk.home import models_folder
from tests.bench.measure import header, median_seconds, row
from tests.support import DESK, ROOT, SHARED_DATA
from wasm_sandbox import Sandbox

WORK = {
    "count the words": "len(Counter(context.split()))",
    "case-insensitive regex": "len(re.findall('nautilus', context, re.I))",
    "3 million steps of a loop": "sum(len(str(n)) for n in range(3_000_000))",
}
NOVELS = SHARED_DATA / "verne-fr"


def main():
    header("Measure", "Target", "Sandbox", "Native CPython")
    _start_up()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        with Desk(home) as desk:
            desk.add([NOVELS], embed=False)
            _binding(desk)
            _work(desk)
        _through_the_command(home, Path(scratch, "block.py"))


def _start_up():
    def first_block():
        with _sandbox({}) as sandbox:
            assert sandbox.run("1 + 1").output == "2\n"

    first_block()
    native = median_seconds(lambda: subprocess.run([sys.executable, "-I", "-c", "1"], check=True))
    ours = median_seconds(first_block, 51)
    row("fresh interpreter and first block", "10 ms", _ms(ours), f"{_ms(native)} (a process)")
    with _sandbox({}) as sandbox:
        for number in range(20):
            sandbox.run(f"x{number} = {number}")

        def crash_and_restore():
            sandbox.run("import os; os._exit(1)")
            assert sandbox.run("x19").output == "19\n"

        row("a crash, and 20 blocks restored", "", _ms(median_seconds(crash_and_restore)), "")
        row("each further block", "", _ms(median_seconds(lambda: sandbox.run("1"), 51)), "")


def _binding(desk):
    def execute(code):
        assert desk.exec(code).blocks[0].error is None

    def read_natively():
        return "\n\n".join(file.read_text("utf-8") for file in sorted(NOVELS.glob("*.txt")))

    unused, used = (median_seconds(lambda c=c: execute(c)) for c in ("1", "len(context)"))
    native = f"{_ms(median_seconds(read_natively))} (from the files)"
    row("`Desk.exec`: 33 novels as `context`", "400 ms", _ms(used), native)
    row("`Desk.exec`: a block that does not use it", "", _ms(unused), "")


def _work(desk):
    access = desk.gateway.open()
    documents = {source.source: access.document(source.source) for source in access.sources()}
    names = {"context": "\n\n".join(documents.values())}
    exec("import re; from collections import Counter", names)
    with _sandbox(documents) as sandbox:
        for name, code in WORK.items():
            assert sandbox.run(code).value.value == eval(code, names)
            ours = median_seconds(lambda code=code: sandbox.run(code), 3)
            row(name, "", _ms(ours), _ms(median_seconds(lambda code=code: eval(code, names), 3)))


def _through_the_command(home, block):
    # A child's peak memory starts from its parent's, so a small process does the measuring.
    measuring = (
        "import sys; from tests.bench.measure import process_cost\n"
        "print(list(process_cost(sys.argv[1:])))"
    )
    costs = []
    for code in ("1", "len(context)"):
        block.write_text(code)
        command = [sys.executable, "-c", measuring, DESK, "exec", block, "--home", home]
        costs.append(min(json.loads(subprocess.check_output(command, cwd=ROOT)) for _ in range(3)))
        row(f"`desk exec` of `{code}`, whole process", "", _ms(costs[-1][0]), "")
    row(
        "peak memory that `context` adds to it", "120 MB", f"{costs[1][1] - costs[0][1]:.0f} MB", ""
    )


def _sandbox(documents):
    def host(name, arguments):
        if name == "sources":
            return [{"source": source, "kind": "prose"} for source in documents]
        return documents[arguments["source"]]

    return Sandbox(models_folder(), host, start_time=time.time())


def _ms(seconds):
    return f"{seconds * 1000:,.1f} ms"


if __name__ == "__main__":
    main()
