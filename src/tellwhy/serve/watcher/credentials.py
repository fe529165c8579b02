"""The mailbox's password or OAuth token (RFC 6749). No error here quotes a secret."""

import hashlib
import os
import re
import stat
import urllib.request
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode

import msgspec

from tellwhy.core.drafts import save_file
from tellwhy.core.errors import TellwhyError
from tellwhy.read.saved_text import as_text
from tellwhy.serve.watcher.settings import Watcher

_PATIENCE_SECONDS = 30
_LONGEST_REPLY = 1 << 20
_ERROR_CODE = re.compile(rb'"error"\s*:\s*"([a-z_]{1,40})"')
_RENEWED = "mailbox-renewed-token"


class _Grant(msgspec.Struct):
    access_token: str
    refresh_token: str | None = None


def login_secret(settings: Watcher, folder: Path) -> str:
    """The password, or an access token that is as fresh as can be had."""
    if settings.login == "password":
        return _required(folder, "password")
    if not settings.token_url:
        return _required(folder, "access-token")
    if given := _secret(folder, "refresh-token"):
        return _refresh(settings, folder, given)
    client_secret = _required(folder, "client-secret")
    return _ask(settings, grant_type="client_credentials", client_secret=client_secret).access_token


def _refresh(settings: Watcher, folder: Path, given: str) -> str:
    """A provider may replace the refresh token. Its successor is used until another is given."""
    lineage = hashlib.sha256(given.encode()).hexdigest()
    kept_lineage, _, successor = _read_private(folder / _RENEWED).partition(" ")
    grant = _ask(
        settings,
        grant_type="refresh_token",
        refresh_token=successor if kept_lineage == lineage else given,
        client_secret=_secret(folder, "client-secret"),
    )
    if grant.refresh_token:
        save_file(folder / _RENEWED, f"{lineage} {grant.refresh_token}".encode(), private=True)
    return grant.access_token


def _ask(settings: Watcher, **fields: str) -> _Grant:
    fields |= {"client_id": settings.client_id, "scope": settings.scope}
    form = urlencode({name: value for name, value in fields.items() if value}).encode()
    # A proxy may carry TLS, but must not see what is sent plainly to this machine.
    proxies = None if settings.token_url.lower().startswith("https") else dict[str, str]()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler(proxies))
    try:
        with opener.open(settings.token_url, form, _PATIENCE_SECONDS) as reply:
            return msgspec.json.decode(reply.read(_LONGEST_REPLY), type=_Grant)
    except HTTPError as refusal:
        with refusal:
            code = _ERROR_CODE.search(refusal.read(_LONGEST_REPLY))
        cause = f"it answered {refusal.code}" + (f", {code[1].decode()}" if code else "")
    except OSError as error:
        cause = str(getattr(error, "reason", error))
    except (HTTPException, msgspec.DecodeError):
        cause = "its reply holds none"
    raise TellwhyError(f"Cannot get a token from {settings.token_url}: {cause}.")


def _required(folder: Path, name: str) -> str:
    if secret := _secret(folder, name):
        return secret
    path = folder / f"mailbox-{name}"
    raise TellwhyError(f"The report mailbox needs {_variable(name)}, or the file {path}.")


def _secret(folder: Path, name: str) -> str:
    return os.environ.get(_variable(name), "").strip() or _read_private(folder / f"mailbox-{name}")


def _variable(name: str) -> str:
    return f"TELLWHY_MAILBOX_{name.upper().replace('-', '_')}"


def _read_private(path: Path) -> str:
    try:
        if os.name == "posix" and path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            raise TellwhyError(f"{path} is open to other users. Run: chmod 600 {path}")
        return as_text(path.read_bytes()).strip()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise TellwhyError(f"Cannot read {path}: {error.strerror}.") from None
