"""A Python session that outlives whatever its blocks do."""

import math
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from wasm_sandbox import breakout
from wasm_sandbox.calls import Diverged, Recorder, Replayer
from wasm_sandbox.guest.values import encodable
from wasm_sandbox.messages import Report, read_report
from wasm_sandbox.results import Block, Host, Notice, SandboxError, Step
from wasm_sandbox.stops import Stop, Stopped

if TYPE_CHECKING:
    from wasm_sandbox.instance import Instance

LONGEST_CODE = 1_000_000
_REPLAY_PATIENCE = 4
"""A block that only just kept its time limit must not fail it when it runs again."""
_NOT_RESTORED = "[The variables of earlier blocks could not be restored. Compute them again.]\n"

_proven_guests: set[Path] = set()


class Sandbox:
    """Runs blocks of untrusted code in one interpreter, which starts with the first of them.

    A block that has to be stopped takes the interpreter with it. The next block gets a new one,
    in which the earlier blocks have run again against their recorded host calls.
    """

    def __init__(
        self,
        cache: Path,
        host: Host,
        *,
        start_time: float,
        seed: int = 0,
        block_seconds: float = 30,
        megabytes: int = 1024,
        output_characters: int = 12_000,
        notice: Notice = lambda _: None,
    ) -> None:
        self.host = host
        self.start_time = start_time
        """Unix seconds. Setting it between blocks sets the guest's clock."""
        self.output_characters = output_characters
        self.restoring = False
        """Whether the host is being asked on behalf of a block that has run before."""
        self._cache, self._notice = cache, notice
        self._seed, self._seconds, self._megabytes = seed, block_seconds, megabytes
        self._steps: list[Step] = []
        self._fetched: set[str] = set()
        self._instance: Instance | None = None

    @property
    def guest_digest(self) -> str:
        """The SHA-256 of the portable guest."""
        from wasm_sandbox.build import guest_digest

        return guest_digest(self._guest)

    def run(self, code: str, deadline: float | None = None) -> Block:
        """Runs one block. `deadline`, on `time.monotonic`, counts the host's time as well."""
        if len(code) > LONGEST_CODE:
            return Block("", f"ValueError: a block may have at most {LONGEST_CODE:,} characters.")
        self._prove_the_cage_holds()
        return self._run(encodable(code), math.inf if deadline is None else deadline)

    def restore(self, steps: Iterable[Step]) -> None:
        """Makes the next block follow `steps`, which came from a sandbox with the same seed."""
        self.close()
        self._steps = list(steps)

    def close(self) -> None:
        """Frees the interpreter. Another block would restore it."""
        instance, self._instance = self._instance, None
        if instance:
            instance.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()

    @cached_property
    def _guest(self) -> Path:
        from wasm_sandbox.build import portable_guest

        return portable_guest(self._cache, self._notice)

    def _prove_the_cage_holds(self) -> None:
        if self._guest in _proven_guests:
            return
        start_time = breakout.START_TIME
        trial = Sandbox(self._cache, breakout.no_host, start_time=start_time, notice=self._notice)
        with trial:
            verdicts = breakout.run_quick(lambda code: trial._run(code, math.inf))
        if broken := [f"{each.name} ({each.seen})" for each in verdicts if not each.held]:
            raise SandboxError(
                f"The sandbox failed a break-out check, so no code was run: {'; '.join(broken)}. "
                f"Delete {self._guest.parent} to have it built again."
            )
        _proven_guests.add(self._guest)

    def _run(self, code: str, deadline: float) -> Block:
        try:
            intact = self._instance is not None or self._replay(deadline)
        except Stopped as stopped:
            return Block("", self._explain(stopped))
        preface = "" if intact else _NOT_RESTORED
        instance = self._live_instance()
        recorder = Recorder(self.host)
        try:
            report = self._execute(code, self.start_time, recorder, self._seconds, deadline)
        except Stopped as stopped:
            return Block(preface + _printed(instance), self._explain(stopped), cut=instance.cut)
        step = Step(code, recorder.calls, self.start_time, failed=report.error is not None)
        self._steps.append(step)
        sources = [source for source in report.sources if source in self._fetched]
        output = preface + _printed(instance)
        return Block(output, report.error, report.final, instance.cut, report.value, sources, step)

    def _replay(self, deadline: float) -> bool:
        """Runs the earlier blocks again. If one goes another way, forgets them all."""
        self.restoring = True
        seconds = self._seconds * _REPLAY_PATIENCE
        try:
            for step in self._steps:
                replayer = Replayer(self.host, step.calls)
                report = self._execute(step.code, step.start_time, replayer, seconds, deadline)
                failed = report.error is not None
                if failed != step.failed or len(replayer.calls) != len(step.calls):
                    raise Diverged
        except (Stopped, Diverged) as error:
            if isinstance(error, Stopped) and error.stop is Stop.DEADLINE:
                raise
            self.restore([])
            return False
        finally:
            self.restoring = False
        return True

    def _execute(
        self, code: str, start_time: float, calls: Recorder, seconds: float, deadline: float
    ) -> Report:
        instance = self._live_instance()
        instance.world.start_at(start_time)
        try:
            text = instance.run(code, self.output_characters, calls.answer, seconds, deadline)
            self._fetched |= calls.fetched
            return read_report(text)
        except BaseException:
            self.close()
            raise

    def _live_instance(self) -> "Instance":
        from wasm_sandbox.instance import Instance

        if self._instance is None:
            self._instance = Instance(self._guest, self._seed, self._megabytes, self._notice)
        return self._instance

    def _explain(self, stopped: Stopped) -> str:
        return stopped.stop.message(self._seconds, self._megabytes)


def _printed(instance: "Instance") -> str:
    text = "".join(instance.output)
    if not instance.cut:
        return text
    return f"{text}\n[truncated: {instance.cut:,} more characters were cut. Print less.]\n"
