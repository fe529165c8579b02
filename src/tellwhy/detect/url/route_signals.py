"""Signals in how a link gets to its page: its scheme, user name, port and redirects."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from tellwhy.core.artifact import Artifact
from tellwhy.core.result import Category
from tellwhy.core.signal import Batch, Rows, Sighting, Signals, seen
from tellwhy.detect.url.domains import is_internal
from tellwhy.read.links import Link
from tellwhy.read.links.hosts import has_public_ending, is_ip_address

_EVIDENCE_LETTERS = 80

Look = Callable[[Artifact], Sighting | None]


def _roundabout(batch: Batch) -> list[tuple[int, Artifact]]:
    """The few links that do not simply name a site and a page, by row."""
    return [
        (row, artifact)
        for row, artifact in enumerate(batch.artifacts)
        if (link := artifact.content).port
        or link.userinfo
        or link.is_off_web
        or link.wrappers
        or artifact.children
    ]


SIGNALS = Signals(_roundabout)


def _declare(id: str, text: str, category: Category | None = None) -> Callable[[Look], Look]:
    def declare(look: Look) -> Look:
        @SIGNALS.rare(id, text, category=category, learned=False)
        def search(links: list[tuple[int, Artifact]]) -> Rows:
            return ((row, sighting) for row, link in links if (sighting := look(link)))

        return look

    return declare


@_declare("link.port", "It uses port {evidence} instead of the usual one.")
def port(artifact: Artifact) -> Sighting | None:
    link: Link = artifact.content
    return seen(link.port) if link.port and not is_internal(link.host) else None


@_declare(
    "link.false_host",
    "It looks as if it led to {shown}, but a browser skips all before the @ and opens {host}.",
    category="phishing",
)
def false_host(artifact: Artifact) -> Sighting | None:
    link: Link = artifact.content
    shown = re.split(r"[^\w.-]", unquote(link.userinfo), maxsplit=1)[0].lower()
    # A mail address written as a link, such as http://ann.lee@example.com, has a name there.
    if not (
        re.search(r"\.(?:com|net|org|gov|example)\b|\.co\.|^www\.", shown)
        or (has_public_ending(shown) and link.path != "/")
    ):
        return None
    return seen(f"{link.userinfo[:_EVIDENCE_LETTERS]}@{link.host}", shown=shown, host=link.host)


@_declare(
    "link.script",
    "It leads to no site: it holds a page or a script of its own, which the browser would run.",
    category="phishing",
)
def script(artifact: Artifact) -> Sighting | None:
    link: Link = artifact.content
    return None if link.host else seen(link.address[:_EVIDENCE_LETTERS])


@_declare(
    "link.remote_share",
    "It opens a shared folder on the internet, to which Windows would send the user's login.",
    category="malware",
)
def remote_share(artifact: Artifact) -> Sighting | None:
    link: Link = artifact.content
    is_remote = link.scheme == "file" and is_ip_address(link.host) and not is_internal(link.host)
    return seen(link.address[:_EVIDENCE_LETTERS]) if is_remote else None


@_declare("link.wrapped", "It is reached by way of {evidence}.")
def wrapped(artifact: Artifact) -> Sighting | None:
    return seen(", ".join(artifact.content.wrappers)) if artifact.content.wrappers else None


@_declare("link.bad_detour", "A click may end at {host} instead. {why}")
def bad_detour(artifact: Artifact) -> Sighting | None:
    worst = max(artifact.children, key=lambda child: child.severity, default=None)
    if not (worst and worst.result and worst.result.flagged):
        return None
    why = worst.result.chief_reason.text
    host = worst.content.host or worst.content.scheme
    return seen(worst.name[:_EVIDENCE_LETTERS], host=host, why=why, category=worst.result.category)
