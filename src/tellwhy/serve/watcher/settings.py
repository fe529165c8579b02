"""The table `[watcher]` of the site's settings."""

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec

from tellwhy.respond.settings import Port, Table, is_loopback

PLAIN_ADDRESS = re.compile(r"[\w#$&'*+/=^`{}~-]++(?:\.[\w#$&'*+/=^`{}~-]++)*+@[\w.-]++", re.ASCII)
"""An address that needs no quoting or encoding, and names no route as `%` and `!` do."""


class Watcher(Table, frozen=True):
    """The report mailbox. It holds no secret: `credentials` finds those."""

    host: str = ""
    port: Port | None = None
    tls: Literal["implicit", "starttls", "none"] = "implicit"
    address: str = ""
    """Where people send reports, and the From of the answers."""
    user: str = ""
    """The name to log in with, if that is not the address."""
    login: Literal["password", "oauth"] = "password"
    token_url: str = ""
    client_id: str = ""
    scope: str = ""
    folder: str = "INBOX"
    handled_folder: str = "Handled"
    poll_seconds: Annotated[float, msgspec.Meta(gt=0, le=1200)] = 30
    answers_per_day: Annotated[int, msgspec.Meta(ge=0)] = 30
    """For each reporter."""

    def __post_init__(self) -> None:
        if msgspec.structs.astuple(self) == self.__struct_defaults__:
            return
        if not self.host or not PLAIN_ADDRESS.fullmatch(self.address):
            raise ValueError("it needs the IMAP server's host, and the mailbox's bare address")
        if self.tls == "none" and not is_loopback(self.host):
            raise ValueError('tls = "none" is only for a server on this machine, such as 127.0.0.1')
        if self.folder.casefold() == self.handled_folder.casefold():
            raise ValueError("handled_folder must differ from folder")
        if self.token_url:
            self._check_token_url()

    def _check_token_url(self) -> None:
        if self.login != "oauth" or not self.client_id:
            raise ValueError('token_url needs login = "oauth" and a client_id')
        url = urlsplit(self.token_url)
        is_local = url.scheme == "http" and is_loopback(url.hostname or "")
        if url.scheme != "https" and not is_local:
            raise ValueError("token_url must start with https://")
