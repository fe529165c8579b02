"""What the first bytes of TCP segments reveal: the service, a server's name, a refused login."""

import re
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tellwhy.read.network.addresses import from_halves
from tellwhy.read.network.octets import Mask, Octets, any_of
from tellwhy.read.network.packets import Packets
from tellwhy.read.network.traffic import SERVICES, TCP, UNAUTHORISED, Traffic, repeats

_HTTP_METHODS = (b"GET ", b"POST", b"PUT ", b"HEAD", b"CONN")
_HTTP_REPLY = b"HTTP"
_BANNERS = {"ssh": (b"SSH-",), "rfb": (b"RFB ",), "http": _HTTP_METHODS}
_HOST_HEADER = re.compile(rb"\r\n(?i:Host): *([!-~]{1,260})\r\n")
_LONGEST_HEADERS = 2048
_LONGEST_NAME = 255
_STATUS_END = len(b"HTTP/1.1 200")
_OTHER_WAY = {"src": "dst", "dst": "src", "sport": "dport", "dport": "sport"}

# The replies of FTP, SMTP and Redis to a wrong password, and of the first two to a right one.
_REFUSALS = (b"530 ", b"535 ", b"535-", b"-WRO")
_ACCEPTANCES = (b"230 ", b"230-", b"235 ")


class Openings:
    """The first bytes of each packet's payload, which are zero unless it is a TCP segment's."""

    def __init__(self, octets: Octets, packets: Packets) -> None:
        self._packets = packets
        rows = np.flatnonzero((packets.proto == TCP) & (packets.end >= packets.start + 8))
        words = np.zeros(len(packets), np.uint64)
        words[rows] = octets.read(packets.start[rows], ">u8")
        self._first_four = (words >> 32).astype(np.uint32)
        self.hello: Mask = words & 0xFFFF_0000_00FF_0000 == 0x1603_0000_0001_0000
        """Whether it is a TLS handshake that starts with a ClientHello."""

    def begin(self, *prefixes: bytes) -> Mask:
        """Whether each begins with one of these, of four bytes each."""
        return any_of(self._first_four, map(int.from_bytes, prefixes))

    def services(self) -> NDArray[np.uint8]:
        """Each packet's service, as `Pieces` numbers them."""
        services = self.hello * np.uint8(SERVICES.index("ssl") + 1)
        for service, prefixes in _BANNERS.items():
            services[self.begin(*prefixes)] = SERVICES.index(service) + 1
        return services

    def telling(self) -> Packets:
        """The packets in which `read_payloads` finds anything, less the bodies of replies."""
        is_reply = self.begin(_HTTP_REPLY, *_REFUSALS, *_ACCEPTANCES)
        rows = np.flatnonzero(self.hello | is_reply | self.begin(*_HTTP_METHODS))
        packets = self._packets[rows]
        np.minimum(packets.end, packets.start + _STATUS_END, out=packets.end, where=is_reply[rows])
        return packets


def read_payloads(octets: Octets, packets: Packets, traffic: Traffic) -> None:
    """Add server names and logins."""
    openings = Openings(octets, packets)
    hellos, requests = packets[openings.hello], packets[openings.begin(*_HTTP_METHODS)]
    if names := _tls_names(octets, hellos) + _http_names(octets, requests):
        named = _ends(Packets.joined([hellos, requests])).with_columns(name=pl.Series(names))
        traffic.add_requests(repeats(named, "src", "sport", "dst", "name").first())

    refused = openings.begin(*_REFUSALS)
    if (told := refused | openings.begin(*_ACCEPTANCES)).any():
        replies = _ends(packets[told]).rename(_OTHER_WAY)
        traffic.add_logins(replies.with_columns(refused=refused[told], accepted=~refused[told]))

    web = packets[openings.begin(_HTTP_REPLY) & (packets.end >= packets.start + _STATUS_END)]
    status = (octets.read(web.start + _STATUS_END - 3, "3u1") - ord("0")) @ [100, 10, 1]
    if UNAUTHORISED in status:
        traffic.add_web_replies(_ends(web).rename(_OTHER_WAY).with_columns(status=status))


def _ends(packets: Packets) -> pl.DataFrame:
    src, dst = from_halves(packets.src), from_halves(packets.dst)
    return pl.DataFrame(
        {"ts": packets.ts, "src": src, "dst": dst, "sport": packets.sport, "dport": packets.dport}
    )


def _http_names(octets: Octets, requests: Packets) -> list[str]:
    ends = np.minimum(requests.end, requests.start + _LONGEST_HEADERS)
    headers = map(partial(_HOST_HEADER.search, octets.data), requests.start.tolist(), ends.tolist())
    return [header[1].decode() if header else "" for header in headers]


def _tls_names(octets: Octets, hellos: Packets) -> list[str]:
    """The server name in each ClientHello, or nothing if it is not within this segment."""
    at = hellos.start + 43
    for length_bytes in (1, 2, 1):  # the session, the ciphers and the compression methods
        at += length_bytes + octets.number(at, length_bytes)
    at += 2
    start, end = np.zeros((2, len(at)), np.int64)
    rows = np.arange(len(at))
    while len(rows := rows[at[rows] + 9 <= hellos.end[rows]]):
        is_name = octets.number(at[rows], 2) == 0
        start[rows] = at[rows] + 9
        at[rows] += 4 + octets.number(at[rows] + 2, 2)
        named, rows = rows[is_name], rows[~is_name]
        end[named] = at[named] * (at[named] <= hellos.end[named])
    spans = map(slice, start.tolist(), np.minimum(end, start + _LONGEST_NAME).tolist())
    return [str(octets.data[span], "latin-1") for span in spans]
