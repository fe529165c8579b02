"""Finds what a text is *doing* (threatening an account, asking for a code) in any language.

A model that learns from cues instead of words carries over to languages and senders it never saw.
"""

import re
from enum import StrEnum, auto
from functools import cache

import msgspec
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


class _Term(msgspec.Struct, gc=False):
    """What finding a term means. A phrase of two halves has a number for each order they take."""

    whole: tuple[Cue, ...]
    """The cues that it shows by itself."""
    opens: tuple[int, ...]
    closes: dict[int, Cue]
    """The phrases that it completes, at most `gap` characters after a term that opens them."""
    gap: int


def find_cues(text: str) -> dict[Cue, list[str]]:
    """The cues in a (repaired) text, each with the passages that show it, as they were written."""
    if not (spans := _cue_spans(text)):
        return {}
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
    automaton, terms = _automaton(latin_only=bool(codes.max() < _FIRST_NOT_LATIN))

    spans: dict[Cue, list[_Span]] = {}
    waiting: dict[int, tuple[int, int, int]] = {}  # the last match that opened each phrase
    reach = 0  # past this, none of them is near enough
    for match in automaton.find_matches_as_indexes(to_text(codes.take(origin)), overlapping=True):
        number, first, after = match
        term = terms[number]
        if first <= reach and not waiting.keys().isdisjoint(term.closes):
            for phrase, cue in term.closes.items():
                if phrase in waiting and -1 <= first - waiting[phrase][2] <= term.gap:
                    start, end = _place(text, origin, waiting[phrase][1], after - 1)
                    if not _SENTENCE_END.search(text, start, end):
                        _record(spans.setdefault(cue, []), (start, end))
        for cue in term.whole:
            _record(spans.setdefault(cue, []), _place(text, origin, first, after - 1))
        if term.opens:
            reach = after + _GAP
            for phrase in term.opens:
                waiting[phrase] = match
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
def _automaton(*, latin_only: bool) -> tuple[AhoCorasick, list[_Term]]:
    """A finder of the terms, and what each means.

    Most texts need only the Latin-script languages, which halves the time to start.
    """
    terms: dict[str, _Term] = {}
    lines = [*phrases("latin"), *(() if latin_only else phrases("other"))]
    for number, (name, first, second, ordered) in enumerate(lines, start=1):
        cue = Cue(name)
        for half, phrase in ((first, number), (second, -number)):
            for written in half:
                gap = _DENSE_GAP if written >= _FIRST_DENSE else _GAP
                term = terms.setdefault(written, _Term((), (), {}, gap))
                if not second:
                    term.whole += (cue,)
                if second and (half is first or not ordered):
                    term.opens += (phrase,)
                if second and (half is second or not ordered):
                    term.closes[-phrase] = cue
    return AhoCorasick(list(terms), store_patterns=False), list(terms.values())
