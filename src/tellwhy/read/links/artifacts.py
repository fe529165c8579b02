"""Links as artifacts, for the scanner."""

import re
from collections.abc import Iterable
from string import whitespace

from tellwhy.core.artifact import Artifact
from tellwhy.read.links.address import Link
from tellwhy.read.links.wrappers import MAX_ENCLOSED, read_link

MAX_NAME_LENGTH = 2048
"""A `data:` link can hold a whole page. Its name is cut to this; all of it is judged."""

_AROUND_A_CELL = f"\"'<>,;{whitespace}"
# A browser takes these for part of a host, which would then pass for a private one.
_SEPARATOR = re.compile("[,;\"']")
_COLUMN_BREAK = re.compile('\t|"[,;]|[,;]"')
_SEVERAL_COLUMNS = "the line has several columns: save the column of links alone"
_CARRIES_MEDIA = re.compile(r"(?:image/(?!svg)|audio/|video/|font/|text/calendar)", re.IGNORECASE)
_IDLE_SCRIPT = re.compile(
    r"(?:[\s;]|%20|void\s?\(?0?\)?|(?:window\.)?(?:print|close|history\.back)\(\)|false)*+"
)


def link_artifacts(addresses: Iterable[str]) -> list[Artifact]:
    """One artifact for each place that the addresses lead to, in their order.

    What leads nowhere is left out: `mailto:`, `tel:`, `cid:`, a `#` anchor, an inline
    picture, `javascript:void(0)`.
    """
    ways: dict[str, list[Link]] = {}
    for link in map(read_link, dict.fromkeys(addresses)):
        if link and not _leads_nowhere(link):
            ways.setdefault(link.address, []).append(link)
    return [_reached_by(links) for links in ways.values()]


def link_artifact(line: str) -> Artifact:
    """The artifact for one line of a list of links, where the scheme may be left out."""
    link = read_link(line)
    if link is None or "\t" in line or _SEPARATOR.search(link.domain):
        # As a spreadsheet or a program saves it: in quotes, or before empty columns.
        cell = line.strip(_AROUND_A_CELL)
        link = read_link(cell)
        if link is None or _COLUMN_BREAK.search(cell) or _SEPARATOR.search(link.domain):
            cause = _SEVERAL_COLUMNS if link else "not a web address"
            return Artifact("url", line.strip()[:MAX_NAME_LENGTH], error=cause)
    return _reached_by([link]) if link.detours or not link.fully_opened else _bare(link)


def _bare(link: Link) -> Artifact:
    return Artifact("url", link.address if link.host else link.address[:MAX_NAME_LENGTH], link)


def _reached_by(links: list[Link]) -> Artifact:
    """The place that all these links lead to. No way there may go unjudged."""
    artifact = _bare(links[0])
    detours: dict[str, Link] = {}
    for link in links:
        for detour in link.detours:
            detours.setdefault(detour.address, detour)
        if not link.fully_opened:
            artifact.unread = [f"it encloses more than {MAX_ENCLOSED} other addresses"]
    artifact.children = [_bare(detour) for detour in detours.values()]
    return artifact


def _leads_nowhere(link: Link) -> bool:
    if link.scheme == "data":
        return _CARRIES_MEDIA.match(link.path) is not None
    return not link.host and _IDLE_SCRIPT.fullmatch(link.path) is not None
