"""Signals from the headers that mail programs and servers write along the way.

A sender can forge all of these, so they can count against a message but never for it.
"""

import re

from tellwhy.core.signal import Sighting, Signals, seen
from tellwhy.detect.mail.message import Message, gather_messages
from tellwhy.detect.mail.vouching import proof
from tellwhy.read.links.hosts import has_public_ending, is_private_address, split_host
from tellwhy.read.mail.addresses import read_sender

SIGNALS = Signals(gather_messages)

_SIGNER = re.compile(r"(?:^|;)\s*+d\s*+=\s*+([\w.-]++)")
_ADDED_ON_ARRIVAL = re.compile(r"SMTPIN_ADDED|SMTPIN_BROKEN")
_NAMELESS = re.compile(r"from (\S++) \(unknown \[([\d.]++)\]")
_LOGGED_IN = re.compile(r"SMTPS?A\b|[Aa]uthenticated|with HTTP")


def _is_signed(message: Message) -> bool:
    headers = message.mail.headers.get_all("dkim-signature")
    signers = [split_host(found[1].lower())[0] for h in headers if (found := _SIGNER.search(h))]
    return any(
        signer == message.sender.domain or message.sender.goes_with(signer) for signer in signers
    )


@SIGNALS.each(
    "route.unsigned_brand",
    "It claims to come from {brand} but lacks the signature that {brand} puts on its mail.",
    category="phishing",
)
def unsigned_brand(message: Message) -> Sighting | None:
    sender, brand = message.mail.sender, message.sender.brand
    if not (brand and brand.sends_from(sender.domain) and message.delivered):
        return None
    return None if proof(message) or _is_signed(message) else seen(str(sender), brand=brand.name)


@SIGNALS.each(
    "route.nameless_server",
    "It was sent from a computer without a name, {address}, as hijacked machines are.",
)
def nameless_server(message: Message) -> Sighting | None:
    if proof(message):
        return None
    for field, hop in message.mail.headers.fields:
        found = _NAMELESS.match(hop) if field == "received" else None
        if found and not is_private_address(found[2]) and not _LOGGED_IN.search(hop, found.end()):
            return seen(found[0] + ")", address=found[2])
    return None


@SIGNALS.each("route.sloppy_headers", "It lacks what every real mail program writes: {evidence}.")
def sloppy_headers(message: Message) -> Sighting | None:
    headers = message.mail.headers
    if not message.delivered:
        return None
    identifier = headers.get("message-id")
    faults = [] if "date" in headers else ["a date"]
    if "@" not in identifier or _ADDED_ON_ARRIVAL.search(identifier):
        faults.append("a proper Message-ID")
    return seen(" and ".join(faults), len(faults)) if faults else None


@SIGNALS.each("route.impossible_return", "Bounces go to {evidence}, which cannot exist.")
def impossible_return(message: Message) -> Sighting | None:
    field = message.mail.headers.get("return-path")
    if "@" not in field or has_public_ending((bounces := read_sender(field)).domain):
        return None
    return seen(bounces.address[:200] or field[:200])
