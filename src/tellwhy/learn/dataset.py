"""Labelled rows, and their division into those to learn from and those to be judged on."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from tellwhy.core.errors import TellwhyError
from tellwhy.learn import splits
from tellwhy.learn.hashed import Hasher
from tellwhy.learn.leaks import named_like_a_label
from tellwhy.learn.metrics import Indices
from tellwhy.learn.recipe import Recipe

_FEWEST_ROWS = 10


@dataclass(frozen=True)
class Dataset:
    """Columns that may become features, with each row's label as it was written."""

    table: pl.DataFrame
    labels: pl.Series
    groups: pl.Series | None = None
    times: pl.Series | None = None
    """Numbers that rise with each row's time."""
    hashers: Mapping[str, Hasher] = field(default_factory=dict)
    """How each text column is cut into pieces."""
    numbers: Indices | None = None
    """Where each row is in the table that was read, counted from 0."""

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Indices) -> Self:
        return replace(
            self,
            table=self.table[rows],
            labels=self.labels[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            numbers=None if self.numbers is None else self.numbers[rows],
        )

    def copies(self) -> Indices:
        """A number for each row, shared by rows that differ in nothing but their labels."""
        others = [name for name in self.table.columns if not named_like_a_label(name)]
        return splits.number_copies(self.table.select(others) if others else self.table)

    def units(self) -> Indices:
        """A number for each row, shared by rows that are not independent of each other."""
        return self.copies() if self.groups is None else splits.number_alike(self.groups)


@dataclass(frozen=True)
class Division:
    """The two sides of a split."""

    training: Dataset
    test: Dataset
    how: str


def check_size(data: Dataset) -> None:
    """Refuse data too small to both learn from and test on."""
    if len(data) < _FEWEST_ROWS:
        raise TellwhyError(
            f"There are too few rows: {len(data)} with a label in {data.labels.name!r},"
            f" where at least {_FEWEST_ROWS} are needed."
        )
    counts = Counter(data.labels).most_common()
    if len(counts) == 2 and counts[1][1] == 1:
        raise TellwhyError(f"There are too few rows of the class {counts[1][0]!r}: only one.")


def divide(data: Dataset, recipe: Recipe) -> Division:
    """Set the test rows aside: the latest, whole groups, or a random share of each class."""
    copies = np.arange(len(data)) if recipe.keep_duplicates else data.copies()
    classes = splits.number_alike(data.labels)
    if data.times is not None:
        held = splits.latest(data.times, recipe.test_share)
        how = f"the latest rows by {data.times.name}"
    elif data.groups is not None:
        held = splits.hold_out(classes, data.units(), recipe.test_share, recipe.seed)
        how = f"whole groups by {data.groups.name}"
    else:
        held = splits.hold_out(classes, copies, recipe.test_share, recipe.seed)
        how = "random rows" if recipe.keep_duplicates else "random rows, copies kept together"

    # Each distinct row is scored once, and only if training has no copy of it or of its group.
    unseen = held & ~np.isin(copies, copies[~held])
    if data.times is not None and data.groups is not None:
        units = data.units()
        unseen &= ~np.isin(units, units[~held])
        how += f", of new groups by {data.groups.name}"
    shuffled = np.random.default_rng(recipe.seed).permutation(np.flatnonzero(unseen))
    scored = np.sort(shuffled[np.unique(copies[shuffled], return_index=True)[1]])
    if not len(scored):
        raise TellwhyError(
            f"Nothing is left to test on ({how}): a class needs two distinct rows or groups."
            " Give test rows with --test, or split copies too with --keep-duplicates."
        )
    return Division(data[np.flatnonzero(~held)], data[scored], how)
