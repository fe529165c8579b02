"""Text messages and call transcripts."""

import msgspec

from tellwhy.core.artifact import Artifact
from tellwhy.read.links import find_links, link_artifacts

MAX_LENGTH = 100_000
"""Characters read of one message: about two hours of speech."""

_NAME_LENGTH = 200
_CUT_SHORT = f"only its first {MAX_LENGTH:,} characters were read"


class Text(msgspec.Struct, gc=False):
    """The content of a `text` artifact."""

    written: str
    prose: str
    """The message with a mark in place of each link, since links have their own detector."""


def text_artifact(line: str) -> Artifact:
    """The artifact for one message, with its links as children."""
    whole = line.strip()
    written = whole[:MAX_LENGTH]
    links = find_links(written, bare=True)
    return Artifact(
        "text",
        " ".join(written[:_NAME_LENGTH].split()),
        Text(written, _without(links, written)),
        children=link_artifacts(links),
        size=len(written),
        unread=[_CUT_SHORT] if len(whole) > MAX_LENGTH else (),
    )


def _without(links: list[str], text: str) -> str:
    pieces, position = [], 0
    for link in links:
        start = text.index(link, position)
        pieces.append(text[position:start])
        position = start + len(link)
    return "[…]".join([*pieces, text[position:]])
