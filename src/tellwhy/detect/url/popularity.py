"""How well known a domain is, from a table that holds hashes and no names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from tellwhy.learn.model_file import Part

BAND_LIMITS = (100_000, 30_000, 10_000, 1_000, 100)
"""Band 1 holds the ranks up to the first limit, band 5 those up to the last. Band 0 is unlisted."""


@dataclass
class Popularity(Part):
    """For each known registrable domain: its rank band, and how many collections link to it."""

    hashes: NDArray[np.uint64]
    """In rising order."""
    listed_bands: NDArray[np.uint8]
    citations: NDArray[np.uint8]

    @classmethod
    def build(cls, ranking: Sequence[str], citations: Mapping[str, int]) -> "Popularity":
        """The table for a ranking that has the most visited domain first."""
        domains = list(dict.fromkeys([*ranking, *citations]))
        ranks = np.arange(1, len(domains) + 1)
        bands = (ranks[:, None] <= np.minimum(BAND_LIMITS, len(ranking))).sum(1, dtype=np.uint8)
        counts = np.array([citations.get(domain, 0) for domain in domains], np.uint8)
        hashes, first = np.unique(_hashes(domains), return_index=True)
        return cls(hashes, bands[first], counts[first])

    def look_up(self, domains: Sequence[str]) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """The bands and citations of registrable domains. A tenant has none of its platform's."""
        hashes = _hashes(domains)
        order = hashes.argsort()  # searches in rising order stay within the processor's cache
        places = np.empty_like(order)
        places[order] = self.hashes[:-1].searchsorted(hashes[order])
        listed = self.hashes[places] == hashes
        return self.listed_bands[places] * listed, self.citations[places] * listed

    def bands(self, domains: Sequence[str]) -> NDArray[np.uint8]:
        """The band of each registrable domain."""
        return self.look_up(domains)[0]

    def band(self, domain: str) -> int:
        """The band of one registrable domain, from 0 (unlisted) to 5 (the top 100)."""
        return int(self.bands([domain])[0])


def _hashes(domains: Sequence[str]) -> NDArray[np.uint64]:
    # With a weaker hash, anyone could compute a name that passes for a popular one.
    fresh, digests = blake2b(digest_size=8), []
    for domain in domains:
        hasher = fresh.copy()
        hasher.update(domain.encode())
        digests.append(hasher.digest())
    return np.frombuffer(b"".join(digests), "<u8")
