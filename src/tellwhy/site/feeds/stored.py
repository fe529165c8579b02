"""Imported feeds: one file each, of sorted hashes, so that a million entries open at once."""

import hashlib
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tellwhy.core.errors import TellwhyError
from tellwhy.core.lists import FileChecker, Matches
from tellwhy.core.result import Category
from tellwhy.learn import model_file
from tellwhy.learn.model_file import Part


@dataclass
class Feed(Part):
    """One list. Its keys are hosts, links (see `link_keys`), mail addresses and files' digests."""

    name: str
    origin: str
    """A digest of where it came from, since an address may hold a secret."""
    category: Category
    imported_at: int
    counts: dict[str, int]
    """How many entries of each kind it was imported with."""
    algorithms: list[str]
    """Those of the files' digests."""
    hashes: NDArray[np.uint64]
    """In rising order."""
    expiries: NDArray[np.uint32]


@dataclass(frozen=True)
class Feeds:
    """All of a site's feeds."""

    feeds: Sequence[Feed]

    def find(self, keys: Sequence[str]) -> dict[int, Feed]:
        hashes, now = hash_keys(keys), time.time()
        found: dict[int, Feed] = {}
        for feed in self.feeds:
            places = feed.hashes[:-1].searchsorted(hashes)
            listed = (feed.hashes[places] == hashes) & (feed.expiries[places] > now)
            found |= dict.fromkeys(np.flatnonzero(listed).tolist(), feed)
        return found

    def joined_to(self, file_lists: FileChecker | None) -> FileChecker | None:
        """What files are checked against: the site's own lists, and any digests in the feeds."""
        algorithms = sorted({name for feed in self.feeds for name in feed.algorithms})
        return _ListedFiles(self, algorithms, file_lists) if algorithms else file_lists


@dataclass(frozen=True)
class _ListedFiles:
    feeds: Feeds
    algorithms: list[str]
    own: FileChecker | None

    def check(self, name: str, location: str, data: bytes, matches: Matches) -> None:
        if self.own is not None:
            self.own.check(name, location, data, matches)
        # Feeds often list the digest of an empty file by mistake.
        algorithms = self.algorithms if data else ()
        digests = [hashlib.new(a, data, usedforsecurity=False).hexdigest() for a in algorithms]
        for position, feed in self.feeds.find(digests).items():
            matches.hashes[digests[position]] = feed.name


def hash_keys(keys: Iterable[str]) -> NDArray[np.uint64]:
    """With a weaker hash, anyone who can report a link could get another one blocked."""
    digests = [hashlib.blake2b(k.encode(errors="replace"), digest_size=8).digest() for k in keys]
    return np.frombuffer(b"".join(digests), "<u8")


def load_feeds(folder: Path) -> list[Feed]:
    """The feeds in a folder, by name."""
    return [load_feed(path) for path in sorted(folder.glob(f"*{model_file.SUFFIX}"))]


def load_feed(path: Path) -> Feed:
    feed = model_file.load(path)
    if not isinstance(feed, Feed):
        raise TellwhyError(f"{path} is not a feed; move it out of that folder.")
    return feed
