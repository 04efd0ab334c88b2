"""How a reply is written, alone and in a batch."""

import re
import signal
import time
from dataclasses import replace
from statistics import mean

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from desk import DeskError
from desk.inference.chat import Decoding, Message
from desk.inference.template import Template
from tests.inference.tiny_qwen import CONTROLS, THINKING, real_template

CAPITAL = [Message("user", "What is the capital of France?")]


def asked(*texts):
    return [[Message("system", "Be brief."), Message("user", text)] for text in texts]


def test_a_reply_streams_and_ends_by_itself(smol):
    pieces = []
    [question] = asked("What is the capital of France?")
    reply = smol.reply(question, Decoding(30), pieces.append)
    assert "Paris" in reply.text
    assert ("".join(pieces), reply.cut_short) == (reply.text, False)
    assert reply.tokens_read == smol.count_tokens(question)
    assert -1 < mean(chance for _, chance in reply.chances) < 0
    assert reply.chances[-1][0] == len(reply.text)


def test_a_reply_says_how_far_it_was_from_a_refusal_if_the_catalog_gives_a_level(smol, open_chat):
    form = Decoding(1, opening="It is", refusal=" NOT FOUND")
    assert smol.reply(CAPITAL, form).refusal_margin is None
    levelled = open_chat("smollm2-135m", refusal_level=-3.0)
    reply = levelled.reply(CAPITAL, form)
    written = levelled.reply(CAPITAL, replace(form, refusal=reply.text.removeprefix("It is")))
    assert reply.refusal_margin > 0
    assert written.refusal_margin == pytest.approx(-3 - reply.chances[0][1], abs=0.01)


def test_a_stop_counts_after_the_opening_even_inside_a_token(smol):
    reply = smol.reply(CAPITAL, Decoding(30, opening="Par: The capital is", stop=("Par",)))
    assert (reply.text, reply.cut_short) == ("Par: The capital is Par", False)


def test_a_grammar_holds_against_what_the_model_prefers(smol):
    towns = " | ".join(f'" Zq{number}é"' for number in range(300))
    reply = smol.reply(CAPITAL, Decoding(30, opening="It is", grammar=f"root ::= {towns}"))
    assert re.fullmatch(r"It is Zq\d+é", reply.text)
    assert mean(chance for _, chance in reply.chances) < -2
    with pytest.raises(DeskError, match="grammar"):
        smol.reply(CAPITAL, Decoding(5, grammar="root ::= ("))


def test_reasoning_is_closed_at_its_budget_and_the_model_must_act(qwen):
    decoding = Decoding(9, reasoning_tokens=25, opening="Answer: ", grammar='root ::= "yes" | "no"')
    reply = qwen.reply(CAPITAL, decoding)
    assert reply.text in ("Answer: yes", "Answer: no")
    assert reply.tokens_written == 25 + len(reply.text) - len("Answer: ")
    assert reply.reasoning
    assert not qwen.reply(CAPITAL, Decoding(9)).reasoning


def test_reasoning_leaves_room_to_answer_in_a_tight_window(open_chat):
    reply = open_chat(window=256).reply(CAPITAL, Decoding(4096, reasoning_tokens=2048))
    assert reply.text
    assert reply.cut_short
    assert 240 < reply.tokens_read + reply.tokens_written <= 256


def test_the_seed_decides_a_sampled_reply(open_chat):
    chat = open_chat(temperature=0.8)
    first, same, other = (chat.reply(CAPITAL, Decoding(20, seed)).text for seed in (1, 1, 2))
    assert first == same != other


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from([*CONTROLS, *THINKING, "<", "\ue0000\ue001"]) | st.text(max_size=4))
)
def test_no_text_becomes_a_control_token(qwen, parts):
    vocabulary = qwen.context.weights.vocabulary
    template = Template(real_template(), vocabulary)

    def markers(text):
        messages = [Message(role, text) for role in ("system", "user", "assistant", "user")]
        tokens = template.prompt(messages).tokens
        assert vocabulary.text(tokens).count(text) >= 4
        return [token for token in tokens if vocabulary.is_marker(token)]

    assert markers("".join(parts)) == markers("plain")


def test_a_template_without_a_system_role_still_gets_its_text(qwen):
    source = (
        "{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('no') }}{% endif %}"
        "[{{ m.role }}]{{ m.content }}{% endfor %}[model]"
    )
    vocabulary = qwen.context.weights.vocabulary
    tokens = Template(source, vocabulary).prompt(asked("Why?")[0]).tokens
    assert vocabulary.text(tokens) == "[user]Be brief.\n\nWhy?[model]"


def test_a_prompt_past_the_window_is_refused_by_size(qwen):
    with pytest.raises(DeskError, match="window holds 2,048"):
        qwen.reply(asked("x" * 3000)[0], Decoding(5))


def test_a_deadline_cuts_replies_short(qwen):
    late = Decoding(50, deadline=time.monotonic())
    for reply in (qwen.reply(CAPITAL, late), *qwen.reply_each(asked("a", "b"), late)):
        assert (reply.text, reply.cut_short) == ("", True)


def test_ctrl_c_stops_a_prefill_within_its_first_batch_and_the_model_lives(smol):
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            smol.reply(asked("word " * 980)[0], Decoding(5))
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    assert smol.context.evaluated == 0
    assert "Paris" in smol.reply(CAPITAL, Decoding(12)).text


def test_a_batch_keeps_its_order_and_fails_item_by_item(qwen):
    conversations = asked(*(f"Item {n}" * n for n in range(1, 11)), "x" * 3000, "last")
    *replies, refused, last = qwen.reply_each(conversations, Decoding(4))
    assert refused.code == "prompt_too_long"
    alone = [
        qwen.reply(messages, Decoding(4)) for messages in conversations[:10] + conversations[11:]
    ]
    assert [reply.text for reply in [*replies, last]] == [reply.text for reply in alone]


def test_a_batch_reads_its_prefix_once_and_decodes_eight_at_a_time(qwen, monkeypatch):
    widths, evaluate = [], qwen.context.evaluate
    monkeypatch.setattr(
        qwen.context,
        "evaluate",
        lambda runs, *rest: widths.append(len(runs)) or evaluate(runs, *rest),
    )
    conversations = asked(*("shared " * 50 + letter for letter in "abcdefghijklmnop"))
    replies = list(qwen.reply_each(conversations, Decoding(3)))
    assert widths == [1] + [8] * 6
    assert sum(reply.tokens_evaluated for reply in replies) < 2 * replies[0].tokens_read


def test_replies_that_outgrow_the_window_together_are_still_whole(open_chat):
    replies = open_chat(window=512).reply_each(asked("a", "b", "c"), Decoding(200))
    assert [reply.tokens_written for reply in replies] == [200] * 3


def test_options_are_told_apart_past_a_shared_start(smol):
    conversations = asked("What is the capital of France?", "What is the capital of Italy?")
    options = ["the city of Paris", "the city of Rome"]
    france, italy = smol.weigh_each(conversations, [*options, "bananas"], "It is ")
    assert france.probabilities[0] > 0.8 < italy.probabilities[1]
    assert sum(france.probabilities) == pytest.approx(1)


def test_a_hybrid_weighs_a_batch_as_it_weighs_each(qwen):
    conversations, options = asked(*"abcdef"), ["no", "not", "note", "yes"]
    for messages, weighing in zip(
        conversations, qwen.weigh_each(conversations, options), strict=True
    ):
        [alone] = qwen.weigh_each([messages], options)
        assert weighing.probabilities == pytest.approx(alone.probabilities, rel=0.05)
