"""What servers write about a message: Authentication-Results (RFC 8601) and Received (RFC 5321).

Both repeat text that the sender chose, such as its address and its greeting, and not every server
escapes that text.
"""

import re

import msgspec

from tellwhy.read.mail.charsets import decode_words
from tellwhy.read.mail.comments import QUOTED, comment_of

# A quote in a comment that holds a bracket, or never closes, leaves in doubt where either ends.
_CLEAR_COMMENT = comment_of(r'[^()\\"]++|"[^()\\"]*+"')
_ASIDE = re.compile(rf"\\.|{QUOTED}|{_CLEAR_COMMENT}", re.DOTALL)
_SYNTAX = re.compile(r'[\s";()=\\]')
_GLUED = "\0"
_UNCLEAR = re.compile(rf'["()]|\.[a-z]++=[^\s;={_GLUED}]*+{_GLUED}')
# Amazon SES puts a semicolon between SPF's result and the address that it is about.
_CLAUSE_END = re.compile(r";(?!\s*+envelope-from=)")
_RESULT = re.compile(
    rf"\s*+(spf|dkim|dmarc)\s*+(?:/\s*+\d++\s*+)?=\s*+([a-z]++)(?![^\s({_GLUED}_-])"
)
_IDENTITY = {
    method: re.compile(rf"\s(?:{names})\s*+=\s*+([^\s;]++)".replace(r"\.", r"\s*+\.\s*+"))
    for method, names in {
        "spf": r"smtp\.mail(?:from)?|envelope-from",
        "dkim": r"header\.[di]",
        "dmarc": r"header\.from",
    }.items()
}
_SOURCE_ROUTE = re.compile(r"<?@[^:]*+:")
_RENAMED = {"hardfail": "fail"}
_FAILURES = ("fail", "softfail")

_BY = re.compile(r"by(?<!\Sby)\s++(?!by\s)([\w.:-]++)")
_PEER = re.compile(
    r"[\[(](?:ipv6:)?(?:::ffff:)?(\d{1,3}(?:\.\d{1,3}){3}|[\da-f]*+:[\da-f:.]++)[\])]"
)


class Outcome(msgspec.Struct, gc=False):
    """What SPF, DKIM or DMARC gave."""

    method: str
    result: str
    host: str
    """What was checked, or empty."""


class Hop(msgspec.Struct, gc=False):
    """One server's taking of the message."""

    receiver: str
    addresses: list[str]
    """The IP addresses that it names."""


def read_results(field: str) -> tuple[str, list[Outcome]]:
    """The name of the server that wrote the field, empty for Microsoft's, and its results.

    Where the sender's text may have broken out of its place, only failures are read.
    """
    # Microsoft encodes the whole field when an address in it is not ASCII.
    field = (decode_words(field) if field.startswith("=?") else field).lower()
    text = _ASIDE.sub(_as_plain_word, field)
    clauses = _CLAUSE_END.split(text)
    server, *version = clauses[0].split() or ["?"]
    if "=" in server:
        server = ""
    elif version and version[0].isdigit() and version[0] != "1":
        return server, []
    if _UNCLEAR.search(text):
        outcomes = [each for each in _outcomes(field.split(";")) if each.result in _FAILURES]
    else:
        outcomes = _outcomes(clauses)
    # OpenDKIM can add the queue's id to its name.
    return server.partition("/")[0].rstrip(f".{_GLUED}") or server, outcomes


def read_hop(field: str) -> Hop:
    """A Received field. The greeting comes first and may hold a `by`, so the last one counts."""
    field = field.lower()
    receivers = _BY.findall(_ASIDE.sub(" ", field))
    return Hop(receivers[-1].rstrip(".") if receivers else "", _PEER.findall(field))


def _as_plain_word(aside: re.Match[str]) -> str:
    """A space for a comment, and for what is quoted its text with no power as syntax."""
    if not aside[0].startswith("("):
        return _SYNTAX.sub("", aside[0])
    # In `header.d=bank.example(.evil.example`, the sender's name opens the comment.
    return f"{_GLUED} " if aside.string[aside.start() - 1 : aside.start()].strip() else " "


def _outcomes(clauses: list[str]) -> list[Outcome]:
    outcomes = []
    for clause in clauses:
        if found := _RESULT.match(clause):
            method, result = found.groups()
            identity = _IDENTITY[method].search(clause)
            # With a route in front, servers differ on which of the domains they check.
            named = identity[1] if identity and not _SOURCE_ROUTE.match(identity[1]) else ""
            host = named.rpartition("@")[2].strip("<>.")
            outcomes.append(Outcome(method, _RENAMED.get(result, result), host))
    return outcomes
