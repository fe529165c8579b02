"""Signals about what a text says, shared by the text and mail detectors."""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np

from tellwhy.core.result import Category
from tellwhy.core.scores import Floats
from tellwhy.core.signal import Batch, Sighting, Signals, seen
from tellwhy.language.cues import REASSURING, Cue, find_cues
from tellwhy.language.repair import Disguise, Trick, mend, unmask

LETTERS_MENDED = 700
"""Respelling costs more than the rest of repair, and a lure makes its demand at the start."""


class Wording(msgspec.Struct, gc=False):
    """One text with its disguises undone, and the cues found in it."""

    text: str
    disguises: tuple[Disguise, ...]
    cues: dict[Cue, list[str]]
    written: str
    mended: int


def read_wordings(texts: Sequence[str]) -> list[Wording]:
    """Repair texts and find their cues."""
    # Each step takes all the texts in turn, which keeps its tables in the processor's cache.
    unmasked = [unmask(text) for text in texts]
    repaired = [mend(one, LETTERS_MENDED) for one in unmasked]
    return [
        Wording(one.text, one.disguises, find_cues(one.text), written, one.mended)
        for one, written in zip(repaired, texts, strict=True)
    ]


_MEANINGS: dict[Cue, tuple[Category | None, str]] = {
    Cue.CREDENTIAL_LURE: ("phishing", "It asks you to confirm an account or personal details"),
    Cue.ACCOUNT_THREAT: ("phishing", "It says that an account or service is being cut off"),
    Cue.SECURITY_SCARE: ("phishing", "It warns that someone else is using your account"),
    Cue.MAILBOX_QUOTA: ("phishing", "It says that your mailbox is full or that mail is held back"),
    Cue.SHARED_DOCUMENT: ("phishing", "It invites you to open a document, picture or voicemail"),
    Cue.CODE_REQUEST: ("phishing", "It asks you to hand over a code or password"),
    Cue.NOT_YOU: (None, "It tells you what to do if something was not your doing"),
    Cue.URGENCY: (None, "It presses you to act at once"),
    Cue.CLICK_REQUEST: (None, "It urges you to follow a link"),
    Cue.GENERIC_GREETING: (None, "It greets you without knowing your name"),
    Cue.PAYMENT_REQUEST: ("fraud", "It asks for money or speaks of a payment that is due"),
    Cue.BILLING_PROBLEM: ("phishing", "It says that a payment failed or needs new card details"),
    Cue.BANK_CHANGE: ("fraud", "It wants money to go to a different bank account"),
    Cue.GIFT_CARD: ("fraud", "It asks for gift cards, which cannot be traced or refunded"),
    Cue.EXECUTIVE_PRETEXT: ("fraud", "It asks for a quick or secret favour, as a fake boss does"),
    Cue.ADVANCE_FEE: ("fraud", "It offers a stranger's fortune, as advance-fee scams do"),
    Cue.PRIZE: ("fraud", "It says that a prize or reward is waiting"),
    Cue.REFUND: ("phishing", "It says that a refund or benefit is waiting"),
    Cue.CALL_LURE: ("fraud", "It steers you into a phone call"),
    Cue.TECH_SUPPORT: ("fraud", "It says that your device is infected or needs a technician"),
    Cue.EXTORTION: ("fraud", "It uses the language of blackmail"),
    Cue.PARCEL_PROBLEM: ("phishing", "It says that a parcel is held up until you act or pay"),
    Cue.TOLL_FINE: ("phishing", "It says that a toll, fine or tax is unpaid"),
    Cue.LEGAL_THREAT: ("fraud", "It threatens arrest or legal action"),
    Cue.INVESTMENT: ("fraud", "It promises gains from trading or cryptocurrency"),
    Cue.JOB_OFFER: ("fraud", "It offers easy money for easy work"),
    Cue.NEW_NUMBER: ("fraud", "It claims to be someone you know on a new phone"),
    Cue.MOVE_TO_CHAT: ("fraud", "It asks you to carry on in a private chat"),
    Cue.LOAN: ("spam", "It offers a loan or debt relief"),
    Cue.ADULT: ("spam", "It offers sex or dating"),
    Cue.PHARMA: ("spam", "It sells drugs or miracle cures"),
    Cue.GAMBLING: ("spam", "It advertises gambling"),
    Cue.SALES_PITCH: ("spam", "It is a stranger's sales pitch"),
    Cue.PROMOTION: ("spam", "It advertises an offer"),
    Cue.ONE_TIME_CODE: (None, "It gives you a one-time code"),
    Cue.SAFETY_ADVICE: (None, "It tells you to keep your codes and details to yourself"),
    Cue.IGNORE_IF_NOT_YOU: (None, "It says that you may ignore it"),
    Cue.TRANSACTION_NOTICE: (None, "It reads as a receipt or a balance notice"),
    Cue.DELIVERY_NOTICE: (None, "It reads as a routine delivery notice"),
    Cue.APPOINTMENT: (None, "It reads as a reminder of a booking or appointment"),
}

