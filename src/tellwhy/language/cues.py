"""Finds what a text is *doing* (threatening an account, asking for a code) in any language.

A model that learns from cues instead of words carries over to languages and senders it never saw.
"""

import re
from collections import defaultdict
from enum import StrEnum, auto
from functools import cache
from typing import NamedTuple

import numpy as np
from ahocorasick_rs import AhoCorasick
from numpy.typing import NDArray

from tellwhy.language.characters import CharacterMap, to_text
from tellwhy.language.lexicon import APOSTROPHE, NUMBER, fold, phrases


class Cue(StrEnum):
    """The concepts that phrases stand for; each is a section of the phrase files."""

    CREDENTIAL_LURE = auto()
    ACCOUNT_THREAT = auto()
    SECURITY_SCARE = auto()
    MAILBOX_QUOTA = auto()
    SHARED_DOCUMENT = auto()
    CODE_REQUEST = auto()
    NOT_YOU = auto()
    URGENCY = auto()
    CLICK_REQUEST = auto()
    GENERIC_GREETING = auto()
    PAYMENT_REQUEST = auto()
    BILLING_PROBLEM = auto()
    BANK_CHANGE = auto()
    GIFT_CARD = auto()
    EXECUTIVE_PRETEXT = auto()
    ADVANCE_FEE = auto()
    PRIZE = auto()
    REFUND = auto()
    CALL_LURE = auto()
    TECH_SUPPORT = auto()
    EXTORTION = auto()
    PARCEL_PROBLEM = auto()
    TOLL_FINE = auto()
    LEGAL_THREAT = auto()
    INVESTMENT = auto()
    JOB_OFFER = auto()
    NEW_NUMBER = auto()
    MOVE_TO_CHAT = auto()
    LOAN = auto()
    ADULT = auto()
    PHARMA = auto()
    GAMBLING = auto()
    SALES_PITCH = auto()
    PROMOTION = auto()
    ONE_TIME_CODE = auto()
    SAFETY_ADVICE = auto()
    IGNORE_IF_NOT_YOU = auto()
    TRANSACTION_NOTICE = auto()
    DELIVERY_NOTICE = auto()
    APPOINTMENT = auto()


REASSURING = frozenset(
    {
        Cue.ONE_TIME_CODE,
        Cue.SAFETY_ADVICE,
        Cue.IGNORE_IF_NOT_YOU,
        Cue.TRANSACTION_NOTICE,
        Cue.DELIVERY_NOTICE,
        Cue.APPOINTMENT,
    }
)

# The two halves of a phrase are at most this far apart, within one sentence. Chinese, Japanese
# and Korean say as much in a third of the characters.
_GAP, _DENSE_GAP, _FIRST_DENSE = 45, 16, "\u3000"
_SENTENCE_END = re.compile(r"(?<=\w{3})[.!?]\s|[。!?]\n|。|\n\s*\n")
_FIRST_NOT_LATIN = 0x370

_fold = CharacterMap(fold)
_Span = tuple[int, int]


class _Role(NamedTuple):
    """What finding a term means for one phrase: it may complete the phrase, or wait for more."""

    cue: Cue
    is_whole: bool
    waits_as: int | None
    completes: int | None


def find_cues(text: str) -> dict[Cue, list[str]]:
    """The cues in a (repaired) text, each with the passages that show it, as they were written."""
    spans = _cue_spans(text)
    # "We will never ask you to confirm your password" is no request to confirm a password.
    advice = np.zeros(len(text) if Cue.SAFETY_ADVICE in spans else 0, dtype=bool)
    for start, end in spans.get(Cue.SAFETY_ADVICE, ()):
        advice[start:end] = True
    found = {
        cue: [
            " ".join(text[start:end].split())
            for start, end in places
            if cue in REASSURING or not len(advice) or not advice[start:end].any()
        ]
        for cue, places in spans.items()
    }
    return {cue: list(dict.fromkeys(passages)) for cue, passages in found.items() if passages}


def _cue_spans(text: str) -> dict[Cue, list[_Span]]:
    """Where each cue is in the text; overlapping finds of one cue count once."""
    codes = _fold(f" {text} ")
    # Runs of spaces or digits count as one and "don't" as "dont"; `origin` leads back to the text.
    is_kept = codes > ord(NUMBER)
    is_kept[1:] |= codes[1:] != codes[:-1]
    is_kept &= codes != ord(APOSTROPHE)
    is_kept[0] = True
    origin = is_kept.nonzero()[0]
    automaton, meanings = _automaton(latin_only=bool(codes.max() < _FIRST_NOT_LATIN))

    spans: dict[Cue, list[_Span]] = {}
    waiting: dict[int, _Span] = {}
    folded = to_text(codes.take(origin))
    for term, first, after in automaton.find_matches_as_indexes(folded, overlapping=True):
        last, (gap, roles) = after - 1, meanings[term]
        for cue, is_whole, waits_as, completes in roles:
            if is_whole:
                _record(spans.setdefault(cue, []), _place(text, origin, first, last))
            elif completes in waiting and -1 <= first - waiting[completes][1] - 1 <= gap:
                start, end = _place(text, origin, waiting[completes][0], last)
                if not _SENTENCE_END.search(text, start, end):
                    _record(spans.setdefault(cue, []), (start, end))
            if waits_as is not None:
                waiting[waits_as] = first, last
    return spans


_REST_OF_WORD = re.compile(r"(?<=[^\W_])[0-9A-Za-zÀ-ÿА-яё]{0,20}|")


def _place(text: str, origin: NDArray[np.intp], first: int, last: int) -> _Span:
    """The stretch of the text behind a match, without its bounding spaces, in whole words."""
    start, end = origin.item(first) - 1, origin.item(last)
    if start < 0 or fold(text[start]) == " ":
        start = origin.item(first + 1) - 1
    if end > len(text) or fold(text[end - 1]) == " ":
        return start, end - 1
    rest = _REST_OF_WORD.match(text, end)
    return start, rest.end() if rest else end


def _record(places: list[_Span], span: _Span) -> None:
    if not places or span[0] >= places[-1][1]:
        places.append(span)
    elif span[0] <= places[-1][0]:
        places[-1] = span


@cache
def _automaton(*, latin_only: bool) -> tuple[AhoCorasick, list[tuple[int, list[_Role]]]]:
    """A finder of the terms, and for each the gap that it allows and its roles.

    Most texts need only the Latin-script languages, which halves the time to start.
    """
    roles: defaultdict[str, list[_Role]] = defaultdict(list)
    lines = [*phrases("latin"), *(() if latin_only else phrases("other"))]
    for number, (name, first, second, ordered) in enumerate(lines, start=1):
        cue = Cue(name)
        if not second:
            halves = [(first, _Role(cue, True, None, None))]
        else:
            halves = [
                (first, _Role(cue, False, number, None if ordered else -number)),
                (second, _Role(cue, False, None if ordered else -number, number)),
            ]
        for terms, role in halves:
            for term in terms:
                roles[term].append(role)
    meanings = [(_DENSE_GAP if term >= _FIRST_DENSE else _GAP, roles[term]) for term in roles]
    return AhoCorasick(list(roles), store_patterns=False), meanings
