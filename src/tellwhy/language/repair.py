"""Undoes disguised spelling before a model reads it, and keeps each disguise as evidence."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from tellwhy.language.lexicon import known_words, watched_words
from tellwhy.language.lookalikes import LOOKALIKES, latin_twin, script, skeleton
from tellwhy.language.respelling import respellings
from tellwhy.language.shapes import plain_form, shape_of


class Trick(StrEnum):
    """The ways of disguising a word."""

    INVISIBLE = "invisible"
    STYLED = "styled"
    MARKS = "marks"
    LOOKALIKE = "lookalike"
    SPACED = "spaced"
    DIGITS = "digits"


class Disguise(NamedTuple):
    """One disguised word: the trick, the word as written, and the word with that trick undone."""

    trick: Trick
    written: str
    plain: str


@dataclass(frozen=True, slots=True)
class Repaired:
    """A text as a person would read it (case, accents and layout kept), and what was undone."""

    text: str
    disguises: tuple[Disguise, ...]
    mended: int = 0
    """How many split or mistyped words were mended. Those are no evidence."""


def repair(text: str) -> Repaired:
    """Undo the disguises in a text, and mend its words."""
    return mend(unmask(text), len(text))


def mend(unmasked: Repaired, reach: int) -> Repaired:
    """Join the split words, and respell the mistyped ones, in the first `reach` characters."""
    text, pieces, position = unmasked.text, [], 0
    head = text if len(text) <= reach else text[: text.rfind(" ", 0, reach) + 1]
    for start, end, plain in respellings(head):
        pieces += [text[position:start], plain]
        position = end
    return Repaired("".join(pieces) + text[position:], unmasked.disguises, len(pieces) // 2)


def unmask(text: str) -> Repaired:
    """Undo the tricks with characters. Honest uses of the same characters are not evidence."""
    disguises: list[Disguise] = []
    shape = shape_of(text)
    for trick, find_edits in _STEPS.items():
        pieces, position = [], 0
        for start, end, plain, is_evidence in find_edits(text, shape):
            pieces += [text[position:start], plain]
            position = end
            if is_evidence:
                disguises.append(Disguise(trick, text[start:end], plain))
        if pieces:
            text = "".join(pieces) + text[position:]
            shape = shape_of(text)
    return Repaired(text, tuple(disguises))


# Each step below reads a text and its shape (see shapes.py), and yields its edits in order:
# start, end, replacement, and whether no honest writer would have produced the original.
_Edits = Iterator[tuple[int, int, str, bool]]


def _words(seed: bytes, letters: bytes) -> Callable[[bytes], Iterator[tuple[int, int]]]:
    """A finder of the runs of `letters` that hold `seed`, which skips the rest at C speed."""
    next_seed = re.compile(seed).search
    word_end = re.compile(b"[^" + letters + b"]|$").search
    gaps = bytes(byte in letters for byte in range(256))

    def find(shape: bytes) -> Iterator[tuple[int, int]]:
        end = 0
        while (found := next_seed(shape, end)) and (after := word_end(shape, found.start() + 1)):
            start = end + shape[end : found.start()].translate(gaps).rfind(0) + 1
            end = after.start()
            yield start, end

    return find


_INVISIBLE = b"zh"
_WORDS_WITH_INVISIBLE = _words(b"[zh]", b"a19cfkswmzh")
# Honest mail splits a date or an address once, to stop phones from making a link of it. A soft
# hyphen between syllables, or a break hint between Japanese words, is typography.
_SPLIT = re.compile(rb"(?<=[acfs])z[zh]*+(?=[acfs])")
_SPLIT_EVERYWHERE = re.compile(rb"(?:h[acf]){4}|(?:zk){4}|[acfs]zz++[acfs]")


def _drop_invisible(text: str, shape: bytes) -> _Edits:
    if b"z" not in shape and b"h" not in shape:
        return
    for start, end in _WORDS_WITH_INVISIBLE(shape):
        word = shape[start:end]
        plain = "".join(
            c for c, s in zip(text[start:end], word, strict=True) if s not in _INVISIBLE
        )
        splits = len(_SPLIT.findall(word))
        is_hiding = splits > 1 or (splits == 1 and _is_known(plain))
        yield start, end, plain, is_hiding or _SPLIT_EVERYWHERE.search(word) is not None


_WORDS_WITH_STYLE = _words(b"[sw]", b"a19sw")
_SHORTEST_STYLED = 4  # shorter runs are mathematics, phonetics, or emoji such as a circled M


def _unstyle(text: str, shape: bytes) -> _Edits:
    if b"s" not in shape and b"w" not in shape:
        return
    full_width_is_native = b"k" in shape
    for start, end in _WORDS_WITH_STYLE(shape):
        word = shape[start:end]
        plain = "".join(
            latin_twin(c) if s == ord("s") else plain_form(c)
            for c, s in zip(text[start:end], word, strict=True)
        )
        is_styled = b"s" in word or not full_width_is_native
        is_word = sum(c.isascii() and c.isalpha() for c in plain) >= _SHORTEST_STYLED
        is_flaunted = word.count(b"a") <= len(word) // 2 or _is_known(plain)
        yield start, end, plain, is_styled and is_word and is_flaunted


_WORDS_WITH_MARKS = _words(b"m(?<=[a1cfk]m)", b"a1cfkm")
# Yoruba, Navajo and phonetics leave a mark or two that no composed letter absorbs.
_STACKED = re.compile(rb"[a1]mmm|(?:[a1]m++){3}")
_LONGEST_WORD = 200  # composing takes quadratic time in the height of a stack


def _unstack(text: str, shape: bytes) -> _Edits:
    for start, end in _WORDS_WITH_MARKS(shape):
        plain = text[start:end]
        if b"m" * _LONGEST_WORD not in shape[start:end]:
            plain = unicodedata.normalize("NFC", plain)
        if is_stacked := _STACKED.search(shape_of(plain)) is not None:
            letters = zip(text[start:end], shape[start:end], strict=True)
            plain = "".join(c for c, s in letters if s != ord("m"))
        if plain != text[start:end]:
            yield start, end, plain, is_stacked


_WORDS_WITH_LOOKALIKE = _words(b"c", b"a1cf")
_MIXED_WORDS = _words(b"a(?:(?<=[cf]a)|(?=[cf]))", b"a1cf")
_ENCLOSED_LOOKALIKE = re.compile(rb"ac++a")
_ENCLOSED_LATIN = re.compile(rb"[cf]a++[cf]")
_CYRILLIC_OF = {letter: LOOKALIKES[letter][0] for letter in "aceopxykABCEHKMOPTXY"}


def _unmix(text: str, shape: bytes) -> _Edits:
    if b"c" not in shape and b"f" not in shape:
        return
    # In a text that is really Russian or Greek, a word wholly of lookalikes is just a word.
    is_latin = b"f" not in shape and shape.count(b"a") > shape.count(b"c")
    for start, end in (_WORDS_WITH_LOOKALIKE if is_latin else _MIXED_WORDS)(shape):
        written, word = text[start:end], shape[start:end]
        latin = "".join(
            latin_twin(c) if s == ord("c") else c for c, s in zip(written, word, strict=True)
        )
        if b"f" not in word and _is_known(latin):
            yield start, end, latin, True
        elif (b"f" in word or word.count(b"c") > word.count(b"a")) and not is_latin:
            cyrillic = "".join(_CYRILLIC_OF.get(c, c) for c in written)
            if set(map(script, cyrillic)) <= {"CYRILLIC", ""}:
                yield start, end, cyrillic, _ENCLOSED_LATIN.search(word) is not None
        elif _ENCLOSED_LOOKALIKE.search(word):
            yield start, end, latin, True
        elif is_latin and b"aaa" in word:  # a lookalike at one end may be a symbol, as in "μmol"
            yield start, end, latin, False


_LETTERS_AND_GAPS = bytes.maketrans(b"1cf.,", b"aaa  ")
_SINGLE_LETTERS = re.compile(rb" a a a(?: a(?= ))++")
_SAME_GAP = re.compile(r"\S(\W|_)\S(?:\1\S){2,}")
_LONGEST_INITIALS = 5  # "R.S.V.P" and "a.s.a.p" are honest


def _join_letters(text: str, shape: bytes) -> _Edits:
    for run in _SINGLE_LETTERS.finditer(b" " + shape.translate(_LETTERS_AND_GAPS) + b" "):
        position, limit = run.start(), run.end() - 1
        while position < limit:
            spaced = _SAME_GAP.match(text, position, limit)
            position = spaced.end() + 1 if spaced else position + 2
            if spaced and spaced[1] not in ",/\n" and _is_mostly_letters(plain := spaced[0][::2]):
                # Designers space out headings, so spaces count only in words that filters watch.
                is_dotted = not spaced[1].isspace() and len(plain) > _LONGEST_INITIALS
                yield *spaced.span(), plain, is_dotted or skeleton(plain) in watched_words()


_TOKENS_WITH_STAND_IN = _words(b"1(?:(?<=a1)|(?=a)(?<![ ,.]1)|(?=aaa))", b"a19.,cfkosw")
_WORD_IN_PUNCTUATION = re.compile(r"[(\[\"'“‘*]*+([\w@$|!]{4,20}?)[)\]\"'”’*.,:;?!]*+")
_READINGS = [str.maketrans("013457@$|!", letters) for letters in ("oieastasii", "oleastasll")]
_MAY_BE_A_CODE = re.compile(r".{4}|\d*\D+\d+|\d+\D+")  # "IPv4", "P45s", "50ms"
_CAPITAL_I_FOR_L = re.compile("(?<=[a-z])I+")


def _respell_digits(text: str, shape: bytes) -> _Edits:
    # Only known words are respelt, and only whole tokens: "b2b", "h264" and links are left alone.
    for start, end in _TOKENS_WITH_STAND_IN(shape):
        word = _WORD_IN_PUNCTUATION.fullmatch(text, start, end)
        if word and (plain := _known_word_behind(word[1])):
            yield *word.span(1), plain, True


@lru_cache(4096)
def _known_word_behind(written: str) -> str:
    with_l = _CAPITAL_I_FOR_L.sub(lambda run: "l" * len(run[0]), written)
    words = watched_words() if _MAY_BE_A_CODE.fullmatch(written) else known_words()
    for reading in _READINGS:
        plain = with_l.translate(reading)
        if plain != written and skeleton(plain) in words and _is_mostly_letters(written):
            return plain.upper() if written.isupper() else plain
    return ""


def _is_mostly_letters(word: str) -> bool:
    return 2 * sum(map(str.isalpha, word)) >= len(word)


def _is_known(word: str) -> bool:
    return skeleton(word) in known_words()


_STEPS: dict[Trick, Callable[[str, bytes], _Edits]] = {
    Trick.INVISIBLE: _drop_invisible,
    Trick.STYLED: _unstyle,
    Trick.MARKS: _unstack,
    Trick.LOOKALIKE: _unmix,
    Trick.SPACED: _join_letters,
    Trick.DIGITS: _respell_digits,
}
