"""Setting rows aside, so that related rows and copies stay on one side."""

import numpy as np
import polars as pl

from tellwhy.core.errors import TellwhyError
from tellwhy.learn.metrics import Indices
from tellwhy.learn.predictors.arrays import Mask

Folds = list[tuple[Indices, Indices]]


def generator(seed: int, purpose: str) -> np.random.Generator:
    """Random numbers of their own. A bare seed could repeat the very draws that made the data."""
    return np.random.default_rng([seed, *purpose.encode()])


def number_alike(values: pl.Series) -> Indices:
    """Give equal values one number, in the order in which they first appear."""
    codes = values.rank("dense").fill_null(0).to_numpy()
    _, first, same_as = np.unique(codes, return_index=True, return_inverse=True)
    return first.argsort().argsort()[same_as]


def number_copies(table: pl.DataFrame) -> Indices:
    """Give rows that are equal in every column one number."""
    return number_alike(table.hash_rows())


def hold_out(labels: Indices, groups: Indices, share: float, seed: int) -> Mask:
    """Mark about `share` of each class, in whole groups. A class of one group is never marked."""
    places, counts = _places(labels, groups, seed)
    wanted = np.clip(np.round(counts * share), 1, None).clip(None, counts - 1)
    return np.asarray(places < wanted)


def folds(labels: Indices, groups: Indices, count: int, seed: int) -> Folds:
    """Rows to fit on and rows to score, for each fold; the former always hold every class."""
    places, _ = _places(labels, groups, seed)
    fold = places % count
    for label in np.unique(labels):
        members = labels == label
        if np.ptp(fold[members]) == 0:
            fold[members] = -1
    found = [(np.flatnonzero(fold != at), np.flatnonzero(fold == at)) for at in range(count)]
    return [(fitted, scored) for fitted, scored in found if len(scored)]


def subsample(labels: Indices, most: int, seed: int) -> Indices:
    """About `most` rows in their order, among which rare classes keep some."""
    counts = np.bincount(labels)
    fewest = max(30, most / (10 * len(counts)))
    chance = np.maximum(most / len(labels), fewest / counts[labels])
    return np.flatnonzero(generator(seed, "sample").random(len(labels)) < chance)


def latest(times: pl.Series, share: float) -> Mask:
    """Mark about the latest `share` of the rows, by a column of numbers. Ties stay together."""
    moments = times.to_numpy()
    later = np.unique(moments)[1:]
    if not len(later):
        raise TellwhyError(f"Every row has the same time in {times.name!r}, so none is later.")
    from_then = 1 - np.searchsorted(np.sort(moments), later) / len(moments)
    return np.asarray(moments >= later[np.abs(from_then - share).argmin()])


def _places(labels: Indices, groups: Indices, seed: int) -> tuple[Indices, Indices]:
    """For each row: its group's random place among those of its class, and how many they are.

    A group counts as being of its rarest class, so that rare classes reach both sides.
    """
    group = np.unique(groups, return_inverse=True)[1]
    rarity = np.bincount(labels).argsort(kind="stable").argsort()
    stratum = np.full(group.max() + 1, len(rarity))
    np.minimum.at(stratum, group, rarity[labels])
    order = np.lexsort((generator(seed, "split").random(len(stratum)), stratum))
    counts = np.bincount(stratum)
    places = order.argsort() - (counts.cumsum() - counts)[stratum]
    return places[group], counts[stratum][group]
