"""The manual's Python runs, and it names every setting."""

import re
import shutil
from dataclasses import fields

import pytest

from desk import DeskError
from desk.settings import Settings
from tests.support import ROOT


def test_the_python_examples_run_on_the_real_model(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    assert examples
    for example in examples:
        exec(example, {})
    assert capsys.readouterr().out


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    assert [field.name for field in fields(Settings) if f"`{field.name}`" not in page] == []


def test_every_link_between_pages_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([\w./-]+\.md)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_a_flag_wins_over_the_environment_which_wins_over_the_file(tmp_path, monkeypatch):
    (file := tmp_path / "desk.toml").write_text("turns = 1\nseed = 1\nsub_calls = 1")
    monkeypatch.setenv("DESK_TURNS", "2")
    monkeypatch.setenv("DESK_SEED", "2")
    settings = Settings.load(file, turns=3, seed=None)
    assert (settings.turns, settings.seed, settings.sub_calls) == (3, 2, 1)
    with pytest.raises(DeskError, match="turns must be a whole number"):
        Settings.load(file, turns="many")
