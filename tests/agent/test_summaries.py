"""Summaries of more than fits the window."""

from desk import Desk
from desk.testing import ScriptedModel

BOOK = "\n\n".join(f"On day {day} the crew mended sails and sang. " * 8 for day in range(1, 80))


def test_every_part_of_a_summary_leads_back_to_its_text(tmp_path):
    (tmp_path / "book.txt").write_text(BOOK)
    model = ScriptedModel(["The crew mended sails. Captain Ahab led them."], window=4096)
    with Desk(tmp_path / "home", model=model) as desk, desk.chat() as chat:
        desk.add([tmp_path / "book.txt"], embed=False)
        answer = chat.ask("Summarize this book")
        assert answer.answer.startswith("The crew mended sails.")
        assert "Ahab" not in answer.answer
        assert "[s1-s5] The crew mended sails. (from book.txt, lines 1-" in answer.answer
        assert chat.expand("s6-s8").count("(from book.txt") == 3
        leaves = [chat.expand(f"s{n}") for n in range(1, 9)]
    assert "".join(leaves).split() == BOOK.split()
    assert max(map(model.count_tokens, model.prompts)) < 4096
