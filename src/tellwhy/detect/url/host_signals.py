"""Signals in a link's host: what kind of place it is, and how its name is built."""

from collections.abc import Callable
from string import digits
from typing import Unpack

from tellwhy.core.signal import Column, Options, Rows, Sighting, Signals, seen
from tellwhy.detect.url.anatomy import INTERNAL, IP_ADDRESS, OFFICIAL, TENANT, Anatomy, Sites
from tellwhy.detect.url.domains import Service
from tellwhy.detect.url.popularity import BAND_LIMITS
from tellwhy.language.lookalikes import mixes_scripts
from tellwhy.read.links.hosts import to_unicode

SIGNALS = Signals(Anatomy)


def _kind(id: str, kind: int, text: str, **options: Unpack[Options]) -> None:
    def observe(anatomy: Anatomy, row: int) -> Sighting | None:
        link = anatomy.links[row]
        is_kind = anatomy.sites.kinds.item(anatomy.places[row]) == kind
        return seen(link.host, domain=link.domain, platform=link.platform) if is_kind else None

    SIGNALS.column(id, text, lambda a: a.is_on(kind), observe, **options)


_kind("link.ip_host", IP_ADDRESS, "It leads to a bare IP address instead of a site's name.")
_kind(
    "link.shortener", Service.SHORTENER, "The shortener {domain} hides where it leads.", direction=0
)
_kind(
    "link.click_tracker",
    Service.CLICK_TRACKER,
    "It goes through {domain}, which counts clicks for bulk mailers.",
    direction=0,
)
_kind(
    "link.user_content",
    Service.USER_CONTENT,
    "Anyone can publish a page or file on {evidence}.",
    direction=0,
)
_kind(
    "link.free_hosting",
    TENANT,
    "The site is on {platform}, where anyone can take a name.",
    direction=0,
)
_kind(
    "link.brand_domain",
    OFFICIAL,
    "{domain} is a well-known organisation's own domain.",
    direction=-1,
)
_kind("link.internal", INTERNAL, "It leads to an address inside a private network.", learned=False)


def _popularity(anatomy: Anatomy, row: int) -> Sighting:
    band = int(anatomy.sites.bands[anatomy.places[row]])
    domain = anatomy.links[row].domain
    return seen(domain, band, rank=BAND_LIMITS[max(band - 1, 0)])


SIGNALS.column(
    "link.popularity",
    "{evidence} is among the {rank:,} most visited domains.",
    lambda a: a.sites.bands[a.places],
    _popularity,
    otherwise="{evidence} is not among the {rank:,} most visited domains.",
    direction=-1,
)


def _cited(anatomy: Anatomy, row: int) -> Sighting:
    return seen(anatomy.links[row].domain, float(anatomy.sites.citations[anatomy.places[row]]))


SIGNALS.column(
    "link.established",
    "Directories and articles have linked to {evidence} before.",
    lambda a: a.sites.citations[a.places],
    _cited,
    otherwise="No directory or article that the model knows links to {evidence}.",
    direction=-1,
)


def _count(
    id: str, text: str, count: Callable[[Sites], Column], **options: Unpack[Options]
) -> None:
    def measure(anatomy: Anatomy) -> Column:
        return count(anatomy.sites)[anatomy.places]

    def observe(anatomy: Anatomy, row: int) -> Sighting | None:
        number = int(count(anatomy.sites)[anatomy.places[row]])
        host = anatomy.links[row].host
        # The hyphens and digits of punycode are not there for a reader to check.
        return seen(host, number, count=number) if number and "xn--" not in host else None

    SIGNALS.column(id, text, measure, observe, **options)


_count(
    "link.name_length",
    "The site's name is {count} characters long.",
    lambda s: s.names.lengths,
    direction=0,
)
_count(
    "link.name_digits",
    "The site's name has digits in it ({count}).",
    lambda s: s.names.count(digits),
)
_count(
    "link.name_hyphens",
    "The site's name is strung together with hyphens ({count}).",
    lambda s: s.names.count("-"),
)
_count(
    "link.subdomain_length",
    "{count} more characters stand before the site's name.",
    lambda s: s.subdomains.lengths,
    direction=0,
)
_count(
    "link.subdomain_digits",
    "The part before the site's name has digits in it ({count}).",
    lambda s: s.subdomains.count(digits),
    direction=0,
)


def _unusual_letters(id: str, text: str, is_odd: Callable[[str], bool]) -> None:
    @SIGNALS.rare(id, text, learned=False)
    def search(anatomy: Anatomy) -> Rows:
        for row, front in anatomy.encoded_fronts.items():
            if is_odd(to_unicode(front)):
                host = anatomy.links[row].host
                yield row, seen(f"{to_unicode(host)} is {host}")


_unusual_letters("link.punycode", "The host has letters from outside the English alphabet.", bool)
_unusual_letters(
    "link.mixed_scripts", "The host mixes letters of different alphabets.", mixes_scripts
)

SIGNALS.text(
    "link.name",
    "The site's name is spelled like those of known phishing and malware sites.",
    "characters",
    lambda a: a.of_each_link(a.sites.names.texts),
    otherwise="The site's name is spelled like those of ordinary sites.",
)
SIGNALS.text(
    "link.subdomain",
    "The address begins the way known phishing links do.",
    "characters",
    lambda a: a.of_each_link(a.sites.subdomains.texts),
    otherwise="The address begins in an ordinary way.",
)
SIGNALS.text(
    "link.ending",
    "Hosts that end in “{evidence}” are reported more often than others.",
    "characters",
    lambda a: a.of_each_link(a.sites.endings),
    otherwise="Hosts that end in “{evidence}” are reported less often than others.",
)
SIGNALS.text(
    "link.host", "The host is {evidence}.", "field", lambda a: [link.host for link in a.links]
)
SIGNALS.text(
    "link.domain", "The domain is {evidence}.", "field", lambda a: [link.domain for link in a.links]
)
SIGNALS.text(
    "link.address", "The link is {evidence}.", "field", lambda a: [link.address for link in a.links]
)
