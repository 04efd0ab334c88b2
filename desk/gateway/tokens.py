"""Signs and verifies JWTs. The algorithm comes from the settings, never from the token."""

import json
import os
import secrets
import tempfile
import time
from pathlib import Path
from typing import Any

import jwt

from desk.errors import DeskError
from desk.gateway.policy import Claims, Refusal
from desk.home import Home
from desk.settings import Settings

MAX_TOKEN_CHARACTERS = 16_384
_KEY_BYTES = 32
_SET_BY_DESK = ("exp", "iat", "nbf")
# The library's own messages can quote parts of the token, which must not reach the audit log.
_PROBLEMS: dict[type[Exception], str] = {
    jwt.InvalidSignatureError: "its signature does not match this home's key",
    jwt.InvalidAlgorithmError: "it is not signed with the algorithm that this home accepts",
    jwt.ImmatureSignatureError: "it is not valid yet",
    jwt.InvalidIssuerError: "its issuer is not the one that this home accepts",
    jwt.InvalidAudienceError: "its audience is not the one that this home accepts",
}


def issue(home: Home, settings: Settings, claims: Claims, seconds: int) -> str:
    """A token for `claims` that expires in `seconds`, signed with the home's key."""
    if settings.token_algorithm != "HS256" or settings.token_public_key:
        raise DeskError(
            "external_issuer",
            "This home checks tokens with a public key, so it cannot sign them. "
            "Get one from the holder of the private key.",
        )
    if reserved := [name for name in _SET_BY_DESK if name in claims]:
        raise DeskError("bad_claim", f"desk sets {reserved[0]!r} itself. Give a lifetime instead.")
    if not all(isinstance(claims.get(name, ""), str) for name in ("sub", "iss", "jti")):
        raise DeskError("bad_claim", "The claims 'sub', 'iss' and 'jti' each take one text.")
    now = int(time.time())
    configured = {"iss": settings.token_issuer, "aud": settings.token_audience}
    payload: dict[str, Any] = {name: value for name, value in configured.items() if value}
    payload |= {**claims, "iat": now, "exp": now + seconds}
    try:
        return jwt.encode(payload, _secret(home), algorithm="HS256")
    except TypeError as error:
        raise DeskError("bad_claim", f"Claims must be JSON values: {error}.") from error


def verify(home: Home, settings: Settings, token: str) -> dict[str, Any]:
    """The claims of a token that is signed, meant for this home and has an expiry.

    The caller checks that expiry, at each request.
    """
    key = _verifying_key(home, settings)
    if not (isinstance(token, str) and token.isascii() and len(token) <= MAX_TOKEN_CHARACTERS):
        raise _invalid(f"it is not a JWT of at most {MAX_TOKEN_CHARACTERS:,} characters")
    try:
        claims: dict[str, Any] = jwt.decode(
            token.strip(),
            key,
            algorithms=[settings.token_algorithm],
            issuer=settings.token_issuer or None,
            audience=settings.token_audience or None,
            options={"require": ["exp"], "verify_exp": False},
        )
        json.dumps(claims, ensure_ascii=False, allow_nan=False).encode()
    except jwt.MissingRequiredClaimError as error:
        raise _invalid(f"it has no {error.claim!r} claim") from None
    except (jwt.InvalidKeyError, TypeError):
        raise _bad_key(f"token_public_key is not a {settings.token_algorithm} public key") from None
    except (jwt.PyJWTError, ValueError, RecursionError, OverflowError) as error:
        raise _invalid(_PROBLEMS.get(type(error), "it is not a well-formed JWT")) from None
    if type(claims["exp"]) not in (int, float):
        raise _invalid("its expiry is not a number")
    return claims


def _verifying_key(home: Home, settings: Settings) -> bytes:
    if (settings.token_algorithm == "HS256") == bool(settings.token_public_key):
        raise _bad_key("token_public_key goes with a token_algorithm of RS256, ES256 or EdDSA")
    if not settings.token_public_key:
        return _secret(home)
    path = home.path / Path(settings.token_public_key).expanduser()
    try:
        key = path.read_bytes()
    except OSError as error:
        raise _bad_key(f"token_public_key cannot be read ({error.strerror})") from error
    if b"PRIVATE KEY" in key:
        raise _bad_key("token_public_key names a private key, where its public half is needed")
    return key


def _secret(home: Home) -> bytes:
    if not home.key.exists():
        _make_secret(home.key)
    secret = home.key.read_bytes().strip()
    if len(secret) < _KEY_BYTES:
        raise Refusal(
            "bad_key", f"{home.key.name} is too short to be safe. Delete it to get a new key."
        )
    return secret


def _make_secret(path: Path) -> None:
    """Of several processes that start together, one wins, and none reads half a key."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:  # made with mode 0600
        draft.write(secrets.token_hex(_KEY_BYTES))
        draft.flush()
        os.fsync(draft.fileno())
        try:
            path.hardlink_to(draft.name)
        except FileExistsError:
            return


def _invalid(problem: str) -> Refusal:
    return Refusal("bad_token", f"The token is refused: {problem}. Get a new one.")


def _bad_key(problem: str) -> Refusal:
    return Refusal("bad_key", f"No token can be checked: {problem}. Correct desk.toml.")
