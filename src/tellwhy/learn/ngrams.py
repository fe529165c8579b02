"""Hashes the character n-grams of a whole batch of short texts at once."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tellwhy.core.scores import Floats
from tellwhy.learn.hashed import weights_at
from tellwhy.learn.model_file import Part

_TEXTS_AT_ONCE = 512  # keeps the arrays within the processor's cache
_SHOWN = 3
_TOKEN = re.compile(r"[^\W_]+")
_MIX = np.uint32(0x9E3779B1)
_FOLDED = bytes(range(256)).lower().translate(bytes.maketrans(b"123456789", b"000000000"))


class _Run(NamedTuple):
    """Texts laid end to end, each after a gap that no n-gram can bridge."""

    starts: NDArray[np.intp]
    """Where each text's n-grams begin. The first few of them lead in from the gap."""
    counts: NDArray[np.intp]
    scales: Floats
    slots: NDArray[np.uint32]
    """For each size, the slot of the n-gram that ends at each position."""


@dataclass
class Ngrams(Part):
    """Runs of characters, with a text's start and end marked. Case and digits are all alike."""

    sizes: list[int] = field(default_factory=lambda: [3, 4, 5])
    bits: int = 19
    letters: int = 96
    """How much of each text is read."""

    def matrix(self, texts: Sequence[str]) -> tuple[Floats, NDArray[Any], NDArray[Any]]:
        values, slots, sizes = [], [], [np.zeros(1, np.intp)]
        for run in self._runs(texts):
            rows = np.repeat(np.arange(len(run.starts)), run.counts)
            keys, repeats = np.unique(rows << self.bits | run.slots, return_counts=True)
            values.append((repeats * run.scales[keys >> self.bits]).astype(np.float32))
            slots.append((keys & (1 << self.bits) - 1).astype(np.int32))
            sizes.append(np.bincount(keys >> self.bits))
        return np.concatenate(values), np.concatenate(slots), np.concatenate(sizes).cumsum()

    def scores(self, texts: Sequence[str], weights: Floats) -> Floats:
        sums = [
            np.add.reduceat(_pushes(run, weights), run.starts, dtype=np.float64) * run.scales
            for run in self._runs(texts)
        ]
        return np.concatenate(sums)

    def strongest(self, texts: Sequence[str], weights: Floats, signs: Floats) -> list[list[str]]:
        by_text = []
        for run in self._runs(texts):
            pushes = _pushes(run, weights)
            by_text += [pushes[start:end] for start, end in pairwise([*run.starts, len(pushes)])]
        return [
            _strongest_tokens(text[: self.letters], (pushes * sign).tolist())
            for text, pushes, sign in zip(texts, by_text, signs, strict=True)
        ]

    def _runs(self, texts: Sequence[str]) -> Iterator[_Run]:
        longest, letters = max(self.sizes), self.letters
        gap = "\n" * (longest - 1)
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            cut = [text[:letters] for text in texts[first : first + _TEXTS_AT_ONCE]]
            counts = np.fromiter(map(len, cut), np.intp, len(cut)) + len(gap)
            joined = gap.join(["", *cut, ""]).encode("latin-1", "replace").translate(_FOLDED)
            codes = np.frombuffer(joined, np.uint8).astype(np.uint32)
            hashes = np.zeros(len(codes) - len(gap), np.uint32)
            by_size = []
            for size in range(1, longest + 1):
                hashes = (hashes + codes[longest - size : len(codes) + 1 - size]) * _MIX
                if size in self.sizes:
                    by_size.append(hashes)
            slots = np.array(by_size) >> np.uint32(32 - self.bits)
            scales = (counts * len(self.sizes)) ** -0.5
            yield _Run(counts.cumsum() - counts, counts, scales, slots)


def _pushes(run: _Run, weights: Floats) -> Floats:
    """At each position, the weight of the n-grams that end there."""
    return np.asarray(np.add.reduce(weights_at(weights, run.slots)))


def _strongest_tokens(text: str, pushes: list[float]) -> list[str]:
    """A token is credited with the n-grams that end in it, or on the character after it."""
    weighed = {
        token[0]: sum(pushes[token.start() : token.end() + 1]) for token in _TOKEN.finditer(text)
    }
    ranked = sorted(weighed, key=weighed.__getitem__, reverse=True)
    shown = [token for token in ranked if weighed[token] > 0 and len(token) > 1][:_SHOWN]
    return [token for token in weighed if token in (shown or ranked[:1])]
