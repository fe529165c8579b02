"""Signals of a brand's name in the wrong place."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tellwhy.core.signal import Batch, Column, Sighting, Signals, seen
from tellwhy.detect.url.anatomy import Anatomy
from tellwhy.detect.url.domains import Service
from tellwhy.detect.url.imitation import Mention, mentions, mistyped_brand
from tellwhy.read.links import Link


@dataclass
class Claims:
    """The brands that links name without belonging to them, by site or, for paths, by link."""

    anatomy: Anatomy
    in_name: dict[int, Mention]
    in_subdomain: dict[int, Mention]
    disguised: dict[int, Mention]
    in_path: dict[int, Mention]

    @cached_property
    def forged(self) -> dict[int, Mention]:
        return {site: mention for site, mention in self.disguised.items() if mention.forged}


def _gather(batch: Batch) -> Claims:
    anatomy = batch.view(Anatomy)
    sites = anatomy.sites
    claims = Claims(anatomy, {}, {}, {}, {})
    # A well-known site's name is its own, whatever it resembles.
    unknown = ((sites.bands | sites.citations) == 0).nonzero()[0].tolist()
    names = [sites.names.texts[site] for site in unknown]
    for position, mention in mentions(names):
        found = claims.disguised if mention.disguised else claims.in_name
        _note(found, unknown[position], mention, sites.links[unknown[position]])
    for site, mention in mentions(sites.subdomains.texts):
        found = claims.disguised if mention.disguised else claims.in_subdomain
        _note(found, site, mention, sites.links[site])
    for site, typo in zip(unknown, map(mistyped_brand, names), strict=True):
        if typo:
            _note(claims.disguised, site, typo, sites.links[site])

    # The press writes about brands, so only the paths of little-known sites are searched.
    searched = (sites.bands[anatomy.places] == 0) | anatomy.is_on(Service.USER_CONTENT)
    rows = searched.nonzero()[0].tolist()
    for position, mention in mentions([anatomy.pages.texts[row] for row in rows]):
        if mention.distinct:
            _note(claims.in_path, rows[position], mention, anatomy.links[rows[position]])
    return claims


def _note(found: dict[int, Mention], key: int, mention: Mention, link: Link) -> None:
    if not (key in found and found[key].distinct) and not mention.brand.owns(link.domain):
        found[key] = mention


SIGNALS = Signals(_gather)


def _claim(id: str, place: str, text: str, *, learned: bool = True) -> None:
    def measure(claims: Claims) -> Column:
        found: dict[int, Mention] = getattr(claims, place)
        strengths = np.zeros(len(claims.anatomy.links))
        for key, mention in found.items():
            strengths[key] = _strength(mention)
        return strengths if place == "in_path" else strengths[claims.anatomy.places]

    def observe(claims: Claims, row: int) -> Sighting | None:
        key = row if place == "in_path" else claims.anatomy.places[row]
        if (mention := getattr(claims, place).get(key)) is None:
            return None
        link, brand = claims.anatomy.links[row], mention.brand
        evidence = mention.written if place == "in_path" else link.host
        slots = {"brand": brand.name, "home": brand.home, "domain": link.domain, "host": link.host}
        return seen(
            evidence, _strength(mention), marks=[mention.written], written=mention.written, **slots
        )

    SIGNALS.column(id, text, measure, observe, category="phishing", learned=learned)


def _strength(mention: Mention) -> float:
    return 1.0 if mention.distinct else 0.5


_claim(
    "link.brand_in_name", "in_name", "The site has {brand} in its name, but {brand} is at {home}."
)
_claim(
    "link.brand_in_subdomain",
    "in_subdomain",
    "The address starts like that of {brand}, but the site is really {domain}.",
)
_claim(
    "link.lookalike", "disguised", "“{written}” is made to look like {brand}, which is at {home}."
)
_claim("link.brand_in_path", "in_path", "The page is named after {brand}, but it is on {host}.")
_claim(
    "link.forged_name",
    "forged",
    "“{written}” is made to look like {brand} by swapping characters.",
    learned=False,
)
