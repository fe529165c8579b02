"""What one installation knows. Detectors do no I/O, so it is handed to them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from tellwhy.core.lists import FileChecker, ThreatFeeds
from tellwhy.core.mapping import Mapper


class Listed(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """The `[allow]` or the `[block]` table. A domain covers the names under it."""

    senders: frozenset[str] = frozenset()
    """Addresses, and domains whose mail is meant."""
    domains: frozenset[str] = frozenset()
    """Domains whose mail and links are both meant."""
    links: frozenset[str] = frozenset()
    """Hosts, and pages with all that lies below them."""


class Settings(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """What `settings.toml` says of the site itself, in lower case and punycode."""

    own_domains: frozenset[str] = frozenset()
    executives: tuple[str, ...] = ()
    """Names, each with an address if that person also writes from outside the own domains."""
    authentication_servers: tuple[str, ...] = ()
    """The names that the site's own servers write first in Authentication-Results."""
    allow: Listed = Listed()
    block: Listed = Listed()
    false_alarm_budget: float = 0.01
    """The share of legitimate mail that may be called suspicious."""
    allowed_hosts: tuple[str, ...] = ()
    """Addresses, ranges and names whose traffic and logins are expected."""
    database: str | None = None
    """A PostgreSQL address. Without one, SQLite in the site's folder."""
    retention_days: int = 90


@dataclass(frozen=True)
class Knowledge:
    """Settings, models and lists. What is large loads when first asked for."""

    settings: Settings
    model: Callable[[str], Any]
    """The site's own model of that name, or else the shipped one."""
    baseline: Callable[[str], Any]
    """What `tellwhy baseline` stored under that name, or None."""
    file_lists: FileChecker | None = None
    feeds: ThreatFeeds | None = None
    history: Callable[[], Any] = lambda: None
    """The senders of the mail that people have sorted, or None."""
    mapper: Mapper = map
    """Shares out the search of an item too large for one process."""
