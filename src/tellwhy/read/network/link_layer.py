"""What comes before the IP header: the link's own header, and any tags."""

import numpy as np

from tellwhy.read.network.frames import UNDECLARED_LINK, Frames
from tellwhy.read.network.octets import Integers, Octets, any_of
from tellwhy.read.network.traffic import Traffic

ETHERNET, RAW_IP = 1, 101
IPV4, IPV6 = 0x0800, 0x86DD
MOST_STACKED = 8
"""Tags, or IPv6 extension headers, in one packet."""
TOO_DEEP = f"packets with more than {MOST_STACKED} tags or extension headers"

# For each link type: the length of its header, and the offset of its EtherType if it has one.
_LINKS: dict[int, tuple[int, int | None]] = {
    ETHERNET: (14, 12),
    104: (4, 2),  # Cisco HDLC
    113: (16, 14),  # Linux cooked
    276: (20, 0),  # Linux cooked, version 2
    **dict.fromkeys((0, 108), (4, None)),  # loopback
    **dict.fromkeys((RAW_IP, 12, 14, 228, 229), (0, None)),
}
_LINK_NAMES = {
    6: "Token Ring",
    **dict.fromkeys((9, 50, 204), "PPP"),
    10: "FDDI",
    105: "IEEE 802.11",
    107: "Frame Relay",
    117: "pflog",
    119: "IEEE 802.11 with Prism",
    127: "IEEE 802.11 with radiotap",
    **dict.fromkeys((149, 258), "Apple's pktap"),
    **dict.fromkeys((187, 201), "Bluetooth HCI"),
    **dict.fromkeys((189, 220), "Linux USB"),
    192: "PPI",
    195: "IEEE 802.15.4",
    197: "Endace ERF",
    227: "SocketCAN",
    239: "NFLOG",
    249: "USBPcap",
    252: "Wireshark's exported PDUs",
}

_ANY_IP, _PPPOE, _MPLS = -1, 0x8864, 0x8847
_TAGS = (0x8100, 0x88A8, 0x9100, _PPPOE, _MPLS)
_IP_IN_PPP = (0x21, 0x57)
_BOTTOM_OF_STACK = 0x100


def ip_frames(octets: Octets, frames: Frames, traffic: Traffic) -> Frames:
    """The frames that hold IP, each starting at its IP header. The others are counted."""
    at, ethertype = frames.start.copy(), np.full(len(frames), _ANY_IP)
    known = np.zeros(len(frames), np.bool_)
    for link in np.flatnonzero(np.bincount(frames.link)).tolist():
        rows = np.flatnonzero(frames.link == link)
        if link not in _LINKS:
            traffic.lose(len(rows), _why_unread(link))
            continue
        length, type_at = _LINKS[link]
        if type_at is not None:
            ethertype[rows] = octets.number(at[rows] + type_at, 2)
        at[rows] += length
        known[rows] = True
    _pass_tags(octets, at, ethertype)

    untimed, too_deep = np.isnan(frames.ts), any_of(ethertype, _TAGS)
    traffic.lose(np.count_nonzero(known & untimed), "packets with no time")
    traffic.lose(np.count_nonzero(too_deep & ~untimed), TOO_DEEP)
    readable = known & ~untimed & ~too_deep
    version = octets.read(at, "u1") >> 4
    # Where the capture stops short of the IP header, the next layer counts the packet as cut.
    is_ip = any_of(ethertype, (_ANY_IP, IPV4, IPV6)) & (
        any_of(version, (4, 6)) | (at >= frames.end)
    )
    traffic.leave_out(np.count_nonzero(readable & ~is_ip), "packets that are not IP, such as ARP")
    return Frames(at, frames.end, frames.ts, frames.link).where(readable & is_ip)


def _why_unread(link: int) -> str:
    if link == UNDECLARED_LINK:
        return "packets of an undeclared interface"
    name = _LINK_NAMES.get(link, "unknown")
    return f"packets of link type {link} ({name}), which tellwhy does not read"


def _pass_tags(octets: Octets, at: Integers, ethertype: Integers) -> None:
    """Move both on, past VLAN tags, MPLS labels and PPPoE."""
    for _ in range(MOST_STACKED):
        rows = np.flatnonzero(any_of(ethertype, _TAGS))
        if not len(rows):
            break
        tag = ethertype[rows]
        at[rows] += np.where(tag == _PPPOE, 8, 4)
        last = octets.number(at[rows] - 2, 2)
        ethertype[rows] = np.select(
            [tag == _PPPOE, tag == _MPLS],
            [any_of(last, _IP_IN_PPP) * _ANY_IP, np.where(last & _BOTTOM_OF_STACK, _ANY_IP, _MPLS)],
            last,
        )
