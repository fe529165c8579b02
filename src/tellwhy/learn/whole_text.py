"""Hashes each text as one piece, for a column with a limited set of values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from tellwhy.core.scores import Floats
from tellwhy.learn.hashed import weights_at
from tellwhy.learn.model_file import Part


@dataclass
class WholeText(Part):
    """One slot for each distinct text."""

    bits: int = 17

    def matrix(self, texts: Sequence[str]) -> tuple[Floats, NDArray[Any], NDArray[Any]]:
        return np.ones(len(texts), np.float32), self._slots(texts), np.arange(len(texts) + 1)

    def scores(self, texts: Sequence[str], weights: Floats) -> Floats:
        return weights_at(weights, self._slots(texts))

    def strongest(self, texts: Sequence[str], weights: Floats, signs: Floats) -> list[list[str]]:
        return [[text] if text else [] for text in texts]

    def _slots(self, texts: Sequence[str]) -> NDArray[np.intp]:
        slots = {text: crc32(text.encode()) >> 32 - self.bits for text in set(texts)}
        return np.fromiter(map(slots.__getitem__, texts), np.intp, len(texts))
