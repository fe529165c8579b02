"""Sessions are cookies signed with the token, so every server that shares it accepts them."""

import hmac
import secrets
import time
from dataclasses import dataclass

from tellwhy.core.times import HOUR

COOKIE = "tellwhy_session"
LIFETIME_SECONDS = 12 * HOUR


@dataclass(frozen=True)
class Session:
    """One sign-in."""

    id: str
    name: str
    """What the person calls themselves, for the audit log."""
    csrf: str
    """What each form must send back. Another site can neither read nor compute it."""


def new_cookie(token: str, name: str) -> str:
    """The cookie of a session that starts now."""
    expiry = int(time.time()) + LIFETIME_SECONDS
    content = f"{secrets.token_hex(16)}.{expiry}.{name.encode().hex()}"
    return f"{content}.{_signature(token, 'session', content)}"


def read_cookie(token: str, cookie: str) -> Session | None:
    """The session, unless the cookie is forged or has expired."""
    content, _, signature = cookie.rpartition(".")
    if not is_same(signature, _signature(token, "session", content)):
        return None
    id, expiry, name = content.split(".")
    if int(expiry) < time.time():
        return None
    return Session(id, bytes.fromhex(name).decode(), _signature(token, "csrf", id))


def is_same(given: str, secret: str) -> bool:
    """Compare in constant time."""
    return hmac.compare_digest(given.encode(), secret.encode())


def _signature(token: str, purpose: str, content: str) -> str:
    return hmac.digest(token.encode(), f"{purpose}:{content}".encode(), "sha256").hex()
