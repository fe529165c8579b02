"""Searches and counts over many short texts at once."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Lines:
    """Short texts joined into one, so that a search or a count covers them all in one pass."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.joined = "\n".join(["", *texts, ""])
        self._counts: dict[str, NDArray[Any]] = {}

    @cached_property
    def lengths(self) -> NDArray[np.intp]:
        return np.fromiter(map(len, self.texts), np.intp, len(self.texts))

    def count(self, characters: str) -> NDArray[Any]:
        """How many of these ASCII characters each text holds."""
        if characters not in self._counts:
            hits = np.frombuffer(self._bytes.translate(_marking(characters)), np.uint8)
            self._counts[characters] = np.add.reduceat(hits[:-1], self._breaks, dtype=np.int32)
        return self._counts[characters]

    def rows_with(self, characters: str, in_a_run_of: int = 1) -> set[int]:
        """The texts that hold one of these ASCII characters, or so many of them in a row."""
        marks, run = self._bytes.translate(_marking(characters)), b"\1" * in_a_run_of
        starts, start = [], marks.find(run)
        while start >= 0:
            starts.append(start)
            start = marks.find(run, start + in_a_run_of)
        return set(self._rows_at(starts))

    def matching(self, pattern: re.Pattern[str]) -> NDArray[np.bool_]:
        """Which texts the pattern is found in. Each lies between two line breaks."""
        found = np.zeros(len(self.texts), np.bool_)
        for row in self._rows_at([match.start() for match in pattern.finditer(self.joined)]):
            found[row] = True
        return found

    def find(self, pattern: re.Pattern[str], row: int) -> str:
        """What the pattern matches in one text."""
        match = pattern.search(f"\n{self.texts[row]}\n")
        return match[0].strip() if match else ""

    def _rows_at(self, positions: list[int]) -> list[int]:
        if not positions:
            return []
        rows: list[int] = (self._breaks.searchsorted(positions, side="right") - 1).tolist()
        return rows

    @cached_property
    def _bytes(self) -> bytes:
        return self.joined.encode("ascii", "replace")

    @cached_property
    def _breaks(self) -> NDArray[np.intp]:
        return np.asarray((self.lengths + 1).cumsum() - self.lengths - 1)


@cache
def _marking(characters: str) -> bytes:
    """The table that translates these characters to 1, and all others to 0."""
    return bytes(chr(code) in characters for code in range(256))
