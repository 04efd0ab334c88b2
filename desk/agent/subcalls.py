"""The host calls that put text to the model again, each within its budget."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from desk.agent.evidence import Output
from desk.agent.reply import without_reasoning
from desk.agent.summaries import summarize
from desk.agent.tools import Tool
from desk.errors import DeskError
from desk.inference.chat import Decoding, Message

if TYPE_CHECKING:
    from desk.agent.run import Run

MODEL_CALLS = ("llm_query_batched", "llm_map", "summarize", "expand")
"""A replay takes the results of these from the journal."""

# Past this many characters for each token allowed, a prompt is refused without being tokenized.
_MOST_CHARACTERS_A_TOKEN = 16


class SubCalls:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self._mapped_tokens = 0

    def by_name(self) -> dict[str, Tool]:
        return {name: getattr(self, name) for name in MODEL_CALLS}

    def llm_query_batched(self, prompts: Sequence[str]) -> list[dict[str, str]]:
        run, settings = self._run, self._run.settings
        if len(prompts) > (left := settings.sub_calls - run.record.sub_calls):
            message = f"A run has {settings.sub_calls} sub-calls, and {left} are left."
            raise DeskError("bad_call", f"{message} llm_map takes many items for one.")
        window = run.model.card.window
        written = min(settings.output_tokens, window // 8)
        limit = min(settings.sub_call_tokens, window - written)
        too_long = f"The prompt is over the limit of {limit:,} tokens. Send it in pieces."
        results = [{"error": too_long} for _ in prompts]
        fitting = [at for at, prompt in enumerate(prompts) if self._fits(prompt, limit)]
        decoding = Decoding(written, settings.seed, deadline=run.deadline)
        replies = run.model.reply_each([[Message("user", prompts[at])] for at in fitting], decoding)
        for at, reply in zip(fitting, replies, strict=True):
            run.record.sub_calls += 1
            if isinstance(reply, DeskError):
                results[at] = {"error": reply.message}
                continue
            results[at] = {"text": without_reasoning(reply.text)}
            run.last_step.tokens_read += reply.tokens_read
            run.last_step.tokens_written += reply.tokens_written
            run.evidence.outputs.append(Output(prompts[at]))
        return results

    def llm_map(
        self,
        instruction: str,
        items: Sequence[Any],
        labels: Sequence[str] | None = None,
        schema: Mapping[str, Any] | None = None,
        examples: Sequence[Any] | None = None,
    ) -> list[dict[str, Any]]:
        from desk.inference.mapping import map_items

        run = self._run
        mapping = map_items(
            run.model,
            instruction,
            items,
            labels=labels,
            schema=schema,
            examples=examples,
            budget_tokens=run.settings.map_tokens - self._mapped_tokens,
            store=run.workspace.cache / "maps.db",
            identity=run.access.identity,
            progress=run.workspace.progress,
            seed=run.settings.seed,
            deadline=run.deadline,
        )
        run.record.sub_calls += 1
        self._mapped_tokens += mapping.tokens_used
        run.last_step.tokens_read += mapping.tokens_read
        run.last_step.tokens_written += mapping.tokens_written
        return [vars(result) for result in mapping.results]

    def summarize(self, source: str | None = None, focus: str = "") -> str:
        return summarize(self._run, self.llm_map, source, focus)

    def expand(self, id: str) -> str:
        return self._run.workspace.expand(id)

    def _fits(self, prompt: str, limit: int) -> bool:
        if len(prompt) > limit * _MOST_CHARACTERS_A_TOKEN:
            return False
        return self._run.model.count_tokens([Message("user", prompt)]) <= limit
