"""What detectors ask of the site's hash lists, YARA rules and threat feeds."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import msgspec

from tellwhy.core.result import Category


class Matches(msgspec.Struct, gc=False):
    """What the lists say of one file."""

    hashes: dict[str, str] = {}
    """The list that holds each of its hashes."""
    convicting_rules: dict[str, str] = {}
    doubting_rules: dict[str, str] = {}
    """The description of each YARA rule that matched."""
    failure: str | None = None


class FileChecker(Protocol):
    """Hash lists and YARA rules."""

    def check(self, name: str, location: str, data: bytes, matches: Matches) -> None:
        """Add to `matches` what the lists say of these bytes."""


class NamedFeed(Protocol):
    """What a reason says of a feed."""

    name: str
    category: Category


class ThreatFeeds(Protocol):
    """The imported threat lists."""

    def find(self, keys: Sequence[str]) -> Mapping[int, NamedFeed]:
        """For the position of each key that is listed and has not expired, a feed that lists it."""
