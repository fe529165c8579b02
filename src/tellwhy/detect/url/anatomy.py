"""A batch of links, taken apart into the columns that signals read.

A link is `login.` `shop` `.co.uk` `/path`: subdomain, name, ending and path. A part that says
nothing of the link's author is left empty, such as a listed brand's own name or the code after a
shortener. The scheme, `www.` and a closing slash are dropped, since they tell more about who wrote
the link down than about where it leads.
"""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from string import ascii_lowercase, digits

import numpy as np
from numpy.typing import NDArray

from tellwhy.core.signal import Batch
from tellwhy.detect.url.brands import brand_domains
from tellwhy.detect.url.domains import Service, is_internal, service_of
from tellwhy.detect.url.lines import Lines
from tellwhy.detect.url.popularity import Popularity
from tellwhy.read.links import Link
from tellwhy.read.links.hosts import is_ip_address

PATH_LETTERS = 300
"""How much of a path is searched for signs."""

# The kinds of site, beside those of `Service`.
TENANT, OFFICIAL, IP_ADDRESS, INTERNAL = range(len(Service), len(Service) + 4)

RANDOM_CODE = re.compile(r"(?<![\w-])(?=[\w-]*?[a-z][A-Z])(?=[\w-]*?\d)[\w-]{10,}")
"""What a service names a shared file or form by."""

_FILE = re.compile(r"\.(?:php|html?|zip|rar|7z|exe|msi|apk|bat|ps1)(?:[?#]|$)")
_QUERY_VALUE = re.compile(r"=[^&]+")
_CODE_CHARACTERS, _CODE_LENGTH = ascii_lowercase + digits, 20
_LONG_CODE = re.compile(rf"[{_CODE_CHARACTERS}]{{{_CODE_LENGTH}}}[^/?.]*")
_PUNYCODE = re.compile("xn--")


class Sites:
    """The distinct hosts of a batch. Each column has one row for each."""

    def __init__(self, links: list[Link], batch: Batch) -> None:
        self.links = links
        """One link to each host."""
        popularity: Popularity = batch.knowledge.model("popularity")
        self.bands, self.citations = popularity.look_up([link.domain for link in links])
        subdomains, names, self.endings = ([""] * len(links) for _ in range(3))
        kinds, official = bytearray(len(links)), brand_domains()
        for site, link in enumerate(links):
            host, domain = link.host, link.domain
            name, _, ending = domain.partition(".")
            if service := service_of(host, domain):
                kinds[site], self.endings[site] = service, domain
            elif host and not _is_public(ending):
                kinds[site] = INTERNAL if is_internal(host) else IP_ADDRESS
            elif domain in official:
                kinds[site] = OFFICIAL
            else:
                names[site], self.endings[site] = name, ending
                if host != domain:
                    subdomains[site] = host[: -len(domain)].removeprefix("www.")[:-1]
                if link.platform:
                    kinds[site] = TENANT
        self.subdomains, self.names = Lines(subdomains), Lines(names)
        self.kinds = np.frombuffer(kinds, np.uint8)


class Anatomy:
    """The links of a batch, and the sites that they are on."""

    def __init__(self, batch: Batch) -> None:
        self.links: list[Link] = [artifact.content for artifact in batch.artifacts]
        places: dict[str, int] = {}
        self._places = [places.setdefault(link.host, len(places)) for link in self.links]
        self.places = np.array(self._places)
        """For each link, its row in `sites`."""
        self.sites = Sites(list(dict(zip(self._places, self.links, strict=True)).values()), batch)
        self._kinds = self.sites.kinds[self.places]

    def of_each_link(self, site_texts: Sequence[str]) -> list[str]:
        """A text of each site, repeated for each link to it."""
        return [site_texts[site] for site in self._places]

    @cached_property
    def encoded_fronts(self) -> dict[int, str]:
        """By row, all that a site's owner chose of its host, where some of it is in punycode."""
        subdomains, names = self.sites.subdomains, self.sites.names
        if "xn--" not in subdomains.joined and "xn--" not in names.joined:
            return {}
        is_encoded = subdomains.matching(_PUNYCODE) | names.matching(_PUNYCODE)
        rows = is_encoded[self.places].nonzero()[0].tolist()
        sites = map(self._places.__getitem__, rows)
        return {
            row: f"{subdomains.texts[site]}.{names.texts[site]}"
            for row, site in zip(rows, sites, strict=True)
        }

    @cached_property
    def paths(self) -> Lines:
        """In lower case, and without the codes that services hand out."""
        paths = [link.path[:PATH_LETTERS].strip("/") for link in self.links]
        for row in self.rows_on(Service.USER_CONTENT):
            paths[row] = RANDOM_CODE.sub("*", paths[row])
        for row in self.rows_on(Service.SHORTENER, Service.CLICK_TRACKER, INTERNAL):
            paths[row] = ""
        return Lines(list(map(str.lower, paths)))

    @cached_property
    def pages(self) -> Lines:
        """The paths without query values and long codes, which differ for every recipient."""
        pages = list(self.paths.texts)
        # Phishing copies a brand's own pages, so on its site only a planted file says anything.
        for row in self.rows_on(OFFICIAL):
            if not _FILE.search(pages[row]):
                pages[row] = ""
        for row in self.paths.rows_with("="):
            pages[row] = _QUERY_VALUE.sub("=", pages[row])
        for row in self.paths.rows_with(_CODE_CHARACTERS, in_a_run_of=_CODE_LENGTH):
            pages[row] = _LONG_CODE.sub("*", pages[row])
        return Lines(pages)

    def is_on(self, kind: int) -> NDArray[np.bool_]:
        """For each link, whether its site is of this kind."""
        return np.asarray(self._kinds == int(kind))  # NumPy is slow to take an enum

    def rows_on(self, *kinds: int) -> list[int]:
        """The links whose site is of one of these kinds."""
        return [row for kind in kinds for row in self.is_on(kind).nonzero()[0].tolist()]


@lru_cache(4096)
def _is_public(ending: str) -> bool:
    return not (is_ip_address(ending) or is_internal(f"any.{ending}"))
