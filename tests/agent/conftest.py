"""A small library, and a way to ask it with scripted replies."""

import pytest

from desk import Desk
from desk.testing import ScriptedModel

VOYAGE = """The frigate left Brooklyn on the 3rd of July, 1867. Commander Wexcombe was a good
seaman, worthy of the frigate he commanded. A sum of seven thousand dollars was set apart for
whoever should first sight the monster.

The harbour pilot was hired from Acme (UK) Ltd for the day. The voyage ended early because the
boiler cracked in a storm, and the spare plates had been left ashore.
"""


@pytest.fixture
def files(tmp_path):
    folder = tmp_path / "files"
    folder.mkdir()
    (folder / "voyage.txt").write_text(VOYAGE)
    rows = [f"{number},{'Oslo' if number % 4 else 'Lima'},{number * 2}" for number in range(1, 201)]
    (folder / "orders.csv").write_text("\n".join(["order,city,price", *rows]))
    return folder


@pytest.fixture
def home(tmp_path, files):
    with Desk(tmp_path / "home") as desk:
        desk.add([files], embed=False)
    return tmp_path / "home"


@pytest.fixture
def ask(home):
    """Gives the answer, with the model's prompts left in `ask.prompts`."""

    def run(
        *replies, question="Who commanded the frigate?", window=40_960, guided=False, **settings
    ):
        model = ScriptedModel(replies, window=window, guided=guided)
        with Desk(home, model=model, **settings) as desk:
            answer = desk.ask(question)
        run.prompts = model.prompts
        run.told = model.prompts[-1][-1].content if model.prompts else ""
        return answer

    return run
