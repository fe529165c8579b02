"""Reading the same field of many packets at once."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


class Octets:
    """A buffer that is read at many offsets in one step.

    An offset past the end gives an arbitrary value and never an error, so callers read first and
    then check each packet's length.
    """

    def __init__(self, size: int) -> None:
        self.data = np.zeros(size, np.uint8).data

    def read(self, offsets: Integers, kind: DTypeLike) -> NDArray[Any]:
        """The value at each offset. A whole header costs no more than one of its fields."""
        size = np.dtype(kind).itemsize
        last = len(self.data) - size
        everywhere: NDArray[Any] = np.ndarray(last + 1, f"V{size}", self.data, strides=1)
        return np.frombuffer(everywhere[np.minimum(offsets, last)], kind)

    def number(self, offsets: Integers, size: int) -> Integers:
        """The numbers of ``size`` bytes in network order, in a type that is safe to add to."""
        return self.read(offsets, f">u{size}").astype(np.int64)


def header(**layout: str) -> np.dtype[np.void]:
    """The fields of a header, in order, each with its NumPy type."""
    return np.dtype(list(layout.items()))


def any_of(values: NDArray[Any], choices: Iterable[int]) -> Mask:
    """Whether each value is one of a few. It is several times as fast as `np.isin`."""
    found: Mask = reduce(operator.ior, (values == choice for choice in choices))
    return found


@dataclass
class Columns:
    """Arrays of one length, which can be indexed together."""

    def __getitem__(self, rows: Mask | Integers) -> Self:
        # Taking by number is much faster than by mask, for a column of pairs above all.
        numbers = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows.view(np.int64)
        return type(self)(*(column.take(numbers, axis=0) for column in self._columns()))

    def __setitem__(self, rows: Integers, other: Self) -> None:
        for column, values in zip(self._columns(), other._columns(), strict=True):
            column[rows] = values

    def __len__(self) -> int:
        return len(self._columns()[0])

    def where(self, kept: Mask) -> Self:
        """The rows that are kept, with no copy if all are."""
        return self if kept.all() else self[kept]

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """The rows of all the parts, in order."""
        columns = zip(*(part._columns() for part in parts), strict=True)
        return cls(*(np.concatenate(column) for column in columns))

    def _columns(self) -> list[NDArray[Any]]:
        return list(vars(self).values())


def mixed(*columns: NDArray[Any]) -> NDArray[np.uint64]:
    """A 64-bit hash of each row of some integer columns."""
    hashed = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashed += column.astype(np.uint64, copy=False)
        hashed *= np.uint64(0x9E3779B97F4A7C15)
        hashed ^= hashed >> np.uint64(29)
    return hashed
