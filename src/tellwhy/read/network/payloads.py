"""What the first bytes of TCP segments reveal: the service, a server's name, a refused login."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tellwhy.read.network.addresses import from_halves
from tellwhy.read.network.octets import Mask, Octets, any_of
from tellwhy.read.network.packets import Packets
from tellwhy.read.network.traffic import SERVICES, TCP, UNAUTHORISED, Traffic

_HTTP_METHODS = (b"GET ", b"POST", b"PUT ", b"HEAD", b"CONN")
_BANNERS = {"ssh": (b"SSH-",), "rfb": (b"RFB ",), "http": _HTTP_METHODS}
_HOST_HEADER = re.compile(rb"\r\n(?i:Host): *([!-~]{1,260})\r\n")
_LONGEST_HEADERS = 2048
_OTHER_WAY = {"src": "dst", "dst": "src", "sport": "dport", "dport": "sport"}

# The replies of FTP, SMTP and Redis to a wrong password, and of the first two to a right one.
_REFUSALS = (b"530 ", b"535 ", b"535-", b"-WRO")
_ACCEPTANCES = (b"230 ", b"230-", b"235 ")


def read_payloads(octets: Octets, packets: Packets, traffic: Traffic) -> NDArray[np.uint8]:
    """Add server names and logins. Returns each packet's service, as `Pieces` numbers them."""
    rows = np.flatnonzero((packets.proto == TCP) & (packets.end >= packets.start + 8))
    start = packets.start[rows]
    opening = octets.number(start, 4)

    def begins(prefixes: tuple[bytes, ...]) -> Mask:
        return any_of(opening, map(int.from_bytes, prefixes))

    services = np.zeros(len(packets), np.uint8)
    for service, prefixes in _BANNERS.items():
        services[rows[begins(prefixes)]] = SERVICES.index(service) + 1
    hello = (opening >> 16 == 0x1603) & (octets.number(start + 5, 1) == 1)
    services[rows[hello]] = SERVICES.index("ssl") + 1

    _add_names(octets, packets[rows[hello]], packets[rows[begins(_HTTP_METHODS)]], traffic)

    refused = begins(_REFUSALS)
    if (told := refused | begins(_ACCEPTANCES)).any():
        replies = _ends(packets[rows[told]]).rename(_OTHER_WAY)
        traffic.add_logins(replies.with_columns(refused=refused[told], accepted=~refused[told]))

    web = packets[rows[begins((b"HTTP",))]]
    status = (octets.read(web.start + 9, "3u1") - ord("0")) @ [100, 10, 1]
    if UNAUTHORISED in status:
        traffic.add_web_replies(_ends(web).rename(_OTHER_WAY).with_columns(status=status))
    return services


def _add_names(octets: Octets, hellos: Packets, requests: Packets, traffic: Traffic) -> None:
    names = [
        name_in(octets.data, start, end).decode("latin-1")
        for name_in, asking in ((_tls_name, hellos), (_http_name, requests))
        for start, end in zip(asking.start.tolist(), asking.end.tolist(), strict=True)
    ]
    if names:
        named = _ends(Packets.joined([hellos, requests])).with_columns(name=pl.Series(names))
        traffic.add_requests(named.unique(["src", "sport", "dst", "name"], maintain_order=True))


def _ends(packets: Packets) -> pl.DataFrame:
    src, dst = from_halves(packets.src), from_halves(packets.dst)
    return pl.DataFrame(
        {"ts": packets.ts, "src": src, "dst": dst, "sport": packets.sport, "dport": packets.dport}
    )


def _http_name(data: memoryview, start: int, end: int) -> bytes:
    header = _HOST_HEADER.search(data, start, min(end, start + _LONGEST_HEADERS))
    return bytes(header[1]) if header else b""


def _tls_name(data: memoryview, start: int, end: int) -> bytes:
    """The server name in a ClientHello, if it lies in this segment."""
    at = start + 43
    for length_bytes in (1, 2, 1):  # the session, the ciphers and the compression methods
        at += length_bytes + int.from_bytes(data[at : at + length_bytes])
    at += 2
    while at + 9 <= end:
        following = at + 4 + (data[at + 2] << 8 | data[at + 3])
        if data[at] == data[at + 1] == 0:
            return bytes(data[at + 9 : following][:255]) if following <= end else b""
        at = following
    return b""
