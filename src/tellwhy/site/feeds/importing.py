"""Turns a list into a feed, without the entries that would block what everyone uses."""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from tellwhy.core.errors import TellwhyError
from tellwhy.core.result import Category
from tellwhy.core.times import DAY
from tellwhy.detect.url.brands import brand_domains
from tellwhy.detect.url.domains import is_free_mail, is_internal, service_of
from tellwhy.detect.url.link_keys import host_named, is_public_suffix, key_of, listed_link, site_key
from tellwhy.detect.url.popularity import Popularity
from tellwhy.learn import model_file
from tellwhy.read.links import Link
from tellwhy.site.feeds.fetching import fetch, is_address, shown
from tellwhy.site.feeds.formats import read_indicators
from tellwhy.site.feeds.indicator import Indicator
from tellwhy.site.feeds.stored import Feed, hash_keys, load_feed
from tellwhy.site.file_lists import ALGORITHMS
from tellwhy.site.home import Home

_AT_ONCE = 20_000
_MOST_EXAMPLES, _LONGEST_EXAMPLE = 3, 60
_TOP_TEN_THOUSAND = 3
_DIGEST = re.compile(r"[\da-f]++")
_MAILBOX = re.compile(r"(?:mailto:)?([^\s/:@]++)(?:@|\[@\]|\[at\])([^\s/@]++)")
_RANGE = re.compile(r"[\da-f.:]++/\d++")
_ENDINGS = re.compile(r"(?:\.(?:txt|csv|tsv|jsonl?|gz|bz2|zip)){1,4}$")
_HOSTS_BOILERPLATE = re.compile(
    r"local(?:host(?:\.localdomain)?)?|broadcasthost|ip6-\w++|0\.0\.0\.0"
)


@dataclass
class LeftOut:
    """Entries of one sort, of which a list may have millions."""

    number: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, value: str) -> None:
        self.number += 1
        if value and len(self.examples) < _MOST_EXAMPLES:
            self.examples.append(value[:_LONGEST_EXAMPLE])


@dataclass
class Import:
    """What was made of a list's entries."""

    counts: Counter[str] = field(default_factory=Counter)
    algorithms: set[str] = field(default_factory=set)
    out_of_date: int = 0
    unsupported: LeftOut = field(default_factory=LeftOut)
    """Ranges of addresses, and indicators of other things or with further conditions."""
    garbled: LeftOut = field(default_factory=LeftOut)
    too_broad: LeftOut = field(default_factory=LeftOut)
    """Hosts that serve many people, which a single bad page must not block."""


def import_feed(
    home: Home, source: str, *, name: str | None, days: float, category: Category | None
) -> tuple[Feed, Import]:
    """Store a list, in place of its earlier version. That stays if this one cannot be read."""
    place = source if is_address(source) else str(Path(source).resolve())
    origin = hashlib.sha256(ascii(place).encode()).hexdigest()
    path = feed_path(home, name or _name_of(source))
    if not name and path.exists() and load_feed(path).origin != origin:
        raise TellwhyError(
            f"A feed named {path.stem} came from elsewhere. "
            f"Add --name {path.stem} to replace it, or another name to keep both."
        )
    text, now, report = fetch(source), time.time(), Import()
    popularity = home.shipped("popularity")
    hashes, expiries = [np.empty(0, np.uint64)], [np.empty(0)]
    try:
        indicators = _current(read_indicators(text), now, now + days * DAY, report)
        while some := list(islice(indicators, _AT_ONCE)):
            keyed = _keyed(some, popularity, report)
            hashes.append(hash_keys(key for key, _ in keyed))
            expiries.append(np.array([expiry for _, expiry in keyed]))
            if report.garbled.number > report.counts.total() + _AT_ONCE:
                break  # It is no feed, and is refused without reading the rest.
        _check(report)
    except RecursionError:
        raise TellwhyError(f"Cannot import {shown(source)}: it is nested too deeply.") from None
    except ValueError as error:
        raise TellwhyError(f"Cannot import {shown(source)}: {str(error).rstrip('.')}.") from error
    # Of several entries with one key, the one that lasts longest holds.
    latest_first = np.argsort(-np.concatenate(expiries), kind="stable")
    distinct, first = np.unique(np.concatenate(hashes)[latest_first], return_index=True)
    feed = Feed(
        path.stem,
        origin,
        category or ("malware" if "urlhaus" in text[:2000].lower() else "phishing"),
        int(now),
        dict(report.counts),
        sorted(report.algorithms),
        distinct,
        np.concatenate(expiries)[latest_first][first].astype(np.uint32),
    )
    with home.writing():
        model_file.save(feed, path)
    return feed, report


