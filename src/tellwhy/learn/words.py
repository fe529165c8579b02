"""Hashes the words of a whole batch of texts at once, in any script."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tellwhy.core.scores import Floats
from tellwhy.learn.hashed import weights_at
from tellwhy.learn.model_file import Part

_GAP, _LETTER, _ALONE = 0, 1, 2
_GAPS = (
    *((0, 0x2F), (0x3A, 0x40), (0x5B, 0x60), (0x7B, 0xBF), (0x2000, 0x2BFF), (0x3000, 0x303F)),
    *((0xD800, 0xF8FF), (0xFE00, 0xFE6F), (0xFF00, 0xFF0F), (0xFF1A, 0xFF20), (0xFFF0, 0xFFFF)),
)
# Thai, kana, Chinese and Korean are not split by spaces into short words, so each character is one.
_UNSPACED = ((0x0E00, 0x0E7F), (0x3040, 0x30FF), (0x3400, 0x9FFF), (0xAC00, 0xD7AF))
_SIGNS = "$£€¥₹%!?"

_STEM_LETTERS = 5
_SHOWN = 6
_CHARACTERS_AT_ONCE = 1 << 16  # keeps the arrays within the processor's cache
_BASE = np.uint64(0x9E3779B97F4A7C15)
_MIX = np.uint64(0xD6E8FEB86659FD93)


class _Pieces(NamedTuple):
    text: str
    rows: NDArray[Any]
    slots: NDArray[Any]
    starts: NDArray[Any]
    ends: NDArray[Any]


@dataclass
class Words(Part):
    """Words, their first letters and pairs of them; each counts once, and all digits are alike."""

    bits: int = 19
    letters: int = 4000
    """How much of each text is read."""

    def matrix(self, texts: Sequence[str]) -> tuple[Floats, NDArray[Any], NDArray[Any]]:
        keys = np.concatenate(
            [
                self._distinct(self._pieces(texts[start:end])) + (start << self.bits)
                for start, end in self._runs(texts)
            ]
        )
        starts = keys.searchsorted(np.arange(len(texts) + 1) << self.bits)
        counts = starts[1:] - starts[:-1]
        # Added to the count so that a few words cannot weigh as much as a whole message.
        values = ((counts + 20.0).astype(np.float32) ** -0.5).repeat(counts)
        return values, keys & (1 << self.bits) - 1, starts

    def scores(self, texts: Sequence[str], weights: Floats) -> Floats:
        values, slots, starts = self.matrix(texts)
        terms = np.concatenate([values * weights_at(weights, slots), [0.0]])
        return np.where(starts[1:] > starts[:-1], np.add.reduceat(terms, starts[:-1]), 0.0)

    def strongest(self, texts: Sequence[str], weights: Floats, signs: Floats) -> list[list[str]]:
        found: list[list[str]] = []
        for start, end in self._runs(texts):
            pieces = self._pieces(texts[start:end])
            pushes = weights_at(weights, pieces.slots) * signs[start:end].take(pieces.rows)
            helping = (pushes > 0).nonzero()[0]
            ranked = helping[np.lexsort((-pushes[helping], pieces.rows[helping]))]
            bounds = pieces.rows[ranked].searchsorted(np.arange(end - start + 1)).tolist()
            for first, last in pairwise(bounds):
                found.append(_spell(pieces, ranked[first : min(last, first + 5 * _SHOWN)]))
        return found

    def _runs(self, texts: Sequence[str]) -> list[tuple[int, int]]:
        runs, start, letters = [], 0, 0
        for row, text in enumerate(texts):
            if letters > _CHARACTERS_AT_ONCE:
                runs.append((start, row))
                start, letters = row, 0
            letters += min(len(text), self.letters) + 1
        return [*runs, (start, len(texts))]

    def _pieces(self, texts: Sequence[str]) -> _Pieces:
        lowered = [text[: self.letters].lower() for text in texts]
        text = f" {' '.join(lowered)} "
        points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        roles, codes = _alphabet()
        role = roles.take(points, mode="clip")
        apart = (role[1:] & role[:-1]) != _LETTER
        starts = (apart & (role[1:] != _GAP)).nonzero()[0] + 1
        ends = (apart & (role[:-1] != _GAP)).nonzero()[0] + 1
        rows = np.array([len(part) + 1 for part in lowered]).cumsum().searchsorted(starts)

        # A polynomial hash of any stretch is a difference of two running sums.
        powers, inverses = _powers(len(points).bit_length())
        sums = (codes.take(points, mode="clip") * powers[: len(points)]).cumsum()
        before, shift = sums[starts - 1], inverses[starts]
        words = (sums[ends - 1] - before) * shift
        long = (ends - starts > _STEM_LETTERS).nonzero()[0]
        stems = (sums[starts[long] + _STEM_LETTERS - 1] - before[long]) * shift[long]
        paired = (rows[1:] == rows[:-1]).nonzero()[0]
        pairs = words[paired] * _MIX + words[paired + 1]
        hashes = np.concatenate([words, stems, pairs])
        return _Pieces(
            text,
            np.concatenate([rows, rows[long], rows[paired]]),
            ((hashes * _MIX) >> np.uint64(64 - self.bits)).view(np.int64),
            np.concatenate([starts, starts[long], starts[paired]]),
            np.concatenate([ends, ends[long], ends[paired + 1]]),
        )

    def _distinct(self, pieces: _Pieces) -> NDArray[Any]:
        keys = np.sort(pieces.rows << self.bits | pieces.slots)
        return np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])


def _spell(pieces: _Pieces, chosen: NDArray[Any]) -> list[str]:
    shown: list[str] = []
    for start, end in zip(
        pieces.starts[chosen].tolist(), pieces.ends[chosen].tolist(), strict=True
    ):
        piece = " ".join(pieces.text[start:end].split())
        worded = 1 < len(piece) <= 40 and not any(map(str.isdigit, piece))
        if worded and not any(piece in other or other in piece for other in shown):
            shown.append(piece)
            if len(shown) == _SHOWN:
                break
    return shown


@cache
def _alphabet() -> tuple[NDArray[np.uint8], NDArray[np.uint64]]:
    roles = np.full(0x10000, _LETTER, np.uint8)
    for role, ranges in ((_GAP, _GAPS), (_ALONE, _UNSPACED)):
        for first, last in ranges:
            roles[first : last + 1] = role
    roles[[ord(sign) for sign in _SIGNS]] = _ALONE
    codes = np.arange(0x10000, dtype=np.uint64)
    codes[ord("0") : ord("9") + 1] = ord("0")
    return roles, codes


@cache
def _powers(bits: int) -> tuple[NDArray[Any], NDArray[Any]]:
    inverse = np.uint64(pow(int(_BASE), -1, 1 << 64))
    return np.cumprod(np.full(1 << bits, _BASE)), np.cumprod(np.full(1 << bits, inverse))
