import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from desk.agent.reply import read_reply


@pytest.mark.parametrize(
    "reply",
    [
        "```python\nprint(1)\n```",
        "Let me look.\n```repl\nprint(1)\n```\nThat should do.",
        "```\nprint(1)\n```",
        "```python\nprint(1)",
        "1. Run:\n    ```python\n    print(1)\n    ```",
        "```python\nprint(1)```",
        "```python print(1)```",
        "```Python\r\nprint(1)\r\n```",
        "<think>```python\nprint(2)\n```</think>```python\nprint(1)\n```",
        "```python\nprint(1)\n```\nOutput:\n```\n7\n```\nFINAL(7)",
        "```json\n{}\n```\n```python\nprint(1)\n```",
    ],
)
def test_code_is_found_however_it_is_fenced(reply):
    intent = read_reply(reply)
    assert (intent.code, intent.final) == ("print(1)", None)


@pytest.mark.parametrize("code", ['x = "```"\nprint(x)', 's = """\n```\n"""\nprint(s)'])
def test_a_fence_in_a_string_does_not_end_the_code(code):
    assert read_reply(f"```python\n{code}\n```\nDone.").code == code


@pytest.mark.parametrize(
    ("reply", "final"),
    [
        ("FINAL(Acme (UK) Ltd)\nIt is named twice (page 1).", "Acme (UK) Ltd"),
        ('So: FINAL("Wexcombe").', "Wexcombe"),
        ("FINAL(Wexcombe", "Wexcombe"),
        ("FINAL(Wexcombe)\nI used FINAL(x) as asked.", "Wexcombe"),
        ("**Final answer:** Wexcombe", "Wexcombe"),
        ("<think>FINAL(Farragut)</think>FINAL(Wexcombe)", "Wexcombe"),
        ("Perhaps FINAL(Farragut)</think>\nFINAL(Wexcombe)", "Wexcombe"),
        ("<think>FINAL(Farragut) ```python\nprint(1)\n```", None),
        ("NOT FOUND", "NOT FOUND"),
        ("", None),
    ],
)
def test_the_answer_is_read_outside_reasoning(reply, final):
    intent = read_reply(reply)
    assert (intent.code, intent.final) == (None, final)


PIECES = ["```", "python", "\n", "FINAL(", "FINAL_VAR(", ")", "(", "<think>", "</think>", '"', " "]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=30).map("".join))
def test_no_reply_breaks_the_reader(reply):
    intent = read_reply(reply)
    assert not (intent.code and intent.final)
