"""Signals from what a site says of links: its lists, its feeds and its own domains."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache

from msgspec.structs import replace

from tellwhy.core.knowledge import Knowledge, Listed
from tellwhy.core.signal import Batch, Rows, Signals, seen
from tellwhy.detect.url.doubles import Doubles
from tellwhy.detect.url.link_keys import ANY_PAGE, feed_keys, key_of, names_over, site_key
from tellwhy.read.links import Link
from tellwhy.read.links.hosts import split_host

_BOUNDARY = re.compile(r"[/?&#]")
_LONGEST_ENTRY = 2048
_EVIDENCE_LETTERS = 200


class Visit:
    """The links of a batch, with what the site knows."""

    def __init__(self, batch: Batch) -> None:
        self.artifacts, self.knowledge = batch.artifacts, batch.knowledge

    @cached_property
    def pages(self) -> list[tuple[int, Link]]:
        """Each page that a click on a row's link may pass through or end on."""
        return [
            (row, page.content)
            for row, artifact in enumerate(self.artifacts)
            for page in (*artifact.children, artifact)
        ]

    @cached_property
    def pages_not_allowed(self) -> list[tuple[int, Link]]:
        allow = self.knowledge.settings.allow
        if not (allow.domains or allow.links):
            return self.pages
        return [(row, link) for row, link in self.pages if not entry_for(link, allow)]


SIGNALS = Signals(Visit)


def entry_for(link: Link, listed: Listed) -> str | None:
    """The entry of an allow or block list that covers a link."""
    for name in names_over(link.host):
        if name in listed.domains or name in listed.links:
            return name
    key = key_of(link) if listed.links else ""
    above = [key[: cut.start()] for cut in _BOUNDARY.finditer(key, 0, _LONGEST_ENTRY)]
    return next((entry for entry in (key, *above) if entry in listed.links), None)


@lru_cache(maxsize=4)
def doubles_of(domains: frozenset[str]) -> Doubles:
    """The finder of lookalikes of a site's own domains."""
    return Doubles(domains)


def is_established(host: str, knowledge: Knowledge) -> bool:
    """Whether a host's domain is visited or linked to, so that it was not made for a fraud."""
    bands, citations = knowledge.model("popularity").look_up([split_host(host)[0]])
    return bool(bands[0] or citations[0])


@SIGNALS.rare("link.blocked", "This site has blocked links to {evidence}.", learned=False)
def blocked(visit: Visit) -> Rows:
    block = visit.knowledge.settings.block
    for row, link in visit.pages if block.domains or block.links else ():
        passed = (replace(link, host=host, port="", path="/") for host in link.wrappers)
        for page in (*passed, link):
            if entry := entry_for(page, block):
                yield row, seen(entry)


@SIGNALS.rare(
    "link.allowed", "This site has allowed links to {evidence}.", direction=-1, learned=False
)
def allowed(visit: Visit) -> Rows:
    allow = visit.knowledge.settings.allow
    for row, artifact in enumerate(visit.artifacts) if allow.domains or allow.links else ():
        if entry := entry_for(artifact.content, allow):
            yield row, seen(entry)


@SIGNALS.rare("link.in_feed", "The threat list “{feed}” names {evidence}.", learned=False)
def in_feed(visit: Visit) -> Rows:
    return _in_feeds(visit, feed_keys)


@SIGNALS.rare(
    "link.beside_listed", "The threat list “{feed}” names a page on {evidence}.", learned=False
)
def beside_listed(visit: Visit) -> Rows:
    for row, sighting in _in_feeds(visit, lambda link: [site_key(link)]):
        yield row, replace(sighting, evidence=sighting.evidence.removesuffix(ANY_PAGE))


def _in_feeds(visit: Visit, keys_of: Callable[[Link], list[str]]) -> Rows:
    feeds = visit.knowledge.feeds
    if feeds is None:
        return
    asked = [(row, key) for row, link in visit.pages_not_allowed for key in keys_of(link)]
    for position, feed in feeds.find([key for _, key in asked]).items():
        row, key = asked[position]
        yield row, seen(key[:_EVIDENCE_LETTERS], feed=feed.name, category=feed.category)


@SIGNALS.rare(
    "link.own_lookalike",
    "Its host, {evidence}, imitates our own {real}.",
    category="phishing",
    learned=False,
)
def own_lookalike(visit: Visit) -> Rows:
    own = visit.knowledge.settings.own_domains
    for row, link in visit.pages_not_allowed if own else ():
        double = doubles_of(own).imitated_by(link.host)
        if double and double.is_close and not is_established(link.host, visit.knowledge):
            yield row, seen(link.host, real=double.real)
