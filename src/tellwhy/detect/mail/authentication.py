"""The receiving server's SPF, DKIM and DMARC results.

Anyone can write an Authentication-Results header, so only the receiver's own is believed.
"""

from collections.abc import Sequence

import msgspec

from tellwhy.read.links.hosts import has_public_ending, is_private_address, split_host
from tellwhy.read.mail.headers import Headers
from tellwhy.read.mail.trace import Outcome, read_hop, read_results

_FIELD = "authentication-results"
_MICROSOFT = frozenset({"outlook.com", "office365.com", "office365.us", "exchangelabs.com"})
_MICROSOFTS_NAMES = ("", "mx.microsoft.com")
# Receivers whose header carries another of their domains than their servers' names do.
_ALSO_KNOWN_AS = {
    "amazonaws.com": "amazonses.com",
    "gmail.com": "google.com",
    "me.com": "icloud.com",
    "protonmail.ch": "proton.ch",
    "aol.com": "yahoo.com",
}


class Check(msgspec.Struct, gc=False):
    """One result, such as `dkim=pass` for example.com."""

    method: str
    outcome: str
    domain: str
    """The registrable domain that was checked, or empty."""

    def __str__(self) -> str:
        return f"{self.method}={self.outcome}" + (f" for {self.domain}" if self.domain else "")


def receiver_checks(headers: Headers, own_servers: Sequence[str]) -> list[Check]:
    """The receiver's results, or none where no header can be told to be the receiver's."""
    if _FIELD not in headers:
        return []
    if own_servers:
        outcomes = _by_servers(headers, {server.lower() for server in own_servers})
    else:
        outcomes = _by_receiver(headers)
    checks = [
        Check(each.method, each.result, split_host(each.host)[0] if "." in each.host else "")
        for each in outcomes
    ]
    if not fails_dmarc(checks):
        return checks
    # DMARC has one answer. Another beside a failure is about a second From, or was smuggled in.
    return [check for check in checks if check.method != "dmarc" or check.outcome == "fail"]


def fails_dmarc(checks: Sequence[Check]) -> bool:
    """Whether the receiver found the address in From to be false."""
    return any(check.method == "dmarc" and check.outcome == "fail" for check in checks)


def _by_servers(headers: Headers, servers: set[str]) -> list[Outcome]:
    """A server may write a header for each method, so the topmost result of each counts."""
    found: list[Outcome] = []
    answered: set[str] = set()
    believed = False
    for name, value in headers.fields:
        if name == "received" and believed:
            break  # what lies below came with the message
        if name == _FIELD:
            server, outcomes = read_results(value)
            if server in servers or (server in _MICROSOFTS_NAMES and servers & _MICROSOFT):
                found += [each for each in outcomes if each.method not in answered]
                answered |= {each.method for each in outcomes}
                believed = True
    return found


def _by_receiver(headers: Headers) -> list[Outcome]:
    """The topmost header, if a server of the top hops wrote it."""
    server, outcomes = read_results(headers.get(_FIELD))
    names = _MICROSOFT if server in _MICROSOFTS_NAMES else {_organisation(server)}
    return [] if names.isdisjoint(_receivers(headers)) else outcomes


def _receivers(headers: Headers) -> set[str]:
    """Who the top hops name, down to the first that a sender could have written below."""
    names = set()
    for field, value in headers.fields:
        if field != "received":
            continue
        hop = read_hop(value)
        if hop.receiver:
            name = _organisation(hop.receiver)
            names |= {name, _ALSO_KNOWN_AS.get(name, name)}
        if has_public_ending(hop.receiver) or not all(map(is_private_address, hop.addresses)):
            break
    return names


def _organisation(host: str) -> str:
    domain, platform = split_host(host)
    # Each of Amazon's regions is a platform of its own in the suffix list.
    return "amazonaws.com" if platform.endswith(".amazonaws.com") else platform or domain
