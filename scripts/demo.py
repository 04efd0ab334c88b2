"""`just demo`: two tenants' incident reports and logs, a policy, and three questions."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

DEMO = Path("data/demo")
HOME = Path(".scratch/demo")
QUESTIONS = {
    "A look-up, with its citation": "Why did the login service fail?",
    "A count, through Python that the model writes": "How many log entries have the level ERROR?",
    "A fact that only the other tenant may see": "Who supplied the compressor of the cold room?",
}


def desk(*arguments: object, shown: bool = True) -> str:
    words = [str(argument) for argument in arguments]
    if shown:
        print(f"$ desk {shlex.join(words)}", flush=True)
    output = None if shown else subprocess.PIPE
    done = subprocess.run(["desk", "--home", HOME, *words], stdout=output, text=True, check=False)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def heading(text: str) -> None:
    print(f"\n# {text}", flush=True)


def main() -> None:
    shutil.rmtree(HOME, ignore_errors=True)
    heading(f"A new library in {HOME}")
    for tenant in ("acme", "globex"):
        desk("add", DEMO / tenant, "--set", f"tenant_id={tenant}")
    shutil.copy(DEMO / "policies.yaml", HOME)

    claims = ["--claim", "sub=demo", "--claim", "role=analyst", "--claim", "tenant=acme"]
    print(f"$ export DESK_TOKEN=$(desk token {shlex.join(claims)})")
    os.environ["DESK_TOKEN"] = desk("token", *claims, shown=False).strip()
    for title, question in QUESTIONS.items():
        heading(title)
        desk("ask", question)

    heading("That last search, as the policy rewrote it")
    desk("audit", "--operation", "QUERY", "--limit", "1")


if __name__ == "__main__":
    main()
