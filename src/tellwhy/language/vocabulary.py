"""Which words exist, which follow one another, and which are one slip of the keys from a token.

Tokens are bytes, as `tokens_of` gives them. `training/spelling.py` builds the shipped vocabulary.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from tellwhy.language.characters import CharacterMap
from tellwhy.language.keyboard import NEIGHBOURS
from tellwhy.language.lookalikes import latin_twin, script
from tellwhy.learn import model_file

LONGEST_WORD = 18
_SPARE_BITS = 15
_SHIPPED = Path(__file__).parent.parent / "models" / f"spelling{model_file.SUFFIX}"
_KEY_PAIRS = frozenset((ord(key), ord(one)) for key in NEIGHBOURS for one in NEIGHBOURS[key])


class Slip(IntEnum):
    """How a word came to be written as another token."""

    SWAPPED = 0
    DROPPED = 1
    BESIDE = 2
    """A letter is replaced by the key beside it."""
    DOUBLED = 3
    """A letter is added that repeats its neighbour, or is the key beside it."""
    REPLACED = 4
    """A letter is replaced by one from across the keyboard, which fingers do not do."""
    ADDED = 5
    """A letter from across the keyboard is added."""


@dataclass
class Vocabulary(model_file.Part):
    """Common words by name, and rare words and pairs of words by their sorted checksums."""

    spellings: NDArray[np.uint8]
    """The common words with spaces between, the `sure_count` that are beyond doubt first."""
    sure_count: int
    zipf: NDArray[np.uint8]
    """For each common word, ten times the logarithm of its uses in a billion words."""
    near_keys: NDArray[np.uint32]
    """Of each common word, whole and less each of its letters."""
    near_words: NDArray[np.uint16]
    rare_keys: NDArray[np.uint32]
    pair_keys: NDArray[np.uint32]

    @cached_property
    def sure(self) -> frozenset[bytes]:
        """The tokens that are never taken for a slip."""
        return frozenset([b"", *self._words[: self.sure_count]])

    @cached_property
    def commonness(self) -> dict[bytes, int]:
        """The `zipf` of each common word."""
        return dict(zip(self._words, self.zipf.tolist(), strict=True))

    def has(self, token: bytes) -> bool:
        """Whether a token is a word, however rare."""
        return token in self.commonness or crc32(token) in self._rare

    def pairs(self, before: bytes, word: bytes, after: bytes) -> int:
        """With how many of its two neighbours a word is often seen."""
        return self.is_pair(before, word) + self.is_pair(word, after)

    def is_pair(self, first: bytes, second: bytes) -> bool:
        """Whether one word is often seen before the other."""
        return pair_key(first, second) in self._pairs

    def near(self, token: bytes) -> list[tuple[bytes, Slip]]:
        """The words that one slip would turn into this token."""
        likely = self.alike(token)
        return [(word, slip) for word in likely if (slip := slip_between(word, token)) is not None]

    def alike(self, token: bytes) -> list[bytes]:
        """Those words and a few others, found without comparing their letters."""
        numbers, words = self.near_words.data, self._words
        found = {numbers[at] for at in self._near.places(near_keys(token))}
        return [words[number] for number in sorted(found)]

    @cached_property
    def _near(self) -> "_Checksums":
        return _Checksums(self.near_keys)

    @cached_property
    def _rare(self) -> "_Checksums":
        return _Checksums(self.rare_keys)

    @cached_property
    def _pairs(self) -> "_Checksums":
        return _Checksums(self.pair_keys)

    @cached_property
    def _words(self) -> list[bytes]:
        return self.spellings.tobytes().split()


class _Checksums:
    """Sorted checksums, indexed by their first bits so that a search takes a step or two."""

    def __init__(self, keys: NDArray[np.uint32]) -> None:
        counts = np.bincount(keys >> _SPARE_BITS, minlength=1 << 32 - _SPARE_BITS)
        self._keys, self._starts = keys.data, np.append(0, counts.cumsum()).astype(np.int32).data

    def __contains__(self, key: int) -> bool:
        bucket = key >> _SPARE_BITS
        return key in self._keys[self._starts[bucket] : self._starts[bucket + 1]]

    def places(self, wanted: list[int]) -> list[int]:
        """Every place at which one of these stands."""
        keys, starts, found = self._keys, self._starts, []
        for key in wanted:
            at, end = starts[key >> _SPARE_BITS], starts[(key >> _SPARE_BITS) + 1]
            while at < end:
                if keys[at] == key:
                    found.append(at)
                at += 1
        return found


@cache
def vocabulary() -> Vocabulary:
    """The shipped vocabulary."""
    shipped: Vocabulary = model_file.load(_SHIPPED)
    return shipped


def tokens_of(text: str) -> list[bytes]:
    """The text split at each single gap, so that the tokens' lengths lead back to their places.

    Latin letters lose case and accents. A letter that only looks Latin becomes a capital.
    """
    return _FOLDED(text).astype(np.uint8).tobytes().split(b" ")


def near_keys(word: bytes) -> list[int]:
    """Two words within one slip of each other share one of these."""
    return [crc32(word[at + 1 :], crc32(word[:at])) for at in range(len(word) + 1)]


def pair_key(first: bytes, second: bytes) -> int:
    """All numbers count as one word."""
    return crc32(
        (b"9" if first.isdigit() else first) + b" " + (b"9" if second.isdigit() else second)
    )


def slip_between(word: bytes, token: bytes) -> Slip | None:
    """The one slip that turns a word into a token, if there is one."""
    at, shorter = 0, min(len(word), len(token))
    while at < shorter and word[at] == token[at]:
        at += 1
    if word[at + 1 :] == token[at:] and len(word) > len(token):
        return Slip.DROPPED
    if word[at:] == token[at + 1 :] and len(word) < len(token):
        around = word[max(at - 1, 0) : at + 1]
        is_near = any(one == token[at] or (one, token[at]) in _KEY_PAIRS for one in around)
        return Slip.DOUBLED if is_near else Slip.ADDED
    if len(word) != len(token) or at == shorter:
        return None
    if word[at + 1 :] == token[at + 1 :]:
        return Slip.BESIDE if (word[at], token[at]) in _KEY_PAIRS else Slip.REPLACED
    is_swap = word[at : at + 2] == token[at : at + 2][::-1] and word[at + 2 :] == token[at + 2 :]
    return Slip.SWAPPED if is_swap else None


def _fold(character: str) -> str:
    if character.isdecimal():
        return character if character in "013" else "9"
    if character in "@$'’":
        return character.replace("’", "'")
    if not character.isalpha():
        return " "
    twin = "s" if character == "ß" else latin_twin(character)
    if not twin.isascii():
        return "#"
    return twin.lower() if script(character) == "LATIN" else twin.upper()


_FOLDED = CharacterMap(_fold)
