"""The IP and transport headers of a batch of frames, each field read for all at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tellwhy.read.network.addresses import IPV4_MAPPED
from tellwhy.read.network.frames import Frames
from tellwhy.read.network.link_layer import MOST_STACKED, TOO_DEEP, ip_frames
from tellwhy.read.network.octets import Columns, Integers, Mask, Octets, any_of, header, mixed
from tellwhy.read.network.states import SYN
from tellwhy.read.network.traffic import ICMP, ICMPV6, TCP, UDP, Traffic

_IPV4 = header(
    version_and_words="u1",
    service="u1",
    length=">u2",
    identity=">u2",
    fragment=">u2",
    hops="u1",
    proto="u1",
    checksum=">u2",
    src=">u4",
    dst=">u4",
)
_IPV6 = header(label=">u4", length=">u2", proto="u1", hops="u1", src="2>u8", dst="2>u8")
_EXTENSION = header(proto="u1", words="u1", fragment=">u2", identity=">u4")
_TRANSPORT = header(sport=">u2", dport=">u2", sequence=">u4", ack=">u4", words="u1", flags="u1")

_FRAGMENT, _AUTHENTICATION = 44, 51
_IPV6_EXTENSIONS = (0, 43, _FRAGMENT, _AUTHENTICATION, 60, 135, 139, 140)
_ECHO_REQUEST_OF = {ICMP: (0, 8), ICMPV6: (129, 128)}
_MOST_FRAGMENTED = 10_000


@dataclass
class Packets(Columns):
    """IP packets. An address is a row of two 64-bit halves."""

    ts: NDArray[np.float64]
    src: NDArray[np.uint64]
    dst: NDArray[np.uint64]
    proto: NDArray[np.uint8]
    sport: NDArray[np.uint16]
    dport: NDArray[np.uint16]
    flags: NDArray[np.uint8]
    size: Integers
    """The payload's length on the wire, which a snap length does not shorten."""
    start: Integers
    end: Integers
    """The part of the payload that was captured."""
    continued: Mask
    """Whether it is a fragment after the first, so that the payload's start is not in it."""


@dataclass
class _Datagrams(Columns):
    src: NDArray[np.uint64]
    dst: NDArray[np.uint64]
    proto: NDArray[np.uint8]
    start: Integers
    full_end: Integers
    """Where the bytes would end with no snap length."""
    identity: NDArray[np.uint32]
    continued: Mask
    unfinished: Mask
    """Whether more fragments follow it."""


class Decoder:
    """Decodes the batches of one capture, in order."""

    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._fragmented = np.zeros(0, np.uint64)
        self._their_ports = np.zeros((0, 2), np.uint16)

    def decode(self, octets: Octets, frames: Frames) -> Packets:
        """The IP packets among the frames."""
        frames = ip_frames(octets, frames, self._traffic)
        ip = _ipv4(octets, frames)
        ipv6 = np.flatnonzero(octets.read(frames.start, "u1") >> 4 == 6)
        if len(ipv6):
            ip[ipv6] = _ipv6(octets, frames[ipv6])
        packets, whole = _transport(octets, ip, frames)
        if ip.continued.any() or ip.unfinished.any():
            self._inherit_ports(ip, packets)
        too_deep = np.zeros_like(whole)
        too_deep[ipv6] = any_of(ip.proto[ipv6], _IPV6_EXTENSIONS) & ~ip.continued[ipv6]
        self._traffic.lose(np.count_nonzero(~whole), "packets that are cut inside their headers")
        self._traffic.lose(np.count_nonzero(whole & too_deep), TOO_DEEP)
        return packets.where(whole & ~too_deep)

    def _inherit_ports(self, ip: _Datagrams, packets: Packets) -> None:
        """Give later fragments the ports of their first, which may have been in the last batch."""
        datagram = mixed(*ip.src.T, *ip.dst.T, ip.proto, ip.identity)
        firsts, later = ip.unfinished & ~ip.continued, np.flatnonzero(ip.continued)
        own_ports = np.column_stack([packets.sport[firsts], packets.dport[firsts]])
        known = np.concatenate([self._fragmented, datagram[firsts]])
        ports = np.concatenate([self._their_ports, own_ports])
        self._fragmented, self._their_ports = known[-_MOST_FRAGMENTED:], ports[-_MOST_FRAGMENTED:]
        if len(known):
            # An identity is used again in time, so the last datagram that had it is taken.
            order = np.argsort(known, kind="stable")
            nearest = order[np.searchsorted(known[order], datagram[later], side="right") - 1]
            found = known[nearest] == datagram[later]
            packets.sport[later[found]], packets.dport[later[found]] = ports[nearest[found]].T


