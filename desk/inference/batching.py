"""Side calls: several sequences at once in one context, forked from the prefix that they share."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np

from desk.inference.cache import TRUNK, Cache, shared_length
from desk.inference.chat import Reply
from desk.inference.native import Context, Floats, Run
from desk.inference.sampling import log_softmax
from desk.inference.sizing import LANES
from desk.inference.writing import Writer

Path = tuple[int, ...]
_LIKELY_REPLY = 128
"""The room set aside for each reply at first; most are far shorter than their allowance."""


class Options:
    """Texts to tell apart by their tokens, reading no further into each than that takes."""

    def __init__(self, spellings: Sequence[list[int]]) -> None:
        self.stem = spellings[0][: shared_length(*spellings)]
        self._paths = [tuple(tokens[len(self.stem) :]) for tokens in spellings]
        starts = {path[:n] for path in self._paths for n in range(1, len(path) + 1)}
        self.forks = sorted(start for start in starts if len(self._under(start)) > 1)
        """Beyond the stem, the paths after which several options remain."""
        self.reach = max(map(len, self.forks), default=0)

    def probabilities(self, logits: dict[Path, Floats]) -> tuple[float, ...]:
        """`logits` follow the stem (the empty path) and each of the forks."""
        scores = {fork: log_softmax(values) for fork, values in logits.items()}
        totals = np.array([self._score(path, scores) for path in self._paths], np.float32)
        weights = np.exp(log_softmax(totals), dtype=np.float64)
        return tuple((weights / weights.sum()).tolist())

    def _score(self, path: Path, scores: dict[Path, Floats]) -> float:
        score = sum(float(scores[path[:n]][t]) for n, t in enumerate(path) if path[:n] in scores)
        if path in scores:  # Another option starts with this one, which gets what that leaves.
            onward = {other[len(path)] for other in self._under(path) if other != path}
            score += float(np.log(max(1 - np.exp(scores[path][list(onward)]).sum(), 1e-9)))
        return score

    def _under(self, start: Path) -> list[Path]:
        return [path for path in self._paths if path[: len(start)] == start]


class Batch:
    """Prompts that are evaluated in waves. Other calls may come between two waves."""

    def __init__(
        self,
        context: Context,
        cache: Cache,
        prompts: Sequence[list[int]],
        preamble: int,
        deadline: float | None = None,
    ) -> None:
        self._context = context
        self._cache = cache
        self._prompts = prompts
        self._preamble = preamble
        self._deadline = deadline
        shared = min(shared_length(*prompts), min(map(len, prompts)) - 1)
        self._prefix = prompts[0][:shared]

    def replies(self, new_writer: Callable[[int], Writer]) -> Iterator[Reply]:
        waiting = deque(range(len(self._prompts)))
        finished: dict[int, Reply] = {}
        for wanted in range(len(self._prompts)):
            while wanted not in finished:
                wave = self._next_wave(waiting, LANES, _LIKELY_REPLY)
                finished |= self._write({index: new_writer(index) for index in wave})
                waiting.extendleft(index for index in reversed(wave) if index not in finished)
            yield finished.pop(wanted)

    def weighings(self, options: Options) -> Iterator[tuple[float, ...]]:
        waiting = deque(range(len(self._prompts)))
        # Reading past a fork takes a second lane for each prompt.
        width = LANES // 2 if options.forks else LANES
        while waiting:
            prompts = [
                self._prompts[index] for index in self._next_wave(waiting, width, options.reach)
            ]
            yield from map(options.probabilities, self._read(prompts, options))

    def _next_wave(self, waiting: deque[int], width: int, extra: int) -> list[int]:
        """Takes as many prompts as fit in the window with `extra` tokens each, and at least one."""
        room = self._context.window - len(self._prefix)
        wave: list[int] = []
        while waiting and len(wave) < width:
            room -= len(self._prompts[waiting[0]]) - len(self._prefix) + extra
            if wave and room < 0:
                break
            wave.append(waiting.popleft())
        return wave

    def _write(self, writers: dict[int, Writer]) -> dict[int, Reply]:
        """If the window fills, the last replies are given up, for a later wave to write again."""
        lanes = dict(enumerate(writers, 1))
        shared, before = len(self._prefix), self._context.evaluated
        held = dict.fromkeys(lanes, shared)
        costs = dict.fromkeys(writers, 0)
        with suppress(TimeoutError), self._forked([each.longest for each in writers.values()]):
            costs = {index: len(writer.tokens) - shared for index, writer in writers.items()}
            costs[lanes[1]] += self._context.evaluated - before
            while lanes:
                runs = [
                    Run(lane, held[lane], writers[index].tokens[held[lane] :])
                    for lane, index in lanes.items()
                ]
                needed = shared + sum(run.position + len(run.tokens) - shared for run in runs)
                if needed > self._context.window and len(lanes) > 1:
                    lane, index = lanes.popitem()
                    self._context.cut(lane)
                    del writers[index]
                    continue
                for run, logits in zip(
                    runs, self._context.evaluate(runs, self._deadline), strict=True
                ):
                    held[run.sequence] += len(run.tokens)
                    writer = writers[lanes[run.sequence]]
                    writer.step(logits)
                    if writer.done:
                        self._context.cut(run.sequence)
                        del lanes[run.sequence]
        return {index: writer.reply(costs[index]) for index, writer in writers.items()}

    def _read(self, prompts: list[list[int]], options: Options) -> list[dict[Path, Floats]]:
        shared, count = len(self._prefix), len(prompts)
        with self._forked([len(tokens) + options.reach for tokens in prompts]):
            runs = [Run(lane, shared, tokens[shared:]) for lane, tokens in enumerate(prompts, 1)]
            found: list[dict[Path, Floats]] = [{(): row} for row in self._context.evaluate(runs)]
            for fork in options.forks:
                runs = [Run(lane, len(p), fork) for lane, p in enumerate(prompts, count + 1)]
                for run in runs:
                    self._context.cut(run.sequence)
                    self._context.fork(run.sequence - count, run.sequence)
                for logits, row in zip(found, self._context.evaluate(runs), strict=True):
                    logits[fork] = row
        return found

    @contextmanager
    def _forked(self, lengths: list[int]) -> Iterator[None]:
        """Starts sequences 1, 2... on the shared prefix, with room to grow to these lengths."""
        cache, shared = self._cache, len(self._prefix)
        cache.seek(self._prefix, self._preamble, transcript=False, deadline=self._deadline)
        if rest := self._prefix[len(cache.tokens) :]:
            cache.extend(rest, self._deadline)
        with cache.dropped_on_failure():
            self._context.reserve(shared + sum(length - shared for length in lengths))
            for lane in range(1, len(lengths) + 1):
                self._context.fork(TRUNK, lane)
            yield
            for lane in range(1, LANES + 1):
                self._context.cut(lane)