SCAM_CUES = frozenset(cue for cue in Cue if _MEANINGS[cue][0] in ("phishing", "fraud"))
"""The stories that scams tell."""
SPAM_CUES = frozenset(cue for cue in Cue if _MEANINGS[cue][0] == "spam") - {Cue.PROMOTION}
"""The goods that spam sells. Honest shops run promotions too."""
PRESSURE_CUES = frozenset({Cue.URGENCY, Cue.CLICK_REQUEST, Cue.GENERIC_GREETING})

# A model has too few examples of each story to trust it alone, so stories are also counted
# together: what it learns from parcel scams then carries over to toll scams.
_GROUPS = {
    "scam_stories": (SCAM_CUES, 1, "It tells a story that scams often tell"),
    "spam_goods": (SPAM_CUES, 1, "It sells what spam often sells"),
    "pressure": (PRESSURE_CUES, 1, "It is pushy or impersonal, as mass mailings are"),
    "routine": (REASSURING, -1, "It reads as a routine notice"),
}

_TRICKS = {
    Trick.INVISIBLE: "invisible characters",
    Trick.STYLED: "symbols in place of letters",
    Trick.MARKS: "stacked marks",
    Trick.LOOKALIKE: "letters from another alphabet",
    Trick.SPACED: "separated letters",
    Trick.DIGITS: "digits or symbols for letters",
}

_COLUMNS = {cue: column for column, cue in enumerate(Cue)}
_MOST_SHOWN = 3

_Counted = tuple[Sequence[Wording], Floats]


def wording_signals(gather: Callable[[Batch], Sequence[Wording]]) -> Signals[_Counted]:
    """The wording signals of a detector whose texts `gather` finds.

    `wording.CUE` counts the different passages of one cue, up to three.
    """

    def count_cues(batch: Batch) -> _Counted:
        wordings = batch.view(gather)
        counts = np.zeros((len(wordings), len(Cue)))
        for row, wording in enumerate(wordings):
            for cue, passages in wording.cues.items():
                counts[row, _COLUMNS[cue]] = min(len(passages), _MOST_SHOWN)
        return wordings, counts

    signals = Signals(count_cues)
    for cue in Cue:
        _declare_cue(signals, cue)
    for name in _GROUPS:
        _declare_group(signals, name)
    signals.column(
        "wording.disguised",
        "Words are disguised to slip past filters ({tricks}): {evidence}.",
        lambda view: [len(wording.disguises) for wording in view[0]],
        lambda view, row: _disguises_seen(view[0][row].disguises),
    )
    return signals


def cues_seen(wording: Wording, among: frozenset[Cue]) -> Sighting | None:
    """The passages that show any of these cues, valued at the number of cues.

    Its `meaning` and `category` are those of the cue with the most passages.
    """
    cues = sorted((c for c in wording.cues if c in among), key=lambda c: -len(wording.cues[c]))
    if not cues:
        return None
    firsts = [wording.cues[cue][0] for cue in cues]
    passages = list(dict.fromkeys(firsts + wording.cues[cues[0]]))[:_MOST_SHOWN]
    evidence = ", ".join(f"“{passage}”" for passage in passages)
    category, meaning = _MEANINGS[cues[0]]
    return seen(evidence, len(cues), marks=passages, category=category, meaning=meaning)


def _declare_cue(signals: Signals[_Counted], cue: Cue) -> None:
    category, sentence = _MEANINGS[cue]
    signals.column(
        f"wording.{cue}",
        sentence + ": {evidence}.",
        lambda view: view[1][:, _COLUMNS[cue]],
        lambda view, row: cues_seen(view[0][row], frozenset({cue})),
        category=category,
        direction=-1 if cue in REASSURING else 1,
    )


def _declare_group(signals: Signals[_Counted], name: str) -> None:
    cues, direction, sentence = _GROUPS[name]
    columns = np.array([_COLUMNS[cue] for cue in cues])
    signals.column(
        f"wording.{name}",
        sentence + ": {evidence}.",
        lambda view: (view[1].take(columns, axis=1) > 0).sum(axis=1),
        lambda view, row: cues_seen(view[0][row], cues),
        direction=direction,
    )


def _disguises_seen(disguises: Sequence[Disguise]) -> Sighting | None:
    if not disguises:
        return None
    tricks = ", ".join(dict.fromkeys(_TRICKS[disguise.trick] for disguise in disguises))
    shown = list(dict.fromkeys(disguises))[:_MOST_SHOWN]
    evidence = ", ".join(
        f"“{_spell_out(one)}” for “{unmask(one.plain[:40]).text}”" for one in shown
    )
    return seen(evidence, len(disguises), tricks=tricks, marks=[d.plain for d in shown])


def _spell_out(disguise: Disguise) -> str:
    """The word as written, with what the eye would miss shown by its code point."""
    written = disguise.written[:40]
    if disguise.trick not in (Trick.INVISIBLE, Trick.LOOKALIKE):
        return written
    hidden = [at for at, c in enumerate(written) if c not in disguise.plain][:_MOST_SHOWN]
    return "".join(
        f"<U+{ord(c):04X}>" if at in hidden else c
        for at, c in enumerate(written)
        if at in hidden or c.isalnum()
    )
