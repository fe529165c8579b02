"""A brand's name where it does not belong: spelled out, disguised or mistyped."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick

from tellwhy.detect.url.brands import (
    SAME_SHAPE,
    SHORTEST_DISGUISED,
    Brand,
    Name,
    all_brands,
    name_words,
)
from tellwhy.language.lookalikes import skeleton
from tellwhy.read.links.hosts import split_host, to_unicode

_SHORTEST_DISTINCT = 6
"""A name of this length is not met by chance inside another word, or one letter away from one."""

_SAME_BYTES = bytes(SAME_SHAPE.get(code, code) for code in range(256))
_NEAR_BY_CHANCE = frozenset(
    {"correo", "goggle", "interact", "revolt", "shoppe", "spotty", "strata", "telecom"}
)


class Mention(NamedTuple):
    """A brand's name in a piece of a link."""

    brand: Brand
    written: str
    disguised: bool
    """Written with other characters, or a letter off."""
    distinct: bool
    """False where it may as well be a common word, or the start of one."""
    forged: bool = False
    """A whole word made to read as the name, which neither chance nor a typing slip explains."""


def lookalike_of(host: str) -> Brand | None:
    """The brand that a domain imitates, as `paypa1.com` and `paypal-help.com` do PayPal."""
    domain = split_host(host.lower())[0]
    label = domain.partition(".")[0]
    found = [*(mention for _, mention in mentions([label])), mistyped_brand(label)]
    brands = [mention.brand for mention in found if mention and mention.distinct]
    return brands[0] if brands and not any(brand.owns(domain) for brand in brands) else None


def mentions(pieces: Sequence[str]) -> Iterator[tuple[int, Mention]]:
    """Each brand's name in lower-case hosts or paths, with the position of its piece."""
    decoded = {row: to_unicode(piece) for row, piece in enumerate(pieces) if "xn--" in piece}
    shown = list(pieces)
    for row, piece in decoded.items():
        shown[row] = skeleton(piece)
    text = "\n".join(["", *shown, ""])
    ends = accumulate(len(piece) + 1 for piece in shown)
    row, row_end = -1, 0
    finder, names = _finder()
    for index, start, end in finder.find_matches_as_indexes(_shapes(text), overlapping=True):
        brand, spelling, is_common = names[index]
        size = end - start
        starts_word = not text[start - 1].isalpha()
        if not starts_word and (is_common or size < _SHORTEST_DISTINCT):
            continue
        is_word = starts_word and not text[end].isalpha()
        written = text[start:end]
        disguised = written != spelling or spelling not in _real_spellings()
        if (size < 4 and not is_word) or (disguised and size < SHORTEST_DISGUISED):
            continue
        while start > row_end:
            row, row_end = row + 1, next(ends)
        if row in decoded and written not in decoded[row]:
            written, disguised = decoded[row], True
        distinct = (is_word or size >= _SHORTEST_DISTINCT) and (disguised or not is_common)
        by_chance = size < _SHORTEST_DISTINCT and written.isascii() and written.isalpha()
        forged = disguised and is_word and not by_chance
        yield row, Mention(brand, written, disguised, distinct, forged)


def mistyped_brand(label: str) -> Mention | None:
    """The brand whose name is one letter, or one swap, away from a word of a domain's name.

    The first letter must be right: most words that differ there, as finance from Binance, are real.
    """
    by_start, by_end = _typo_index()
    for word in label.split("-"):
        size = len(word)
        same_start = by_start.get((word[:3], size), ())
        for name in same_start + by_end.get((word[:1], word[-3:], size), ()):
            if _one_edit_apart(word, name.spelling) and word not in _innocent_words():
                return Mention(name.brand, word, disguised=True, distinct=True)
    return None


def _one_edit_apart(word: str, name: str) -> bool:
    while word and word[0] == name[:1]:
        word, name = word[1:], name[1:]
    swapped = word[1::-1] + word[2:]
    return word[1:] in (name, name[1:]) or name in (swapped, name[:1] + word)


@cache
def _names() -> list[Name]:
    names = []
    for brand in all_brands():
        for name in brand.names:
            words = name_words(name)
            spellings = dict.fromkeys(("".join(words), "-".join(words)))
            names += [
                Name(brand, s, name[0] == "?")
                for s in spellings
                if re.fullmatch("[-a-z0-9]{3,}", s)
            ]
    return names


@cache
def _real_spellings() -> frozenset[str]:
    return frozenset(name.spelling for name in _names())


@cache
def _innocent_words() -> frozenset[str]:
    return _NEAR_BY_CHANCE | _real_spellings()


@cache
def _finder() -> tuple[BytesAhoCorasick, list[Name]]:
    names = {
        _shapes(spelling): Name(brand, spelling, is_common)
        for brand, real, is_common in _names()
        for spelling in {real, real.replace("m", "rn"), real.replace("w", "vv")}
    }
    return BytesAhoCorasick(list(names)), list(names.values())


def _shapes(text: str) -> bytes:
    """One byte for each character, and the same for those that are written for one another."""
    return text.encode("ascii", "replace").translate(_SAME_BYTES)


_Index = dict[tuple[str | int, ...], tuple[Name, ...]]


@cache
def _typo_index() -> tuple[_Index, _Index]:
    """One edit leaves a long name's start or its end alone, and its length nearly so."""
    by_start: _Index = defaultdict(tuple)
    by_end: _Index = defaultdict(tuple)
    for name in _names():
        word = name.spelling
        if len(word) >= _SHORTEST_DISTINCT and not name.is_common and "-" not in word:
            by_start[word[:2] + word[3], len(word)] += (name,)  # Its third and fourth swapped.
            for size in range(max(len(word) - 1, _SHORTEST_DISTINCT), len(word) + 2):
                by_start[word[:3], size] += (name,)
                by_end[word[0], word[-3:], size] += (name,)
    return by_start, by_end
