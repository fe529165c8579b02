"""A text message as its signals see it: its wording, and each way that it offers to answer."""

import re
from collections.abc import Sequence
from enum import IntEnum

import msgspec

from tellwhy.core.artifact import Artifact
from tellwhy.core.signal import Batch
from tellwhy.detect.text.wording import Wording, read_wordings
from tellwhy.detect.url.brands import Brand, brand_named
from tellwhy.detect.url.domains import Service, label_of, service_of
from tellwhy.read.links import Link


class Standing(IntEnum):
    """How far a link's address vouches for whoever sent it, from most to least."""

    OFFICIAL = 0
    """The named brand's own site, or a government's."""
    POPULAR = 1
    NAMED = 2
    """A little-known site that bears a name which the message itself uses."""
    SHORTENED = 3
    CHAT = 4
    UNKNOWN = 5


class Destination(msgspec.Struct, gc=False):
    """One link of a message."""

    link: Link
    severity: float
    standing: Standing


class Message(msgspec.Struct, gc=False):
    """What the signals of a text message are measured on."""

    wording: Wording
    brand: Brand | None
    destinations: list[Destination]
    """The least trusted first."""
    phone: str
    handle: str
    """Another way to answer: an e-mail address, a chat account, or a keyword for a short number."""

    @property
    def stranger(self) -> Destination | None:
        """The least trusted link, unless all are to official or popular sites."""
        worst = self.destinations[0] if self.destinations else None
        return worst if worst and worst.standing > Standing.POPULAR else None


_CHAT_HOSTS = frozenset(
    {
        *("wa.me", "wa.link", "api.whatsapp.com", "chat.whatsapp.com", "t.me", "telegram.me"),
        *("line.me", "lin.ee", "open.kakao.com", "pf.kakao.com", "zalo.me", "m.me", "signal.me"),
    }
)
_GOVERNMENT = re.compile(r"[^.]+\.(?:gov|mil|(?:gov|gob|gouv|go|nhs|gc|nic)\.[a-z]{2})")
# Nine to fifteen digits, grouped as telephone numbers are. An account, order or reference number
# follows a mask or a label, an amount has decimals, and a date has its year in a group of four.
_PHONE = re.compile(
    r"(?=[+(\d])(?:(?<![0-9A-Za-z*#/.,-])|(?<=[a-z]{3}[.-])|(?<=call))"
    r"(?!\d{5,15}\.\d|\d\d?[-. ]\d\d?[-. ]20\d\d|20\d\d[-. ]\d\d[-. ]\d\d\b)"
    r"(?:\+ ?)?\(?\d(?:(?:\) ?| ?\(|[ .-])?\d){8,14}+(?![0-9A-Za-z/]|[.,:]\d)"
)
_LABEL = re.compile(
    r"\b(?:ref\w*|id|order|txn|trx|trans\w*|tracking|acc\w*|a/c|invoice|awb|pnr|utr|rrn|upi|imps"
    r"|pedido|commande|sendung|ticket|parcel|package|shipment|token)(?:\W{1,3}(?:no|number|is))*\W*$",
    re.IGNORECASE,
)
_LABEL_LENGTH = 30
_HANDLE = re.compile(
    r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)++"
    r"|(?:\bline|ไลน์|카톡|微信|qq|wechat|telegram|kik) ?(?:id)? ?[:@] ?@?[a-z0-9_.]{3,30}"
    r"|\b(?:te?xt|send|sms) (?!stop|help|block|end)[a-z]{2,12} to \d{4,6}\b",
    re.IGNORECASE,
)
_HANDLE_MARK = re.compile(r"[:@]|\d{4}")
"""What every handle holds. It is found ten times as fast, and most messages lack it."""
_SHORTEST_NAME = 4
_NOT_LETTERS = re.compile(r"[\W_]+")


def gather_wordings(batch: Batch) -> Sequence[Wording]:
    """Each message's repaired text and cues."""
    return read_wordings([artifact.content.prose for artifact in batch.artifacts])


def gather_messages(batch: Batch) -> Sequence[Message]:
    """The view on which the signals about links and contacts are measured."""
    links = [_readable_links(artifact) for artifact in batch.artifacts]
    domains = list({link.content.domain for own in links for link in own})
    bands = batch.knowledge.model("popularity").bands(domains) if domains else ()
    popular = {domain for domain, band in zip(domains, bands, strict=True) if band}
    wordings = batch.view(gather_wordings)
    return [_message(wording, own, popular) for wording, own in zip(wordings, links, strict=True)]


def _readable_links(artifact: Artifact) -> list[Artifact]:
    return [link for link in artifact.children if not link.error]


def _message(wording: Wording, links: list[Artifact], popular: set[str]) -> Message:
    text = wording.text
    brand = brand_named(text) if links else None
    letters = _NOT_LETTERS.sub("", text.lower()) if links else ""
    destinations = [
        Destination(link.content, link.severity, _standing(link.content, brand, letters, popular))
        for link in links
    ]
    destinations.sort(key=lambda destination: (-destination.standing, -destination.severity))
    handle = _HANDLE_MARK.search(text) and _HANDLE.search(text)
    return Message(wording, brand, destinations, _phone(text), handle[0] if handle else "")


def _standing(link: Link, brand: Brand | None, letters: str, popular: set[str]) -> Standing:
    if link.host in _CHAT_HOSTS:
        return Standing.CHAT
    service = service_of(link.host, link.domain)
    if service is Service.USER_CONTENT or link.platform:
        return Standing.UNKNOWN
    if service is Service.SHORTENER:
        return Standing.SHORTENED
    if (brand and brand.owns(link.host)) or _GOVERNMENT.fullmatch(link.domain):
        return Standing.OFFICIAL
    if link.domain in popular:
        return Standing.POPULAR
    name = label_of(link.domain)
    is_named = not brand and len(name) >= _SHORTEST_NAME and name in letters
    return Standing.NAMED if is_named else Standing.UNKNOWN


def _phone(text: str) -> str:
    for number in _PHONE.finditer(text):
        if not _LABEL.search(text, max(0, number.start() - _LABEL_LENGTH), number.start()):
            return number[0]
    return ""
