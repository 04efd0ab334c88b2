import time

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from tests.gateway.rig import Rig, error_of

ANYONE = "rules: [{match: {}, allow: [SHOW]}]"
PRIVATE_KEYS = {
    "RS256": lambda: rsa.generate_private_key(65537, 2048),
    "ES256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "EdDSA": ed25519.Ed25519PrivateKey.generate,
}


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path, ANYONE) as rig:
        yield rig


def test_the_key_is_made_once_for_its_owner_alone(rig):
    token = rig.gateway.issue_token({"sub": "ana", "teams": ["a", "b"]})
    rig.gateway.issue_token({})
    assert rig.home.key.stat().st_mode & 0o777 == 0o600
    assert rig.gateway.open(token).claims["teams"] == ["a", "b"]


@pytest.mark.filterwarnings("ignore:The HMAC key")
def test_only_a_signed_token_with_an_expiry_ahead_is_accepted(rig):
    good = rig.gateway.issue_token({})
    key, soon = rig.home.key.read_text(), {"exp": time.time() + 60}
    refused = [
        "",
        "é\udcff",
        "a.b.c",
        good * 200,
        good[:-6],
        jwt.encode(soon, "another key" * 4),
        jwt.encode(soon, None, "none"),
        jwt.encode(soon, key, "HS512"),
        jwt.encode({}, key),
        jwt.encode({"exp": "never"}, key),
        jwt.encode({"exp": float("nan")}, key),
        jwt.encode({"exp": 1}, key),
        jwt.encode(soon | {"nbf": time.time() + 50}, key),
        jwt.encode(soon | {"aud": "another service"}, key),
    ]
    assert {error_of(rig.gateway.open, token).code for token in refused} == {"bad_token"}
    assert len(list(rig.gateway.audit(status="denied"))) == len(refused)
    assert rig.gateway.open(jwt.encode(soon, key)).may("SHOW")


def test_a_token_expires_within_a_run_but_its_claims_can_be_replayed(rig, monkeypatch):
    access = rig.access(sub="ana")
    monkeypatch.setattr(time, "time", lambda: access.claims["exp"])
    assert "expired" in error_of(access.query, "SHOW COLLECTIONS").message
    assert "expired" in error_of(access.sources).message
    assert rig.gateway.reopen(access.claims).query("SHOW COLLECTIONS").rows == []


def test_identity_outlasts_a_token(rig):
    later = rig.gateway.open(rig.gateway.issue_token({"sub": "ana"}, seconds=99))
    assert rig.access(sub="ana").identity == later.identity != rig.access(sub="bo").identity


def test_an_emptied_key_signs_and_accepts_nothing(rig):
    rig.home.key.write_text("\n")
    assert error_of(rig.gateway.issue_token, {}).code == "bad_key"
    assert error_of(rig.gateway.open, "a.b.c").code == "bad_key"


@pytest.mark.parametrize("algorithm", PRIVATE_KEYS)
def test_a_public_key_with_issuer_and_audience(tmp_path, algorithm):
    private = PRIVATE_KEYS[algorithm]()
    pem = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    (tmp_path / "provider.pem").write_bytes(private.public_key().public_bytes(*pem))
    with Rig(tmp_path, ANYONE) as rig:
        own_token = rig.gateway.issue_token({"iss": "us", "aud": "desk"})
    settings = {"token_public_key": "provider.pem", "token_issuer": "us", "token_audience": "desk"}
    with Rig(tmp_path, token_algorithm=algorithm, **settings) as rig:
        claims = {"exp": time.time() + 60, "iss": "us", "aud": "desk"}
        assert rig.gateway.open(jwt.encode(claims, private, algorithm)).may("SHOW")
        for wrong in ({"iss": "them"}, {"aud": "other"}, {"aud": None}):
            token = jwt.encode(claims | wrong, private, algorithm)
            assert error_of(rig.gateway.open, token).code == "bad_token"
        assert error_of(rig.gateway.open, own_token).code == "bad_token"
        assert error_of(rig.gateway.issue_token, {}).code == "external_issuer"


@pytest.mark.parametrize(
    "settings",
    [
        {"token_algorithm": "RS256"},
        {"token_public_key": "policies.yaml"},
        {"token_algorithm": "RS256", "token_public_key": "absent.pem"},
    ],
)
def test_settings_that_cannot_check_a_token_refuse_it(tmp_path, settings):
    with Rig(tmp_path, ANYONE, **settings) as rig:
        assert error_of(rig.gateway.open, "a.b.c").code == "bad_key"
