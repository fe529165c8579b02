"""How links and wording weigh on a document: by how far it exists to get one link followed."""

from collections.abc import Iterable

from tellwhy.core.artifact import Artifact
from tellwhy.core.signal import Sighting, Signals, seen
from tellwhy.detect.document.examined import Examined, gather
from tellwhy.language.cues import Cue

SIGNALS = Signals(gather)

_LURES = (
    Cue.CREDENTIAL_LURE,
    Cue.ACCOUNT_THREAT,
    Cue.SECURITY_SCARE,
    Cue.MAILBOX_QUOTA,
    Cue.SHARED_DOCUMENT,
    Cue.BILLING_PROBLEM,
    Cue.PARCEL_PROBLEM,
    Cue.PRIZE,
)


def _worst(links: Iterable[Artifact]) -> Sighting | None:
    """The worst flagged link: 1 if it is suspicious, 2 if malicious."""
    flagged = [link.result for link in links if link.result and link.result.flagged]
    if not flagged:
        return None
    worst = max(flagged, key=lambda result: (result.verdict == "malicious", result.score))
    grade = 2 if worst.verdict == "malicious" else 1
    return seen(
        worst.name,
        grade,
        verdict=worst.verdict,
        why=worst.chief_reason.text,
        category=worst.category,
    )


@SIGNALS.each("document.flagged_link", "It holds a {verdict} link. {why}")
def flagged_link(examined: Examined) -> Sighting | None:
    return _worst(examined.links)


@SIGNALS.each("document.flagged_destination", "It leads, with no click, to a {verdict} link. {why}")
def flagged_destination(examined: Examined) -> Sighting | None:
    """Where a shortcut, a redirect, a form or a template goes is the point of the file."""
    document = examined.document
    loaded = [part.target for part in document.remote_parts if part.role != "picture"]
    posted = document.form_targets if document.asks_password else []
    return _worst(examined.judged([*loaded, *document.redirects, *posted]))


@SIGNALS.each("qr.flagged_link", "Its QR code leads to a {verdict} link. {why}")
def flagged_qr_link(examined: Examined) -> Sighting | None:
    return _worst(examined.judged(examined.document.qr_links))


@SIGNALS.each("qr.link", "It has a QR code that holds a link.")
def qr_link(examined: Examined) -> Sighting | None:
    links = examined.document.qr_links
    return seen(links[0]) if links else None


@SIGNALS.each("document.sites", "It links to {count} sites.")
def sites(examined: Examined) -> Sighting | None:
    count = len({link.content.domain for link in examined.links})
    return seen(value=count, count=count)


@SIGNALS.each("file.link_list", "It is a list of links.")
def link_list(examined: Examined) -> Sighting | None:
    return seen() if examined.document.link_list else None


@SIGNALS.each("document.letters", "Its text is {count} letters long.")
def letters(examined: Examined) -> Sighting | None:
    count = len(examined.document.text)
    return seen(value=count, count=count)


@SIGNALS.each("document.lure", "Its wording is that of a lure: “{evidence}”.", category="phishing")
def lure(examined: Examined) -> Sighting | None:
    if not examined.links:
        return None
    passages = [examined.cues[cue][0] for cue in _LURES if cue in examined.cues]
    return seen("; ".join(passages), len(passages), marks=passages) if passages else None


@SIGNALS.each(
    "document.call_back_lure",
    "It tells of a charge or an infection, and presses the reader to phone: “{evidence}”.",
    category="fraud",
)
def call_back_lure(examined: Examined) -> Sighting | None:
    """The fake renewal invoice, which has no link for a filter to judge."""
    passages = examined.cues.get(Cue.CALL_LURE, [])
    return seen("; ".join(passages), len(passages), marks=passages) if passages else None
