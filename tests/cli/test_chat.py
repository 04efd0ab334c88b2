import sys

from desk.agent.chat import Chat
from desk.cli import ask, cli


def test_ctrl_c_on_a_terminal_ends_the_question_and_not_the_chat(monkeypatch, capsys):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Chat, "ask", interrupted)
    monkeypatch.setattr(ask, "_typed_lines", lambda: ["Who?", "Why?"])
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    cli(["chat"], standalone_mode=False)
    assert capsys.readouterr().err.count("desk: Interrupted.") == 2
