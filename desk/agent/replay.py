"""Does again what a run did, against today's library, and says where it first differs."""

import difflib
import json
from collections.abc import Iterator, Sequence
from typing import Any

from desk.agent.analyst import Analyst, versions
from desk.agent.chat import recall, runs_of_chat
from desk.agent.results import Replay
from desk.agent.run import Run
from desk.agent.strategies import calls_allowed
from desk.agent.subcalls import MODEL_CALLS
from desk.errors import DeskError
from desk.journal.records import Call, RunRecord, Step
from desk.journal.runs import digest_of

_MOST_DIFF_LINES = 30


def replay(analyst: Analyst, record: RunRecord, live: bool) -> Replay:
    """Without `live`, the model's part comes from the journal, and the model is not loaded."""
    journal = analyst.workspace.journal
    if record.purged:
        raise DeskError("purged", f"Run {record.id} was erased by `desk rm --purge`.")
    if record.chat:
        runs = runs_of_chat(journal, record.chat)
        recall(analyst.workspace, runs[: [run.id for run in runs].index(record.id)])
    steps = journal.steps(record.id)
    if live and record.kind == "ask":
        again = journal.run(analyst.ask(record.question).run)
        # It was shown the chat's earlier turns, so a purge has to find it as a replay.
        again.kind, again.question = "replay", f"replay {record.id}"
        journal.save_run(again)
        difference = _diff("The answer", _outcome(record), _outcome(again))
    else:
        with analyst.run("replay", f"replay {record.id}") as run:
            run.allowed = calls_allowed(record.strategy)
            differences = (_redo(run, step, live) for step in steps if step.seconds is not None)
            difference = next(filter(None, differences), None)
            run.record.status, run.record.reason = "answered", difference
        again = run.record
    return Replay(record.id, not difference, difference, list(_changes(analyst, record, again)))


def _redo(run: Run, step: Step, live: bool) -> str | None:
    if not live:
        run.tools |= dict.fromkeys(MODEL_CALLS, _Recorded(step.calls))
    where = f"Turn {step.turn}"
    if step.code is not None:
        # Ctrl-C or the run's budget ended this block from outside, so it has no output to match.
        if step.output is None:
            return None
        block = run.execute(step.code)
        then = [step.output, step.error, step.final]
        now = [block.output, block.error, block.final.text if block.final else None]
        if difference := _diff(f"{where}: the block's output", _lines(then), _lines(now)):
            return difference
    elif step.calls:
        with run.step(step.kind):
            for call in step.calls:
                try:
                    run.call(call.name, **call.arguments)
                except DeskError:
                    continue
    else:
        return None
    # A restored interpreter fetches its documents at another moment, so only results are compared.
    again = {_request(call): call for call in run.last_step.calls}
    for call in step.calls:
        other = again.get(_request(call), call)
        if call.name not in MODEL_CALLS and (call.digest, call.error) != (
            other.digest,
            other.error,
        ):
            return _diff(f"{where}: {_request(call)[:200]}", _result(call), _result(other))
    return None


class _Recorded:
    """Answers calls to the model from the journal."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self._left = [call for call in calls if call.name in MODEL_CALLS]

    def __call__(self, **arguments: Any) -> Any:
        if not self._left or digest_of(self._left[0].arguments) != digest_of(arguments):
            raise DeskError("not_recorded", "The recorded run did not put this to the model.")
        call = self._left.pop(0)
        if call.error:
            raise DeskError("recorded", call.error)
        return call.result


def _changes(analyst: Analyst, then: RunRecord, now: RunRecord) -> Iterator[str]:
    journal = analyst.workspace.journal
    old, new = (json.loads(journal.text(run.fingerprint) or "{}") for run in (then, now))
    for source in sorted(old.keys() | new.keys()):
        if old.get(source) != new.get(source):
            change = "added" if source not in old else "removed" if source not in new else "changed"
            yield f"{source} was {change}"
    if then.policy != now.policy:
        yield "policies.yaml was changed"
    for name, version in versions().items():
        if then.versions.get(name, version) != version:
            yield f"{name} was {then.versions[name]} and is {version}"
    for part in ("model", "sandbox"):
        if getattr(then, part) != (getattr(now, part) or getattr(then, part)):
            yield f"the {part} is another"


def _request(call: Call) -> str:
    return f"{call.name}({json.dumps(call.arguments, ensure_ascii=False, sort_keys=True)})"


def _result(call: Call) -> list[str]:
    shown = call.error or (call.result if call.result is not None else f"SHA-256 {call.digest}")
    return json.dumps(shown, indent=1, ensure_ascii=False).splitlines()


def _outcome(run: RunRecord) -> list[str]:
    return _lines([run.status, run.answer, *(json.dumps(each) for each in run.citations)])


def _lines(texts: Sequence[str | None]) -> list[str]:
    return "\n".join(filter(None, texts)).encode(errors="backslashreplace").decode().splitlines()


def _diff(title: str, then: list[str], now: list[str]) -> str | None:
    lines = list(difflib.unified_diff(then, now, "then", "now", lineterm="", n=1))
    return "\n".join([f"{title} differs.", *lines[:_MOST_DIFF_LINES]]) if lines else None
