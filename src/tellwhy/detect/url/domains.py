"""What kind of place a domain is."""

import re
from enum import IntEnum
from functools import cache

from tellwhy.detect.url.listed import DomainSet, list_lines
from tellwhy.read.links.hosts import (
    has_public_ending,
    is_ip_address,
    is_private_address,
    split_host,
)

_RESERVED = re.compile(r"(?:^|\.)(?:example(?:\.(?:com|org|net))?|test|invalid)$")


class Service(IntEnum):
    """A host that serves other people's links, so that its name says nothing of their author."""

    NONE = 0
    SHORTENER = 1
    CLICK_TRACKER = 2
    USER_CONTENT = 3


_NO_SERVICE = Service.NONE  # looking a member up takes longer than all the rest of `service_of`


def registrable_domain(host: str) -> str:
    """The part of a host that somebody registered, or that a hosting service gave out."""
    return split_host(host.lower().rstrip("."))[0]


def label_of(domain: str) -> str:
    """A registrable domain's own name, without its ending or hyphens."""
    return domain.partition(".")[0].replace("-", "")


def is_reserved(domain: str) -> bool:
    """Whether a domain is kept for examples. It stands for a name that was masked."""
    return _RESERVED.search(domain) is not None


def service_of(host: str, domain: str) -> Service:
    """The kind of service at a lower-case host, given its registrable domain."""
    services = _services()
    return services.get(host) or services.get(domain, _NO_SERVICE)


def is_free_mail(host: str) -> bool:
    """Whether anyone can have a mailbox here. `accounts.gmail.com` is not such a place."""
    return host.lower() in _free_mail()


def is_internal(host: str) -> bool:
    """Whether a host can be reached only inside a private network."""
    if is_ip_address(host):
        return is_private_address(host)
    return bool(host) and (not has_public_ending(host) or host.endswith(".home.arpa"))


@cache
def _services() -> dict[str, Service]:
    lists = {
        "shorteners": Service.SHORTENER,
        "click_trackers": Service.CLICK_TRACKER,
        "user_content": Service.USER_CONTENT,
    }
    return {entry: service for name, service in lists.items() for entry in _entries(name)}


@cache
def _free_mail() -> DomainSet:
    return DomainSet(_entries("free_mail"))


def _entries(name: str) -> list[str]:
    return " ".join(list_lines(name)).split()
