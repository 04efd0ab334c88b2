"""The one loop: the model answers or writes code, reads what came of it, and goes on."""

from dataclasses import replace

from desk.agent.evidence import Output, UnsupportedError
from desk.agent.plan import Plan
from desk.agent.question import Question
from desk.agent.reply import Intent, is_refusal, read_reply
from desk.agent.results import Computed, Outcome
from desk.agent.run import Run
from desk.agent.tools import rows_of
from desk.agent.transcript import Transcript, fenced
from desk.agent.wording import note
from desk.errors import DeskError
from desk.inference.chat import Decoding, Message, Reply
from wasm_sandbox import Block, Final

# Prose without FINAL may be a plan or a musing, so nearly all its words must be in the text.
_UNMARKED_SHARE = 0.8


class Loop:
    """Each `_on_...` method gives the outcome of the run, or the next thing to tell the model."""

    def __init__(self, run: Run, question: Question, plan: Plan) -> None:
        self._run, self._question, self._plan = run, question, plan
        self._workspace = run.workspace
        history = (
            self._workspace.memory.messages(run.model, plan.preamble) if plan.with_history else []
        )
        opening = [*plan.preamble, *history, Message("user", plan.task)]
        self._task_at = len(opening) - 1
        self._transcript = Transcript(run.model, opening, run.settings.output_tokens)
        self._form = plan.form
        self._chances = plan.chances
        self._idle = 0
        self._blocks: set[tuple[str, str]] = set()
        self._capped: set[int] = set()
        """The sizes of results that were only a part of their matches."""

    def fits(self) -> bool:
        return self._transcript.fits()

    def converse(self) -> Outcome:
        if not self.fits():
            window = self._run.model.card.window
            message = f"The question does not fit the model's window of {window:,} tokens."
            raise DeskError("out_of_budget", message)
        while True:
            form, self._form = self._form, self._plan.form
            most = min(form.most_tokens or 1 << 30, self._transcript.reply_tokens)
            reasoning = 0 if form.opening else min(self._run.settings.reasoning_tokens, most // 2)
            decoding = Decoding(most, 0, reasoning, form.opening, stop=form.stop)
            reply = self._run.say(self._transcript.messages, decoding)
            result = self._on_reply(reply)
            if isinstance(result, Outcome):
                said = Message("assistant", reply.text)
                self._run.exchange = [*self._transcript.messages[self._task_at :], said]
                return result
            self._transcript.add(reply.text or "…", result)

    def conclude(self, code: str) -> Outcome:
        """Ends the run on a block that the engine wrote."""
        result = self._on_code(code)
        error = (self._run.last_step.error or "").strip().rpartition("\n")[2]
        return result if isinstance(result, Outcome) else Outcome("failed", reason=error)

    def _on_reply(self, reply: Reply) -> Outcome | str:
        intent = read_reply(reply.text)
        if intent.final in self._workspace.provenance.assigned():
            intent = Intent(code=f"FINAL({intent.final})")
        if intent.code and self._plan.runs_code:
            return self._on_code(intent.code)
        if intent.final:
            return self._on_answer(intent.final)
        if intent.prose and not reply.cut_short:
            try:
                return self._checked(intent.prose, share=_UNMARKED_SHARE)
            except UnsupportedError:
                pass
        nudge = "cut_short" if reply.cut_short else "act" if self._plan.runs_code else "answer"
        return self._on_idle(note(nudge), reply.cut_short)

    def _on_idle(self, nudge: str, out_of_tokens: bool = False) -> Outcome | str:
        self._idle += 1
        if self._idle < self._plan.patience:
            return nudge
        if out_of_tokens:
            return Outcome("out_of_budget", reason="The model's replies ran past `output_tokens`.")
        return Outcome("not_found", reason="The model stopped making progress.")

    def _on_code(self, code: str) -> Outcome | str:
        block = self._run.execute(code)
        flow = self._workspace.provenance.follow(code)
        computed = self._what_was_computed(code, block)
        if block.final:
            return self._on_value(block.final, Output(block.final.text, flow.final, computed))
        if self._plan.takes_last_value and (value := _last_value(block)):
            return self._on_value(value, Output(value.text, flow.shown, computed))

        shown = self._transcript.cut(block.output, self._run.settings.printed_characters + 200)
        self._run.evidence.outputs.append(Output(shown, flow.shown, computed))
        parts = [note("output", output=fenced(shown.rstrip())) if shown.strip() else ""]
        if len(shown) < len(block.output):
            parts.append(note("output_cut", characters=len(block.output) - len(shown) + block.cut))
        if block.error:
            parts.append(note("error", error=fenced(block.error[-800:].rstrip())))
        feedback = "\n".join(filter(None, parts)) or note("no_output")
        if (code, feedback) in self._blocks:
            return self._on_idle(note("repeated"))
        self._blocks.add((code, feedback))
        self._idle = 0
        if self._plan.after_output and shown.strip():
            self._form = self._plan.after_output
            return note("task", excerpts=feedback, question=self._question.in_full)
        return feedback

    def _what_was_computed(self, code: str, block: Block) -> Computed | None:
        """The code so far and the sources that it read, if it read any."""
        workspace = self._workspace
        if not block.error or block.sources:
            workspace.code.append(code)
        workspace.sources.update(block.sources)
        for call in self._run.last_step.calls:
            workspace.sources |= self._run.sources_of(call)
            if call.error or call.name not in ("qql", "grep", "search"):
                continue
            rows = rows_of(call.name, call.result)
            if call.name == "search" or call.result.get("truncated") or call.result.get("more"):
                self._capped.add(len(rows))
            if call.name != "search" and not (rows and self._run.sources_of(call)):
                # A count, or a search that found nothing, speaks for the whole library.
                workspace.sources.update(source.source for source in self._run.access.sources())
        if not workspace.sources:
            return None
        return Computed("\n".join(workspace.code), sorted(workspace.sources))

    def _on_value(self, final: Final, value: Output) -> Outcome | str:
        if misfit := not is_refusal(final.text) and self._question.misfit(final.value):
            self._run.record.first_answer = self._run.record.first_answer or final.text
            return self._send_back(final.text, misfit)
        return self._on_answer(final.text, value)

    def _on_answer(self, answer: str, value: Output | None = None) -> Outcome | str:
        record = self._run.record
        if is_refusal(answer):
            has_chosen = self._blocks and not self._plan.after_output
            if not has_chosen and (more := next(self._plan.further, None)):
                return more
            record.first_answer = record.first_answer or "NOT FOUND"
            return Outcome("not_found", reason="The model found no answer in what it read.")
        record.first_answer = record.first_answer or answer
        try:
            return self._checked(answer, value)
        except UnsupportedError as error:
            return self._send_back(answer, str(error))

    def _checked(self, answer: str, value: Output | None = None, share: float = 0.4) -> Outcome:
        evidence, question = self._run.evidence, self._question.in_full
        with self._run.step("check", final=answer) as step:
            try:
                if self._question.counts and answer.strip() in map(str, self._capped - {0}):
                    raise UnsupportedError("it counts a capped result, which is only a part")
                if value:
                    outcome = evidence.check_value(question, value, self._run.find)
                else:
                    outcome = evidence.check(question, answer, self._run.find, share)
            except UnsupportedError as error:
                step.error = str(error)
                raise
        self._run.record.first_answer = self._run.record.first_answer or answer
        return replace(outcome, answer=answer.strip())

    def _send_back(self, answer: str, fault: str) -> Outcome | str:
        self._chances -= 1
        if self._chances:
            retry = "compute_again" if self._plan.takes_last_value else "unsupported"
            return note(retry, answer=answer[:200], fault=fault)
        return Outcome("not_found", reason=f"The model's answer was set aside: {fault}.")


def _last_value(block: Block) -> Final | None:
    if block.error:
        return None
    printed = block.output.strip()
    is_one_line = printed and "\n" not in printed and not block.cut
    return block.value or (Final(printed, printed) if is_one_line else None)