def feed_path(home: Home, name: str) -> Path:
    """Where the feed of that name is stored."""
    plain = re.sub(r"[^\w.-]+", "-", name.lower()).strip(".-")[:80]
    if not plain:
        raise TellwhyError("A feed's name needs a letter or a digit; give one with --name.")
    return home.feeds_folder / f"{plain}{model_file.SUFFIX}"


def _name_of(source: str) -> str:
    return _ENDINGS.sub("", (shown(source) if is_address(source) else Path(source).name).lower())


def _current(
    indicators: Iterable[Indicator], now: float, expiry: float, report: Import
) -> Iterator[tuple[str, float]]:
    for value, valid_from, valid_until in indicators:
        # The publisher's clock may be ahead, or its time zone wrong.
        if valid_from - DAY <= now < valid_until:
            yield value.strip().strip("<>'"), min(valid_until, expiry)
        else:
            report.out_of_date += 1


def _keyed(
    entries: list[tuple[str, float]], popularity: Popularity, report: Import
) -> list[tuple[str, float]]:
    keyed, links = [], []
    for value, expiry in entries:
        plain = value.lower()
        if len(plain) in ALGORITHMS and _DIGEST.fullmatch(plain):
            report.algorithms.add(ALGORITHMS[len(plain)])
            report.counts["files"] += 1
            keyed.append((plain, expiry))
        elif (mailbox := _MAILBOX.fullmatch(plain)) and (host := host_named(mailbox[2])):
            report.counts["senders"] += 1
            keyed.append((f"{mailbox[1]}@{host}", expiry))
        elif link := _link_in(value):
            links.append((link, expiry))
        elif not value or _RANGE.fullmatch(value):
            report.unsupported.add(value)
        elif not _HOSTS_BOILERPLATE.fullmatch(plain):
            report.garbled.add(value)
    bands, citations = popularity.look_up([link.domain for link, _ in links])
    for (link, expiry), band, cited in zip(links, bands.tolist(), citations.tolist(), strict=True):
        key, is_shared = key_of(link), _is_shared(link)
        if "/" in key or link.port:
            report.counts["links"] += 1
            keyed.append((key, expiry))
            if not (is_shared or band or cited):
                keyed.append((site_key(link), expiry))
        elif is_shared or (band >= _TOP_TEN_THOUSAND and key == link.domain):
            report.too_broad.add(key)
        else:
            report.counts["hosts"] += 1
            keyed.append((key, expiry))
    return keyed


def _link_in(value: str) -> Link | None:
    if _RANGE.fullmatch(value):
        value, _, bits = value.partition("/")
        if bits != ("128" if ":" in value else "32"):
            return None
    is_bare_ipv6 = value.count(":") > 1 and re.fullmatch(r"[\da-fA-F:]++", value)
    link = listed_link(f"http://[{value}]" if is_bare_ipv6 else value.lstrip("*@."))
    return None if link is None or is_internal(link.host) or link.host == "0.0.0.0" else link


def _is_shared(link: Link) -> bool:
    host = link.host.removeprefix("www.")
    is_service = service_of(link.host, link.domain) or is_free_mail(host)
    return bool(is_service) or link.domain in brand_domains() or is_public_suffix(host)


def _check(report: Import) -> None:
    usable, garbled, too_broad = report.counts.total(), report.garbled, report.too_broad
    # A table with no header, or an error message, may hold a few names by chance.
    if garbled.number > usable + 2:
        example = garbled.examples[0]
        raise ValueError(f"most of it is no link, host, sender or digest, such as {example!r}")
    if not usable:
        if too_broad.number:
            example = too_broad.examples[0]
            raise ValueError(f"it lists only hosts that many share, such as {example}")
        if report.out_of_date:
            raise ValueError("all of it has expired, or is not valid yet")
        raise ValueError("it lists nothing usable")
