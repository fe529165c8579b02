"""Signals from the receiving server's checks of the sender."""

from tellwhy.core.signal import Sighting, Signals, seen
from tellwhy.detect.mail.authentication import Check
from tellwhy.detect.mail.message import Message, gather_messages
from tellwhy.detect.url.brands import brand_named

SIGNALS = Signals(gather_messages)

_FAILURES = ("fail", "softfail", "permerror")


def proof(message: Message) -> Check | None:
    """The receiver's check that shows the mail to be from the domain in From."""
    domain = message.sender.domain
    if not domain or message.forged:
        return None
    for check in message.checks:
        aligned = check.domain == domain or (check.method == "dmarc" and not check.domain)
        if check.outcome == "pass" and aligned:
            return check
    return None


@SIGNALS.each(
    "auth.verified",
    "The receiving server confirmed that it comes from {domain}.",
    direction=-1,
)
def verified(message: Message) -> Sighting | None:
    check = None if message.mail.enclosed else proof(message)
    return seen(str(check), domain=message.sender.domain) if check else None


@SIGNALS.each(
    "auth.unverified", "The receiving server could not confirm that it comes from {domain}."
)
def unverified(message: Message) -> Sighting | None:
    methods = {check.method for check in message.checks}
    if proof(message) or not ("dmarc" in methods or methods >= {"spf", "dkim"}):
        return None
    evidence = ", ".join(map(str, message.checks[:4]))
    return seen(evidence, domain=message.sender.domain or "the sender that it names")


@SIGNALS.each(
    "auth.dmarc_fail",
    "It fails the DMARC check of {domain}, so the sender's address may be forged.",
    category="phishing",
)
def dmarc_fail(message: Message) -> Sighting | None:
    return _failure(message, "dmarc")


@SIGNALS.each(
    "auth.spf_fail", "It came from a server that {domain} does not allow to send its mail (SPF)."
)
def spf_fail(message: Message) -> Sighting | None:
    # Forwarding breaks SPF, and the signature then still proves the sender.
    return None if proof(message) else _failure(message, "spf")


@SIGNALS.each("auth.dkim_fail", "Its signature from {domain} is not valid (DKIM).")
def dkim_fail(message: Message) -> Sighting | None:
    return None if proof(message) else _failure(message, "dkim")


@SIGNALS.each(
    "auth.other_signer", "It is signed by {signer}, not by {domain}, from which it claims to come."
)
def other_signer(message: Message) -> Sighting | None:
    signed = [c for c in message.checks if c.method == "dkim" and c.outcome == "pass" and c.domain]
    if not signed or not message.sender.domain or proof(message):
        return None
    if any(message.sender.goes_with(check.domain) for check in signed):
        return None
    return seen(str(signed[0]), signer=signed[0].domain, domain=message.sender.domain)


@SIGNALS.each(
    "auth.forged_brand",
    "It gives an address of {brand}'s, but the receiving server found that address to be false.",
    category="phishing",
    learned=False,
)
def forged_brand(message: Message) -> Sighting | None:
    sender, brand = message.mail.sender, message.sender.brand
    # A company's staff post to mailing lists under their own names, and lists break DMARC.
    if not brand and "list-post" not in message.mail.headers:
        brand = brand_named(message.sender.label)
    if not (message.forged and brand and brand.sends_from(sender.domain)):
        return None
    return seen(f"{sender}: dmarc=fail", brand=brand.name)


def _failure(message: Message, method: str) -> Sighting | None:
    checks = [check for check in message.checks if check.method == method]
    if not checks or any(check.outcome not in _FAILURES for check in checks):
        return None
    return seen(str(checks[0]), domain=checks[0].domain or message.sender.domain or "the sender")
