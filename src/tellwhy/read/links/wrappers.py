"""Open wrappers and redirects offline, without trusting a page about where it forwards."""

import re
from collections.abc import Iterable
from itertools import islice
from urllib.parse import unquote

from msgspec.structs import replace

from tellwhy.read.links.address import Link, parse_address
from tellwhy.read.links.services import from_base64, wrapped_addresses

MAX_ENCLOSED = 16
"""How many addresses are taken out of one link. Gateways in a chain add three or four."""

# `redirect_uri` and `continue` are absent: they say where a sign-in page goes afterwards.
_TARGET_PARAMETER = re.compile(
    r"[?&;](?:url|u|r|to|link|target|dest(?:ination)?|goto|go|out|next|r?e?dir(?:ect)?(?:_?(?:url|to))?"
    r"|(?:target|dest|return|click|ad|r)_?url)=((?:https?(?::|%3a|%253a)|aHR0c|//|%2f%2f)[^&#]+)",
    re.IGNORECASE,
)
_REDIRECTING_PAGE = re.compile(
    r"redir|click|track|(?<![a-z])(?:url|out|go|goto|away|links?|exit|jump|leave|[clr])(?![a-z])",
    re.IGNORECASE,
)
_REDIRECTING_PARAMETER = re.compile(
    r"(?:^|&)(?:redir(?:ect)?(?:_?(?:url|to))?|goto)=", re.IGNORECASE
)
_OWN_PAGE = re.compile(
    r"log[_-]?(?:in|on|out)|sign[_-]?(?:in|on|up|out)|auth|sso|share|submit|subscri", re.IGNORECASE
)


def read_link(address: str) -> Link | None:
    """Where `address` leads once its wrappers are opened. None if it is no link.

    Only a known service is believed about where it forwards. Any other page that seems to
    redirect may as well keep the visitor, so it stays in `detours` and is judged too. The
    reverse holds for a page that carries an address without looking like a redirect.
    """
    link = parse_address(address)
    if link is None or not _may_enclose(link):
        return link

    ends: list[Link] = []
    redirects: list[Link] = []
    wrappers: list[str] = []
    pending = [link]
    for _ in range(MAX_ENCLOSED):
        if not pending:
            break
        page = pending.pop()
        forwards_to, carries = _look_inside(page)
        pending += reversed(forwards_to or carries)
        if not (forwards_to or (carries and _seems_to_redirect(page))):
            ends.append(page)
            continue
        wrappers.append(page.host)
        if carries:
            redirects.append(page)
    destination, *detours = ends or pending[-1:]
    return replace(
        destination,
        wrappers=tuple(wrappers),
        detours=(*detours, *redirects),
        fully_opened=not pending,
    )


def _may_enclose(page: Link) -> bool:
    path = page.path
    return bool(("=" in path and _TARGET_PARAMETER.search(path)) or wrapped_addresses(page))


def _look_inside(page: Link) -> tuple[list[Link], list[Link]]:
    """Where a known service forwards to, or else the other sites that a page's query names."""
    if (wrapped := wrapped_addresses(page)) and (forwards_to := _parse_each(wrapped)):
        return forwards_to, []
    if "client_id=" in page.path:  # OAuth names its client's site.
        return [], []
    carried = _parse_each(map(_decode, _TARGET_PARAMETER.findall(page.path)))
    return [], [link for link in carried if link.domain != page.domain]


def _parse_each(addresses: Iterable[str]) -> list[Link]:
    return list(filter(None, map(parse_address, islice(addresses, MAX_ENCLOSED))))


def _decode(value: str) -> str:
    if value.startswith("aHR0c"):  # "http" in base64
        return from_base64(value)
    address = unquote(value)
    return address if "//" in address else unquote(address)


def _seems_to_redirect(page: Link) -> bool:
    """Whether the page's own name, or the parameter's, says that it only forwards."""
    location, _, query = page.path.partition("?")
    named = f"{page.host.removesuffix(page.domain)} {location}"
    return not _OWN_PAGE.search(named) and bool(
        _REDIRECTING_PAGE.search(named) or _REDIRECTING_PARAMETER.search(query)
    )
