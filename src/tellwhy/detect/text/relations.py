"""Signals about how a text message's wording goes with its links and telephone numbers.

A scam needs two things: a story, and a way to reach the scammer. Real notices often tell the same
stories (a parcel was missed, a card was blocked), but they send you to the company, or nowhere.
"""

import re

from tellwhy.core.signal import Sighting, Signals, seen
from tellwhy.detect.text.message import Message, Standing, gather_messages
from tellwhy.detect.text.wording import PRESSURE_CUES, SCAM_CUES, SPAM_CUES, cues_seen
from tellwhy.language.cues import Cue

SIGNALS = Signals(gather_messages)

_BAIT = SCAM_CUES | SPAM_CUES
# Real banks say "Not you?" before their telephone number, but seldom before an unfamiliar link.
_LINK_BAIT = _BAIT | {Cue.NOT_YOU}
_NEEDS_NO_LINK = frozenset(
    {
        *(Cue.NEW_NUMBER, Cue.EXECUTIVE_PRETEXT, Cue.GIFT_CARD, Cue.CODE_REQUEST, Cue.BANK_CHANGE),
        *(Cue.EXTORTION, Cue.TECH_SUPPORT, Cue.LEGAL_THREAT, Cue.ADVANCE_FEE, Cue.JOB_OFFER),
    }
)
_LONGEST_SHOWN = 300


@SIGNALS.each("text.link_risk", "Its link looks {looks} known phishing and malware links.")
def link_risk(message: Message) -> Sighting | None:
    # Counted from one step below the link model's threshold, so that no link at all is zero.
    worst = max(message.destinations, key=lambda link: link.severity, default=None)
    if worst is None or worst.severity <= -1:
        return None
    flagged = worst.severity >= 0
    return seen(
        worst.link.address[:_LONGEST_SHOWN],
        worst.severity + 1,
        looks="like" if flagged else "a little like",
        category="phishing" if flagged else None,
    )


@SIGNALS.each("text.official_link", "It links only to an official site, {host}.", direction=-1)
def official_link(message: Message) -> Sighting | None:
    return _least_trusted(message, Standing.OFFICIAL)


@SIGNALS.each("text.known_link", "It links only to a well-known site, {host}.", direction=-1)
def known_link(message: Message) -> Sighting | None:
    return _least_trusted(message, Standing.OFFICIAL, Standing.POPULAR)


@SIGNALS.each("text.unknown_link", "It links to {host}, where anyone could be behind the page.")
def unknown_link(message: Message) -> Sighting | None:
    return _least_trusted(message, Standing.UNKNOWN, Standing.CHAT)


@SIGNALS.each("text.shortened_link", "Its link hides where it leads behind the shortener {host}.")
def shortened_link(message: Message) -> Sighting | None:
    return _least_trusted(message, Standing.SHORTENED)


@SIGNALS.each("text.chat_link", "Its link opens a private chat on {host}.", category="fraud")
def chat_link(message: Message) -> Sighting | None:
    return _least_trusted(message, Standing.CHAT)


def _least_trusted(message: Message, *standings: Standing) -> Sighting | None:
    if not message.destinations or message.destinations[0].standing not in standings:
        return None
    link = message.destinations[0].link
    return seen(link.address[:_LONGEST_SHOWN], host=link.host)


@SIGNALS.each(
    "text.brand_elsewhere",
    "It names {brand}, but its link goes to {host}, which is not {brand}'s site.",
    category="phishing",
)
def brand_elsewhere(message: Message) -> Sighting | None:
    if not message.brand or not (stranger := message.stranger):
        return None
    link = stranger.link
    if message.brand.owns(link.host):
        return None
    return seen(link.address[:_LONGEST_SHOWN], brand=message.brand.name, host=link.host)


@SIGNALS.each("text.bait", "{meaning}: {evidence}.")
def bait(message: Message) -> Sighting | None:
    if not (found := cues_seen(message.wording, _BAIT)):
        return None
    passages = sum(len(shown) for cue, shown in message.wording.cues.items() if cue in _BAIT)
    return seen(found.evidence, passages, **found.slots)


@SIGNALS.each("text.bait_and_link", "It gives you a reason to act, and an unfamiliar link to use.")
def bait_and_link(message: Message) -> Sighting | None:
    stranger = message.stranger
    return _bait(message, _LINK_BAIT, stranger.link.address[:_LONGEST_SHOWN]) if stranger else None


@SIGNALS.each("text.bait_and_contact", "It gives you a reason to act, and its own contact to use.")
def bait_and_contact(message: Message) -> Sighting | None:
    contact = message.phone or message.handle
    return _bait(message, _BAIT, contact) if contact else None


def _bait(message: Message, cues: frozenset[Cue], way_to_answer: str) -> Sighting | None:
    if not (story := cues_seen(message.wording, cues)):
        return None
    is_pressing = not PRESSURE_CUES.isdisjoint(message.wording.cues)
    return seen(way_to_answer, story.value + is_pressing / 2, **story.slots)


@SIGNALS.each("text.confidence_trick", "Scams that tell this story need no link, only your trust.")
def confidence_trick(message: Message) -> Sighting | None:
    return cues_seen(message.wording, _NEEDS_NO_LINK)


@SIGNALS.each("text.no_way_to_answer", "It gives no link, number or address to use.", direction=-1)
def no_way_to_answer(message: Message) -> Sighting | None:
    return None if message.destinations or message.phone or message.handle else seen()


_FREE_OR_SERVICE_NUMBER = re.compile(
    r"(?:\+?1)?8(?:00|33|44|55|66|77|88)|18[06]0|1300|0?80[08]|03[04-7]"
)


@SIGNALS.each("text.private_number", "It gives {evidence}, which is not a company's free number.")
def private_number(message: Message) -> Sighting | None:
    digits = "".join(filter(str.isdigit, message.phone))
    return seen(message.phone) if digits and not _FREE_OR_SERVICE_NUMBER.match(digits) else None


@SIGNALS.each("text.handle", "It gives somewhere to write to: {evidence}.")
def handle(message: Message) -> Sighting | None:
    return seen(message.handle) if message.handle else None


_ACCOUNT_ENDING = re.compile(
    r"(?=[x*•.eft尾])"  # spares trying each branch at every character
    r"(?:(?<![a-z*•])[x*•]++|\.\.|(?<!numbers )ending (?:in |with )?|final |terminada en |尾号)"
    r"\d{3,6}(?![0-9a-z#*])",
    re.IGNORECASE,
)


@SIGNALS.each(
    "text.account_ending",
    "It quotes the last digits of your account or card, which a stranger would not know.",
    direction=-1,
)
def account_ending(message: Message) -> Sighting | None:
    ending = _ACCOUNT_ENDING.search(message.wording.text)
    return seen(ending[0]) if ending else None


_WALLET = re.compile(
    r"\b(?:bc1[a-z0-9]{25,59}|[13][1-9A-HJ-NP-Za-km-z]{25,34}|0x[0-9a-fA-F]{40})\b"
)


@SIGNALS.each("text.wallet", "It gives a cryptocurrency wallet.", category="fraud", learned=False)
def wallet(message: Message) -> Sighting | None:
    address = _WALLET.search(message.wording.text)
    return seen(address[0]) if address else None
