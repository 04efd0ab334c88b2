import re

import pytest

from desk.gateway.inject import spelled
from desk.gateway.policy_file import parse_policy
from tests.gateway.rig import Rig, error_of

RULE = "rules:\n  - match: {}\n    allow: [COUNT]\n"
FILTER = RULE + "    inject:\n      filters:\n        - "


def test_the_published_example_loads_as_written(shared_data):
    article = min((shared_data.parent / "background").glob("*.txt"), default=None)
    if article is None:
        pytest.skip("needs the background articles beside the data folder")
    example = re.search(r"^rules:\n(?: .*\n)+", article.read_text(), re.MULTILINE)[0]
    claims = {
        "role": "autonomous_agent_retriever",
        "organization_uuid": "a",
        "permission_tier": "t",
    }
    grant = parse_policy(example).grant(claims)
    assert grant.operations == ("QUERY", "SCROLL", "SELECT", "EXPLAIN")
    assert [*map(spelled, grant.conditions)] == [
        "tenant_id = 'a'",
        "classification_level NOT IN ('t')",
    ]
    assert (grant.max_limit, grant.covers("telemetry_logs"), grant.covers("core")) == (
        25,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        ("", 1, "empty"),
        ("rules: [", 1, "not valid YAML"),
        ("rule: []", 1, "unknown key 'rule'"),
        (RULE + "    injct: {}", 4, "unknown key 'injct'"),
        (RULE + "    allow: [DROP]", 4, "repeated"),
        (RULE + "    inject:", 4, "pairs"),
        (RULE + "    limits: {max_limit: 0}", 4, "whole number"),
        (RULE + "    limits: {max_limit: 2.5}", 4, "whole number"),
        (RULE + "\x00", 4, "special characters"),
        (RULE + "---\n" + RULE, 4, "not valid YAML"),
        (RULE.replace("COUNT", "CONT"), 3, "unknown operation"),
        (RULE.replace("{}", "{claim: {a: b}}"), 2, "unknown key 'claim'"),
        ("rules:\n  - allow: [COUNT]", 2, "'match' is missing"),
        (FILTER + "{field: a}", 6, "either"),
        (FILTER + "{field: a, value: b, from_claim: c}", 6, "either"),
        (FILTER + "{field: a, value: b, op: like}", 6, "op must be"),
        (FILTER + "{field: a, value: [b, c]}", 6, "one value"),
        (FILTER + "{field: a, value: [], op: not_in}", 6, "empty"),
        (FILTER + "{field: a, value: null}", 6, "one value"),
        (FILTER + "field: a\n          value: b\n          op: !=", 8, "in quotes"),
        ("rules:\n" + "- " * 2000, 1, "nested"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_malformed_policy_names_its_line(text, line, problem):
    error = error_of(parse_policy, text)
    assert (error.code, f"line {line}:" in error.message) == ("bad_policy", True)
    assert problem in error.message


def test_values_keep_their_spelling():
    policy = parse_policy(FILTER + "{field: a, value: [NO, 007, 1.10], op: in}")
    assert policy.grant({}).conditions[0].values == ("007", "1.10", "NO")


def test_the_first_matching_rule_wins():
    policy = parse_policy(
        "rules: [{match: {claims: {role: a, admin: true}}, allow: [DROP]},"
        " {match: {claims: {role: a}}, allow: [COUNT]}]"
    )
    assert policy.grant({"role": ["b", "a"], "admin": True}).operations == ("DROP",)
    assert policy.grant({"role": "a", "admin": False}).operations == ("COUNT",)
    assert error_of(policy.grant, {"role": "ab"}).code == "no_matching_rule"


@pytest.mark.parametrize("op", ["=", "!=", "in", "not_in"])
@pytest.mark.parametrize("claim", [None, "", " ", 7, True, [], ["a", ""], [["a"]], {"a": "b"}])
def test_a_missing_empty_or_mistyped_claim_is_a_refusal(op, claim):
    policy = parse_policy(FILTER + f"{{field: a, from_claim: c, op: '{op}'}}")
    assert error_of(policy.grant, {} if claim is None else {"c": claim}).code == "bad_claim"


def test_a_list_is_refused_where_one_value_is_compared():
    policy = parse_policy(FILTER + "{field: a, from_claim: c}")
    assert error_of(policy.grant, {"c": ["x", "y"]}).code == "bad_claim"


def test_a_home_stays_closed_once_it_has_had_a_policy(tmp_path):
    with Rig(tmp_path) as rig:
        token = rig.gateway.issue_token({})
        assert rig.gateway.open().identity == "owner"
        assert error_of(rig.gateway.open, token).code == "no_policy"
        rig.home.policies.write_text(RULE)
        assert error_of(rig.gateway.open).code == "token_required"
        assert rig.gateway.open(token).policy_text == RULE
        rig.home.policies.unlink()
    with Rig(tmp_path) as rig:
        assert (
            error_of(rig.gateway.open).code == error_of(rig.gateway.open, token).code == "no_policy"
        )
        assert rig.owner().claims is None


def test_a_malformed_or_unreadable_policy_refuses_everyone(tmp_path):
    with Rig(tmp_path, RULE + "oops: 1") as rig:
        assert error_of(rig.owner).code == error_of(rig.access).code == "bad_policy"
        rig.home.policies.unlink()
        rig.home.policies.symlink_to(tmp_path / "gone.yaml")
        assert error_of(rig.gateway.open).code == "bad_policy"


def test_a_policy_saved_on_windows_is_the_same(tmp_path):
    with Rig(tmp_path) as rig:
        rig.home.policies.write_bytes(RULE.replace("\n", "\r\n").encode("utf-8-sig"))
        assert rig.access().may("COUNT")
