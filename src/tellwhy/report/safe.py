"""Scanned text stays text, in a terminal, a page, a message or a spreadsheet."""

import re

# Controls, marks that reorder or end a line, and what a file's name could not be decoded to.
_ACTIVE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_LINK = re.compile(
    r"(?P<scheme>h(?:tt|xx)ps?|f[tx]p|file(?=:[/\\]))(?P<slashes>:[/\\]*+)(?P<authority>[^\s/\\?#]*+)"
    r"|(?<![\w.@/\\-])(?P<host>[\w-]++(?:\.[\w-]++)++)(?P<path>/?)",
    re.IGNORECASE,
)
_INNER_DOT = re.compile(r"\.(?=[\w-])")
# Mail clients also make links of bare domains, addresses and network paths.
_LINKED_BY_A_CLIENT = re.compile(r"(?<=\w)\.(?=[^\W\d_]{2}|\d+\.\d)|:(?=//)|\\(?=\\)")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def printable(text: str) -> str:
    """One line in which every character that would steer the display is spelt out."""
    return text if text.isprintable() else _ACTIVE.sub(_spell_out, text)


def _spell_out(found: re.Match[str]) -> str:
    return " " if found[0] in "\t\n\r" else f"<U+{ord(found[0]):04X}>"


def defanged(text: str) -> str:
    """Printable text whose links cannot be clicked: `hxxps://example[.]com/`."""
    return _LINK.sub(_defang, printable(text))


def _defang(link: re.Match[str]) -> str:
    if link["scheme"]:
        authority = _INNER_DOT.sub("[.]", link["authority"])
        return link["scheme"].lower().replace("t", "x") + link["slashes"] + authority
    from tellwhy.read.links.hosts import has_public_ending

    host = link["host"].lower()
    if host.startswith("www.") or (link["path"] and has_public_ending(host)):
        return link[0].replace(".", "[.]")
    return link[0]


def inert(text: str) -> str:
    """Defanged text for the body of a message, of which a mail client can link nothing."""
    return _LINKED_BY_A_CLIENT.sub(r"[\g<0>]", defanged(text))


def cell(text: str) -> str:
    """Printable text that a spreadsheet will not take for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def shortened(text: str, length: int) -> str:
    """The start of a text that is too long to show whole."""
    return text if len(text) <= length else text[: length - 1] + "…"
