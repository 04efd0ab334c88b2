"""What is evaluated, and what never is twice."""

import llama_cpp
import pytest

from desk.inference.chat import Decoding, Message

SYSTEM = Message("system", "Answer from the excerpts, and say when they do not tell.", fixed=True)
CODER = Message("system", "Write Python that computes the answer.", fixed=True)
SHORT = Decoding(6)
BOTH_KINDS = pytest.mark.parametrize("name", ["qwen", "smollm2-135m"])


def user(text):
    return Message("user", text)


def converse(chat, turns, decoding=SHORT, between=lambda: None):
    messages, replies = [SYSTEM], []
    for turn in range(turns):
        messages.append(user(f"Output of step {turn}: " + "some rows " * 3))
        replies.append(chat.reply(messages, decoding))
        messages.append(Message("assistant", replies[-1].text))
        between()
    return replies


def test_four_turns_of_a_hybrid_evaluate_each_token_once(qwen):
    assert not qwen.context.weights.can_rewind
    replies = converse(qwen, 4, Decoding(6, reasoning_tokens=20, opening="Code:"))
    assert all(reply.reasoning for reply in replies)
    # The last token that was written has not been evaluated yet.
    closing = len("\n") + 2
    assert qwen.context.evaluated == replies[-1].tokens_read + 20 + closing + 6 - 1


def test_the_stock_chat_call_evaluates_a_hybrids_transcript_again_and_again(qwen, qwen_file):
    stock, evaluated = llama_cpp.Llama(str(qwen_file), n_ctx=2048, n_threads=1, verbose=False), []
    evaluate = stock.eval
    stock.eval = lambda tokens: (evaluated.extend(tokens), evaluate(tokens))
    stock.set_seed(0)
    messages = [{"role": "system", "content": SYSTEM.content}]
    for turn in range(4):
        messages.append({"role": "user", "content": f"Output of step {turn}: " + "some rows " * 3})
        messages.append(
            stock.create_chat_completion(messages, max_tokens=6)["choices"][0]["message"]
        )
    converse(qwen, 4)
    assert len(evaluated) > 2 * qwen.context.evaluated


@BOTH_KINDS
def test_side_calls_leave_the_transcript_whole(open_chat, name):
    chat = open_chat(name)
    questions = [[user("Name a colour.")], [user("Name a town.")]]
    interrupted = converse(chat, 2, between=lambda: list(chat.reply_each(questions, Decoding(2))))
    assert interrupted[1] == converse(open_chat(name), 2)[1]
    assert (
        interrupted[1].tokens_evaluated
        < interrupted[1].tokens_read - interrupted[0].tokens_read + 2
    )


@BOTH_KINDS
def test_the_answer_is_the_same_cold_warm_and_from_disk(open_chat, name):
    question, decoding = [SYSTEM, user("Who wrote the report?")], Decoding(6, seed=7)
    chat = open_chat(name, temperature=0.8)
    cold = chat.reply(question, decoding)
    chat.begin("owner")
    again = chat.reply(question, decoding)
    chat.reply([CODER, user("How many?")], Decoding(1))
    chat.begin("owner")
    warm = chat.reply(question, decoding)
    from_disk = open_chat(name, temperature=0.8).reply(question, decoding)
    assert again == warm == from_disk
    assert (warm.text, warm.chances) == (cold.text, cold.chances)
    assert cold.tokens_evaluated == cold.tokens_read > warm.tokens_evaluated + 10


def test_a_follow_up_in_the_next_run_keeps_the_cache(qwen):
    messages = [SYSTEM, user("a private question " * 10)]
    messages += [Message("assistant", qwen.reply(messages, SHORT).text), user("And?")]
    qwen.begin("owner")
    assert qwen.reply(messages, SHORT).tokens_evaluated < 40


def test_only_the_preamble_passes_to_another_identity_or_to_disk(open_chat, tmp_path):
    chat = open_chat()
    messages = [SYSTEM, user("a private question " * 10)]
    messages += [Message("assistant", chat.reply(messages, SHORT).text), user("And?")]
    list(chat.reply_each([[user("a private side call")]], SHORT))
    chat.begin("somebody else")
    assert chat.reply(messages, SHORT) == open_chat().reply(messages, SHORT)
    assert len(list((tmp_path / "preambles").iterdir())) == 1


def test_a_transformer_evaluates_only_a_different_ending(smol):
    excerpts = "The pump in hall four failed on Monday, and was mended on Friday. " * 3
    smol.reply([SYSTEM, user(excerpts + "When did it fail?")], Decoding(2))
    before = smol.context.evaluated
    list(smol.weigh_each([[SYSTEM, user(excerpts + "Is that clear?")]], ["Yes", "No"]))
    smol.reply([SYSTEM, user(excerpts + "When was it mended?")], Decoding(1))
    assert smol.context.evaluated - before < 25


def test_a_damaged_preamble_is_evaluated_again(open_chat, tmp_path):
    cold = open_chat().reply([SYSTEM, user("Why?")], SHORT)
    [file] = (tmp_path / "preambles").iterdir()
    file.write_bytes(file.read_bytes()[:-64] + bytes(64))
    assert open_chat().reply([SYSTEM, user("Why?")], SHORT) == cold


def test_a_folder_that_cannot_be_written_costs_only_time(open_chat, tmp_path):
    (tmp_path / "preambles").touch()
    assert open_chat().reply([SYSTEM, user("Why?")], SHORT).tokens_written == 6


def test_a_cache_that_grows_keeps_what_it_holds(open_chat, monkeypatch):
    roomy = converse(open_chat(), 8)
    monkeypatch.setattr("desk.inference.native._FIRST_CAPACITY", 256)
    chat = open_chat()
    sides = [[user(letter * 300)] for letter in "abc"]
    assert converse(chat, 8)[1:] == roomy[1:]
    assert [reply.tokens_written for reply in chat.reply_each(sides, SHORT)] == [6] * 3
