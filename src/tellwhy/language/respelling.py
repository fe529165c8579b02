"""Joins split words and respells mistyped ones. Anyone can make a typo, so none is evidence."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tellwhy.language.lexicon import known_words
from tellwhy.language.vocabulary import LONGEST_WORD, Slip, slip_between, tokens_of, vocabulary

# Scores are on the scale of `Vocabulary.zipf`, where 10 is a factor of ten in likelihood.
_SLIP_COSTS = dict(zip(Slip, (0, 3, 2, 3, 22, 7), strict=True))
_OTHER_ENDING = 12
"""A token that differs only in its last letter is often just another form of the word."""
_FOR_EACH_PAIR = 14
_NEEDED_BY_LENGTH = {2: 80, 3: 62, 4: 45, 5: 36}
"""What a respelling must score: a short unknown token is as likely a name or an abbreviation."""
_NEEDED_IF_LONG = 28
_LONGEST_ACCIDENT = 4
"""A slip in a word this short often gives a rare word, which its neighbours can overrule."""
_RARE = 28
_TO_OVERRULE_A_WORD = 36
_MAY_BE_A_NAME = 8
_MOST_CANDIDATES = 3
_FEW_DOUBTS = 4
_MOST_DOUBTFUL = 0.65
_SHORT = 70
_ENGLISH = frozenset(b"the and you your to of for this that with is are be on it have from".split())
_ENGLISH_WORDS = 4
_READINGS = [bytes.maketrans(b"013@$", letters) for letters in (b"oieas", b"oleas")]
_LOWER_CASE = bytes(range(ord("a"), ord("z") + 1))
_IN_AN_ADDRESS = re.compile(r"[/\\_=]|\w[.@]\w")
_ADDRESS_REACH = 40
_SPELT_WITH_CARE = re.compile("[a-z][A-Z]|[\u00c0-\u024f\u1e00-\u1eff]")


class _Doubt(NamedTuple):
    """What a token that is not surely a word could stand for."""

    candidates: list[tuple[int, bytes]]
    """Each word with its score, less what is needed, before its neighbours are heard."""
    is_word: bool


def respellings(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and spelling of each word that is split, or a slip from a common one."""
    sure, common = vocabulary().sure, vocabulary().commonness
    tokens = tokens_of(f" {text} ")
    doubts = [at for at, token in enumerate(tokens) if token not in sure and not token.isdigit()]
    # In a language that the vocabulary lacks, every word would be taken for a slip.
    if len(doubts) > max(_FEW_DOUBTS, _MOST_DOUBTFUL * (len(tokens) - tokens.count(b""))):
        return
    # Of other languages it knows too few forms to tell a slip from an ending, so it only joins.
    may_respell = len(tokens) < _SHORT or len(_ENGLISH.intersection(tokens)) >= _ENGLISH_WORDS
    passed, position = 1, 0
    for at in doubts:
        if at < passed:
            continue
        before, token, after = tokens[at - 1 : at + 2]
        first, last, score = at, at, 0
        if before and at > passed and before + token in common and _is_split(tokens, at - 1):
            first, word = at - 1, before + token
        elif after and token + after in common and _is_split(tokens, at):
            last, word = at + 1, token + after
        elif may_respell and (doubt := _doubt(token)):
            score, word = _likeliest(doubt, tokens, at)
            if not word:
                continue
        else:
            continue
        start = position + sum(map(len, tokens[passed:first])) + first - passed
        end = start + sum(map(len, tokens[first : last + 1])) + last - first
        passed, position = last + 1, end + 1
        written = text[start:end]
        plain = written.replace(" ", "") if last > first else _in_case_of(written, word, score)
        if plain not in ("", written) and not _is_in_an_address(text, start, end):
            yield start, end, plain


def _is_split(tokens: list[bytes], at: int) -> bool:
    """Whether this token and the next are likelier as the one word that they spell together."""
    words = vocabulary()
    (before, after), (left, right) = _neighbours(tokens, at, at + 1), tokens[at : at + 2]
    score = words.commonness[left + right] + _FOR_EACH_PAIR * words.pairs(
        before, left + right, after
    )
    rarer = min(words.commonness.get(left, 0), words.commonness.get(right, 0))
    # Pieces of a letter or two are common as initials and abbreviations, less so beside a word.
    return score > max(rarer - 2 * len(left + right), _NEEDED_BY_LENGTH.get(len(left + right), 0))


