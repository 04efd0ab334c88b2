"""Hidden means absent, briefly. tests/bench/hidden.py makes the long run."""

from collections import Counter

import pytest

from tests.gateway.twins import Leak, compare


def test_hidden_records_change_no_byte_of_any_answer():
    tally = sum((compare(seed, 150) for seed in range(6)), Counter())
    assert tally["something"] > tally.total() * 0.4, "most requests should find something"


def test_without_the_injection_the_comparison_fails(monkeypatch):
    monkeypatch.setattr("desk.gateway.caller.policy_filter", lambda conditions: None)
    with pytest.raises(Leak):
        compare(0, 150)