def _ipv4(octets: Octets, frames: Frames) -> _Datagrams:
    def address(name: str) -> NDArray[np.uint64]:
        halves = np.zeros((len(at), 2), np.uint64)
        halves[:, 1] = fields[name] | np.uint64(IPV4_MAPPED)
        return halves

    at = frames.start
    fields = octets.read(at, _IPV4)
    return _Datagrams(
        src=address("src"),
        dst=address("dst"),
        proto=fields["proto"].copy(),
        start=at + np.maximum((fields["version_and_words"] & 15) * 4, _IPV4.itemsize),
        # A card that segments packets itself is handed them with a length of 0.
        full_end=np.where(fields["length"] > 0, at + fields["length"], frames.end),
        identity=fields["identity"].astype(np.uint32),
        continued=fields["fragment"] & 0x1FFF > 0,
        unfinished=fields["fragment"] & 0x2000 > 0,
    )


def _ipv6(octets: Octets, frames: Frames) -> _Datagrams:
    fields, start = octets.read(frames.start, _IPV6), frames.start + _IPV6.itemsize
    proto, identity = fields["proto"].copy(), np.zeros(len(frames), np.uint32)
    full_end = np.where(fields["length"] > 0, start + fields["length"], frames.end)
    continued, unfinished = np.zeros((2, len(frames)), np.bool_)
    for _ in range(MOST_STACKED):
        rows = np.flatnonzero(any_of(proto, _IPV6_EXTENSIONS) & ~continued)
        if not len(rows):
            break
        extension, kind = octets.read(start[rows], _EXTENSION), proto[rows]
        fragments, of_fragment = rows[kind == _FRAGMENT], extension[kind == _FRAGMENT]
        identity[fragments] = of_fragment["identity"]
        continued[fragments] = of_fragment["fragment"] >> 3 > 0
        unfinished[fragments] = of_fragment["fragment"] & 1 > 0
        word_bytes = np.select([kind == _FRAGMENT, kind == _AUTHENTICATION], [0, 4], 8)
        proto[rows] = extension["proto"]
        start[rows] += 8 + extension["words"] * word_bytes
    src, dst = fields["src"], fields["dst"]
    return _Datagrams(src, dst, proto, start, full_end, identity, continued, unfinished)


def _transport(octets: Octets, ip: _Datagrams, frames: Frames) -> tuple[Packets, Mask]:
    """The packets, and whether enough of each one's headers was captured."""
    at, first = ip.start, ~ip.continued
    tcp, udp = (ip.proto == TCP) & first, (ip.proto == UDP) & first
    icmp = any_of(ip.proto, (ICMP, ICMPV6)) & first
    fields = octets.read(at, _TRANSPORT)
    sport, dport = fields["sport"] * (tcp | udp), fields["dport"] * (tcp | udp)
    sport[icmp] = fields["sport"][icmp] >> 8  # the message's type
    for proto, (reply, request) in _ECHO_REQUEST_OF.items():
        # With its ports swapped, a reply joins the flow of its request.
        replies = icmp & (ip.proto == proto) & (sport == reply)
        sport[replies], dport[replies] = 0, request

    tcp_bytes = np.maximum((fields["words"] >> 4) * 4, 20)
    start = at + (tcp_bytes * tcp + np.uint8(8) * (udp | icmp))
    end = np.where(first, np.minimum(frames.end, ip.full_end), start)
    size = np.maximum(ip.full_end - start, 0)
    # A scanner that splits its TCP header between fragments is sending SYNs.
    split_header = tcp & (ip.full_end < at + _TRANSPORT.itemsize)
    flags = np.where(split_header, SYN, (fields["flags"] & 0x3F) * tcp)
    needed = np.where(tcp & ~split_header, _TRANSPORT.itemsize, 4 * (tcp | udp | icmp))
    packets = Packets(
        frames.ts, ip.src, ip.dst, ip.proto, sport, dport, flags, size, start, end, ip.continued
    )
    return packets, at + needed <= frames.end
