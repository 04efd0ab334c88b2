"""A count by meaning, through `desk ask`: the model has to reach for `llm_map` itself."""

import json
import tempfile
from pathlib import Path

from tests.bench.measure import header, row
from tests.support import SHARED_DATA, desk_json

MESSAGES = 300


def main():
    lines = (SHARED_DATA / "labelled" / "sms-spam" / "sms.tsv").read_text("utf-8").split("\n")
    truth, texts = zip(*(line.split("\t", 1) for line in lines[:MESSAGES]), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        file, home = Path(folder, "sms.jsonl"), ("--home", Path(folder, "home"))
        file.write_text("".join(json.dumps({"message": text}) + "\n" for text in texts))
        desk_json("add", file, "--no-embed", *home)
        answer = desk_json("ask", "How many of these messages are spam?", *home)
    code = answer["computed"]["code"] if answer["computed"] else ""
    header("Messages", "True count", "Answer", "Called llm_map", "Seconds")
    row(MESSAGES, truth.count("spam"), answer["answer"], "llm_map(" in code, answer["seconds"])
    print(f"\n{code}")


if __name__ == "__main__":
    main()
