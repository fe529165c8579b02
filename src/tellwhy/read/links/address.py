"""One address, read as a browser reads it (the WHATWG URL standard)."""

import re

import msgspec
from ada_url import normalize_url

from tellwhy.read.links.hosts import has_public_ending, split_host

# How analysts write a link so that nobody can click it.
DEFANGED_DOT = r"[\[({](?:\.|dot)[\])}]"
DEFANGED_COLON = r"(?:\[:\]//|\[://\]|\[:/\]/)"
WEB_SCHEME = r"(?:h(?:tt|xx|\*\*)ps?|f[tx]p)"
SCRIPT_SCHEMES = ("javascript", "vbscript", "data")

_REFANGS = (
    (re.compile(rf" ?{DEFANGED_DOT} ?", re.IGNORECASE), "."),
    (re.compile(r"\[(:|:/|://|/|@)\]"), r"\1"),
    (re.compile(r"^\s*h(?:xx|\*\*)p", re.IGNORECASE), "http"),
    (re.compile(r"^\s*fxp", re.IGNORECASE), "ftp"),
)
_SCHEME = re.compile(
    rf"\s*(?:[a-z*][a-z0-9+.*-]++(?:://|{DEFANGED_COLON})"
    rf"|(?:{WEB_SCHEME}|{'|'.join(SCRIPT_SCHEMES)}):)",
    re.IGNORECASE,
)
# An address that the parser would hand back as it is: a plain name, no `.` or `..` among its
# folders, and no character to escape. Most are, and the call is a sixth of a link's whole cost.
_NOTHING_TO_NORMALISE = re.compile(
    r"https?://(?:(?!xn--)[a-z0-9-]++\.)++[a-z]++(?:/(?![.%])[a-zA-Z0-9_.~%!$&()*+,;=:@?#-]*+)++"
)
# These two match addresses that the parser has already put in their normal form. The empty
# branches come first because few addresses have a user name or a port.
_WEB_ADDRESS = re.compile(
    r"(https?|ftp|file)://(?:|([^/@]*+)@)([^/:@(){}\[]++|\[[^\]]++\])(?:|:(\d++))(/.*)", re.DOTALL
)
_SCRIPT_ADDRESS = re.compile(rf"({'|'.join(SCRIPT_SCHEMES)}):(.*)")
_SCHEMELESS = re.compile(r"(?://)?(?:[^\s/@:]++@(?=[^/]++/))?([^\s/?#@:]++)(?::\d++)?(?:[/?#]|$)")
_DOTTED_QUAD = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")


class Link(msgspec.Struct, frozen=True, gc=False):
    """Where a link leads."""

    address: str
    """The whole address in its normal form."""
    scheme: str
    userinfo: str
    """What stands before an `@` in front of the host. A browser does not go there."""
    host: str
    """In lower case and punycode. Empty for a `javascript:` or `data:` link."""
    port: str
    """Empty for the scheme's usual port."""
    path: str
    """Everything after the host and port, with the query and the fragment."""
    domain: str
    """The registrable domain. The tenant of a hosting service is a domain of its own."""
    platform: str
    """The hosting service that gave out `domain`, or empty."""
    is_off_web: bool = False
    """Whether it opens a shared folder or a script rather than a site."""
    wrappers: tuple[str, ...] = ()
    """The hosts of the wrappers and redirects that were opened, outermost first."""
    detours: tuple["Link", ...] = ()
    """Other pages that a click may end on. They are judged too."""
    fully_opened: bool = True
    """False if the link encloses more addresses than are opened."""


def has_scheme(argument: str) -> bool:
    """Whether text begins as a link does, defanged or not."""
    return _SCHEME.match(argument) is not None


def parse_address(written: str) -> Link | None:
    """Read one address, leaving any wrapper closed. None if a browser could not open it."""
    # The browser's reading comes first: the brackets in an address that works are its own.
    if link := _parse_absolute(written):
        return link
    for defanged, plain in _REFANGS:
        written = defanged.sub(plain, written)
    return _parse_absolute(written) or _parse_schemeless(written.strip())


def _parse_absolute(written: str) -> Link | None:
    try:
        address = written if _NOTHING_TO_NORMALISE.fullmatch(written) else normalize_url(written)
    except ValueError:
        return None
    if web := _WEB_ADDRESS.match(address):
        scheme, userinfo, host, port, path = web.groups("")
        host = host.rstrip(".")
        domain, platform = split_host(host)
        link = Link(address, scheme, userinfo, host, port, path, domain, platform, scheme == "file")
        return link if host else None
    if script := _SCRIPT_ADDRESS.match(address):
        return Link(address, script[1], "", "", "", script[2], "", "", is_off_web=True)
    return None


def _parse_schemeless(written: str) -> Link | None:
    start = _SCHEMELESS.match(written)
    link = start and _parse_absolute(f"http://{written.removeprefix('//')}")
    if start and link and (has_public_ending(link.host) or _DOTTED_QUAD.fullmatch(start[1])):
        return link
    return None
