"""The tables `[policy]`, `[notify]` and `[relay]` of the site's settings."""

import ipaddress
from typing import Annotated, Literal

import msgspec

from tellwhy.core.result import Category, Result
from tellwhy.report.tally import outcome

Action = Literal["headers", "tag", "disarm", "quarantine", "reject"]
Actions = tuple[Action, ...]
Port = Annotated[int, msgspec.Meta(ge=0, le=65535)]
MailAddress = Annotated[str, msgspec.Meta(pattern=r"\A[^\s<>,]+\Z")]


def is_loopback(host: str) -> bool:
    """Whether what is sent to a host stays on this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Table(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """A table in which a misspelt key is an error."""


class CategoryPolicy(Table, frozen=True):
    """What differs for one category, such as spam."""

    suspicious: Actions | None = None
    malicious: Actions | None = None


class Policy(Table, frozen=True):
    """What is done for each outcome. Headers are always added."""

    suspicious: Actions = ()
    malicious: Actions = ()
    unscanned: Actions = ()
    incomplete: Actions = ()
    phishing: CategoryPolicy = CategoryPolicy()
    fraud: CategoryPolicy = CategoryPolicy()
    malware: CategoryPolicy = CategoryPolicy()
    spam: CategoryPolicy = CategoryPolicy()
    subject_tag: str = "[{verdict}]"

    def actions(self, result: Result) -> tuple[Action, ...]:
        """What is done to a message. One that is not delivered needs no other change."""
        name = outcome(result)
        special = getattr(self, result.category or "", None)
        chosen = getattr(special, name, None)
        if chosen is None:
            chosen = getattr(self, name, ())
        if "quarantine" in chosen:
            return ("quarantine",)
        if "reject" in chosen:
            return ("reject",)
        return tuple(action for action in chosen if action != "headers")


class Notify(Table, frozen=True):
    """Who is told of a new campaign."""

    mail: tuple[MailAddress, ...] = ()
    webhook: Annotated[str, msgspec.Meta(pattern=r"\Ahttps?://\S+\Z")] | None = None
    syslog: Annotated[str, msgspec.Meta(pattern=r"\A(?:/.+|[^/]+:\d{1,5})\Z")] | None = None
    """The path of a socket, or HOST:PORT for UDP."""
    verdicts: tuple[Literal["suspicious", "malicious"], ...] = ("malicious",)
    categories: tuple[Category, ...] | None = None

    def concerns(self, result: Result) -> bool:
        """Whether such a result is worth telling of."""
        wanted = self.categories is None or result.category in self.categories
        return wanted and result.verdict in self.verdicts


class Relay(Table, frozen=True):
    """The SMTP server through which notices and released mail are sent."""

    host: str = "127.0.0.1"
    port: Port = 25
    tls: Literal["none", "starttls", "implicit"] = "none"
    user: str = ""
    password: str = ""
    sender: MailAddress | None = None
    """The From of notices. Without it, tellwhy at this machine's name."""

    def __post_init__(self) -> None:
        if self.user and self.tls == "none" and not is_loopback(self.host):
            raise ValueError('a login to another machine needs tls = "starttls" or "implicit"')
