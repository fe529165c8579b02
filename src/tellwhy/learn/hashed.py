"""A linear model over hashed pieces of text, which gives a text column one feature: its score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tellwhy.core.scores import Floats
from tellwhy.core.signal import Column
from tellwhy.learn.model_file import Part

# Every half-precision number. NumPy converts them slowly, and a whole model would take 10 ms.
_SINGLES: Floats = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)


class Hasher(Protocol):
    """Cuts texts into pieces, and gives each piece one of `2 ** bits` slots. It is a `Part`."""

    @property
    def bits(self) -> int: ...

    def matrix(self, texts: Sequence[str]) -> tuple[Floats, NDArray[Any], NDArray[Any]]:
        """The values, slots and row starts of a sparse matrix with a row for each text."""

    def scores(self, texts: Sequence[str], weights: Floats) -> Floats:
        """That matrix times `weights`."""

    def strongest(self, texts: Sequence[str], weights: Floats, signs: Floats) -> list[list[str]]:
        """For each text, the few pieces that pushed its score furthest the way of its sign."""


class TextEncoder(Part):
    """An encoder of a text column, which can point at what it went by."""

    def strongest(self, texts: Sequence[str], signs: Floats) -> list[list[str]]:
        """The pieces of each text that weighed most: against it for a sign of 1, else for it."""
        raise NotImplementedError


@dataclass
class TextScore(TextEncoder):
    """The linear encoder of a text column."""

    column: str
    hasher: Hasher
    weights: Floats
    """Stored at half precision."""
    bias: float

    @property
    def features(self) -> list[str]:
        return [self.column]

    def encode(self, values: Column) -> Floats:
        return (self.hasher.scores(values, self.weights) + self.bias)[:, None]

    def strongest(self, texts: Sequence[str], signs: Floats) -> list[list[str]]:
        return self.hasher.strongest(texts, self.weights, signs)


def weights_at(weights: Floats, slots: NDArray[Any]) -> Floats:
    """The weights of some slots, at single precision."""
    picked = weights.take(slots, mode="wrap")
    if picked.dtype != np.float16:
        return picked.astype(np.float32)
    return _SINGLES.take(picked.view(np.uint16), mode="wrap")
