"""The addresses and names that a site's block list or its feeds name."""

from collections.abc import Sequence
from typing import NamedTuple

from tellwhy.core.knowledge import Knowledge
from tellwhy.core.result import Category
from tellwhy.detect.network.allow_list import AllowList
from tellwhy.detect.url.link_keys import names_over

Place = tuple[str, int]
"""An address or a name in lower case, and a port or 0."""


class Listing(NamedTuple):
    """Why a place is listed."""

    why: str
    category: Category


def has_lists(knowledge: Knowledge) -> bool:
    """Whether the site lists anything."""
    block = knowledge.settings.block
    return bool(knowledge.feeds or block.domains or block.links)


def listings(places: Sequence[Place], knowledge: Knowledge) -> dict[int, Listing]:
    """By position, the places that are listed. As for links, allowing one overrides only a feed."""
    asked = [(at, key) for at, place in enumerate(places) for key in _keys(*place)]
    block, found = knowledge.settings.block, {}
    in_feeds = knowledge.feeds.find([key for _, key in asked]) if knowledge.feeds else {}
    allow, expected = knowledge.settings.allow, AllowList(knowledge.settings.allowed_hosts)
    allowed = allow.domains | allow.links
    for position, feed in in_feeds.items():
        at, key = asked[position]
        if allowed.isdisjoint(_keys(*places[at])) and not expected.allows(places[at][0]):
            found[at] = Listing(f"The threat list “{feed.name}” names {key}", feed.category)
    for at, key in asked:
        if key in block.domains or key in block.links:
            found[at] = Listing(f"This site has blocked {key}", "anomaly")
    return found


def _keys(host: str, port: int) -> list[str]:
    """The entries that cover a place, spelled as in a link."""
    host = f"[{host}]" if ":" in host else host
    return [*names_over(host), f"{host}:{port}"] if port else names_over(host)
