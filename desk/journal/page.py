"""A run as one page. It is made from the journal alone, so it shows the library as the run did."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from desk.journal import wording
from desk.journal.html import render
from desk.journal.records import RunRecord, Step

_REACH = 450
"""Characters shown on each side of a quote, at most."""


@dataclass(frozen=True)
class Quotation:
    source: PurePath
    place: str
    before: str
    quote: str
    after: str
    in_record: bool
    """Otherwise what surrounds the quote is from the prompt, and need not be the library's."""


def run_page(run: RunRecord, steps: Sequence[Step], audit: Sequence[wording.Row]) -> str:
    queries, reads = wording.split_requests(audit)
    ends = [step.at + (step.seconds or 0) for step in steps]
    return render(
        "desk.journal",
        "page.html",
        run=run,
        steps=steps,
        queries=queries,
        reads=reads,
        quotations=[_quotation(citation, steps) for citation in run.citations],
        span=max([run.seconds or 0, *ends]) or 1,
        conditions=_conditions(run),
        wording=wording,
    )


def _quotation(citation: Mapping[str, str], steps: Sequence[Step]) -> Quotation:
    source, quote = citation["source"], citation["quote"]
    results = [call.result for step in steps for call in step.calls]
    records = (record for record in _records(results) if record["source"] == source)
    nearest_first = sorted(records, key=lambda record: record.get("place") != citation["place"])
    held = [record["text"] for record in nearest_first if quote in record["text"]]
    # A whole document is not journalled as a result, only as what was shown of it.
    shown = (message["content"] for step in steps for message in step.prompt or ())
    passage = held[0] if held else next((text for text in shown if quote in text), quote)
    start = passage.index(quote)
    end = start + len(quote)
    before, after = passage[max(0, start - _REACH) : start], passage[end : end + _REACH]
    if start > _REACH:
        before = "… " + before.partition(" ")[2]
    if end + _REACH < len(passage):
        after = after.rpartition(" ")[0] + " …"
    before, quote, after = map(_unwrapped, (before.lstrip(), quote, after.rstrip()))
    return Quotation(PurePath(source), citation["place"], before, quote, after, bool(held))


def _records(value: Any) -> Iterator[Mapping[str, Any]]:
    """Whatever has a text and a source, at any depth of a result."""
    if isinstance(value, dict) and "source" in value and isinstance(value.get("text"), str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _records(part)


def _unwrapped(text: str) -> str:
    """Joins lines that were broken in the middle of a sentence, for the browser to break again."""
    joined = re.sub(r"(?<=[^\W\d]|[,;])\n(?=[^\W\d])", " ", text)
    return re.sub(r"\n{3,}", "\n\n", joined)


def _conditions(run: RunRecord) -> dict[str, Any]:
    model = run.model or {}
    known = {
        "Claims": _pairs(run.claims),
        "Narrowed to": _pairs({name: value for name, value in run.narrowing.items() if value}),
        "Chat": run.chat,
        "Model": model.get("name"),
        "Model's SHA-256": model.get("sha256"),
        "Sandbox": _pairs(run.sandbox),
        "Library's fingerprint": run.fingerprint,
        "Policy's digest": run.policy,
        "Prompts' digest": run.prompts,
        "Versions": ", ".join(f"{name} {version}" for name, version in run.versions.items()),
        "Settings": _pairs({k: v for k, v in run.settings.items() if v not in ("", None)}),
    }
    return {name: value for name, value in known.items() if value}


def _pairs(values: Mapping[str, Any] | None) -> str:
    pairs = (values or {}).items()
    return ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in pairs)
