"""Which part of a host name somebody registered, by the Public Suffix List."""

import re
from functools import cache
from pathlib import Path

from publicsuffixlist import PSLFILE

_RESERVED_ENDINGS = ("example", "test", "invalid")
_PRIVATE_SECTION = "===BEGIN PRIVATE DOMAINS==="
_PLAIN_RULE = re.compile(r"\n([^/*!\s]\S*)")
_MARKED_RULE = re.compile(r"\n(\*\.|!)(\S+)")
# `ipaddress` would also count the ranges kept for examples, which stand for the internet.
_PRIVATE_ADDRESS = re.compile(
    r"(?:10|127|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01])|198\.1[89]"
    r"|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.|\[?(?:::1\]?$|f[cde][0-9a-f]{2}:)"
)

# What the rules say of a name.
_SUFFIX, _CHILDREN_ARE_SUFFIXES, _EXCEPTION, _SHARED, _ENDS_A_LONGER_RULE = 1, 2, 4, 8, 16


def is_ip_address(host: str) -> bool:
    """Whether a host, as a browser writes it, is an IPv4 or IPv6 address."""
    return host[host.rfind(".") + 1 :].isdigit() or host.startswith("[")


def is_private_address(address: str) -> bool:
    """Whether a lower-case IP address, in brackets or not, is loopback, link-local or private."""
    return _PRIVATE_ADDRESS.match(address) is not None


def has_public_ending(host: str) -> bool:
    """Whether a host ends in a real top-level domain, or in one reserved for examples."""
    _, dot, ending = host.rpartition(".")
    return bool(dot) and to_unicode(ending) in _rules()


def split_host(host: str) -> tuple[str, str]:
    """Return the registrable domain of a lower-case host, and the platform that hosts it.

    The tenant of a hosting service counts as a domain of its own: `shop.pages.dev` gives
    `("shop.pages.dev", "pages.dev")`, and `www.example.co.uk` gives `("example.co.uk", "")`.
    An IP address, or a name that is itself a suffix, is its own domain.
    """
    rest, dot, name = host.rpartition(".")
    if name.isdigit():
        return host, ""
    rules, is_encoded = _rules(), "xn--" in host
    flags = rules.get(to_unicode(name) if is_encoded else name, 0) | _SUFFIX
    found = host, ""
    while dot:
        parent, parents_flags = name, flags
        rest, dot, label = rest.rpartition(".")
        name = f"{label}.{parent}"
        flags = rules.get(to_unicode(name) if is_encoded else name, 0)
        if flags & _EXCEPTION:
            return name, ""
        if parents_flags & _SUFFIX:
            if not parents_flags & _SHARED:
                found = name, ""
            else:  # The platform's own site is no tenant.
                found = (parent, "") if label == "www" else (name, parent)
        if parents_flags & _CHILDREN_ARE_SUFFIXES:
            flags |= _SUFFIX | parents_flags & _SHARED
        if not flags:
            break
    return found


def to_unicode(host: str) -> str:
    """A host as an address bar may show it, with its punycode labels decoded."""
    return ".".join(map(_decode_label, host.split("."))) if "xn--" in host else host


def _decode_label(label: str) -> str:
    # No longer label can be registered, and decoding one takes quadratic time.
    if not label.startswith("xn--") or len(label) > 63:
        return label
    return label[4:].encode().decode("punycode", "replace")


@cache
def _rules() -> dict[str, int]:
    """The suffix list and our own list of hosting services, as flags by name.

    The list's own parser takes a quarter of a cold start, and cannot tell a registry's
    suffix from a hosting service's.
    """
    registries, services = Path(PSLFILE).read_text("utf-8").split(_PRIVATE_SECTION)
    services += Path(__file__).with_name("hosting_services.txt").read_text("utf-8")
    rules = dict.fromkeys(_RESERVED_ENDINGS, _SUFFIX)
    sections = ((registries, 0), (services, _SHARED))
    for section, shared in sections:
        rules |= dict.fromkeys(_PLAIN_RULE.findall(section), _SUFFIX | shared)
    for section, shared in sections:
        for mark, name in _MARKED_RULE.findall(section):
            flag = _EXCEPTION if mark == "!" else _CHILDREN_ARE_SUFFIXES
            rules[name] = rules.get(name, 0) | flag | shared
    names = set(rules)
    while names := {name.partition(".")[2] for name in names if "." in name}.difference(rules):
        rules |= dict.fromkeys(names, _ENDS_A_LONGER_RULE)
    return rules