def _likeliest(doubt: _Doubt, tokens: list[bytes], at: int) -> tuple[int, bytes]:
    """The word that a token stands for among its neighbours, if any, after its score."""
    words = vocabulary()
    before, after = _neighbours(tokens, at, at)
    if doubt.is_word and words.pairs(before, tokens[at], after):
        return 0, b""
    best, found = 0, b""
    for score, word in doubt.candidates:
        pairs = words.pairs(before, word, after)
        if score + _FOR_EACH_PAIR * pairs > best and (pairs or not doubt.is_word):
            best, found = score + _FOR_EACH_PAIR * pairs, word
    return best, found


def _neighbours(tokens: list[bytes], first: int, last: int) -> tuple[bytes, bytes]:
    """The tokens on either side of some, across a mark of punctuation too."""
    before = tokens[first - 1] or tokens[max(first - 2, 0)]
    return before, tokens[last + 1] or tokens[min(last + 2, len(tokens) - 1)]


@lru_cache(8192)
def _doubt(token: bytes) -> _Doubt | None:
    odd = token.translate(None, _LOWER_CASE)
    if (
        len(odd) > 1
        or odd == b"'"
        or (odd and len(token) < 3)
        or not 1 < len(token) <= LONGEST_WORD
    ):
        return None
    words = vocabulary()
    is_word = not odd and words.has(token)
    if is_word and len(token) > _LONGEST_ACCIDENT:
        return None
    needed = _NEEDED_BY_LENGTH.get(len(token), _NEEDED_IF_LONG)
    if is_word:
        needed = max(needed, words.commonness.get(token, _RARE) + _TO_OVERRULE_A_WORD)
    least = needed + 1 - 2 * _FOR_EACH_PAIR  # With both neighbours speaking for it.
    if odd:
        readings = {token.lower().translate(reading) for reading in _READINGS}
        scored = [(words.commonness.get(word, 0) + _FOR_EACH_PAIR, word) for word in readings]
        scored = [(score, word) for score, word in scored if word in words.commonness]
    else:
        scored = _likeliest_slips(token, least, is_word)
    possible = [(score - needed, word) for score, word in scored if score >= least]
    return _Doubt(sorted(possible)[-_MOST_CANDIDATES:], is_word) if possible else None


def _likeliest_slips(token: bytes, least: int, is_word: bool) -> list[tuple[int, bytes]]:
    """The words one slip away with their scores, from the commonest until no other could count."""
    common, scored = vocabulary().commonness, []
    for word in sorted(vocabulary().alike(token), key=common.__getitem__, reverse=True):
        if common[word] < least:
            break
        if is_word and word.decode() not in known_words():
            continue
        if (slip := slip_between(word, token)) is not None:
            scored.append((common[word] - _SLIP_COSTS[slip] - _ending_cost(word, token), word))
            if len(scored) >= _MOST_CANDIDATES:
                least = max(least, sorted(scored)[-_MOST_CANDIDATES][0])
    return scored


def _ending_cost(word: bytes, token: bytes) -> int:
    stem = max(len(word), len(token)) - 1
    return _OTHER_ENDING * (word[:stem] == token[:stem])


def _in_case_of(written: str, word: bytes, score: int) -> str:
    """The word in the letter case of what it replaces. Nothing for what may be meant as it is."""
    if _SPELT_WITH_CARE.search(written) or (not written.islower() and score <= _MAY_BE_A_NAME):
        return ""
    if written.isupper():
        return word.decode().upper()
    return word.decode().capitalize() if any(map(str.isupper, written[:2])) else word.decode()


def _is_in_an_address(text: str, start: int, end: int) -> bool:
    before = text[max(start - _ADDRESS_REACH, 0) : start + 1].split()[-1]
    after = text[end - 1 : end + _ADDRESS_REACH].split()[0]
    return _IN_AN_ADDRESS.search(f"{before} {after}") is not None
