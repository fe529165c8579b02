"""The tunnels in which a switch or a cloud sends a copy of its traffic, and plain IP in IP."""

import numpy as np

from tellwhy.read.network.frames import Frames
from tellwhy.read.network.link_layer import ETHERNET, IPV4, IPV6, RAW_IP
from tellwhy.read.network.octets import Integers, Mask, Octets, any_of
from tellwhy.read.network.packets import Packets
from tellwhy.read.network.traffic import UDP

_IP_IN_IP, _GRE = (4, 41), 47
_VXLAN_PORT, _GENEVE_PORT = 4789, 6081
_BRIDGED, _ERSPAN_2, _ERSPAN_3 = 0x6558, 0x88BE, 0x22EB
_SMALLEST_PACKET = 28


def tunnel_rows(packets: Packets) -> Integers:
    """The packets whose protocol or port is a tunnel's."""
    on_port = (packets.proto == UDP) & any_of(packets.dport, (_VXLAN_PORT, _GENEVE_PORT))
    rows = np.flatnonzero(on_port | any_of(packets.proto, (_GRE, *_IP_IN_IP)))
    return rows[packets.end[rows] >= packets.start[rows] + _SMALLEST_PACKET]


def tunnelled(octets: Octets, outer: Packets) -> tuple[Mask, Frames]:
    """Which of those packets carry another, and the frames that they carry."""
    options, kind = octets.number(outer.start, 1), octets.number(outer.start + 2, 2)
    tunnels = [outer.dport == _VXLAN_PORT, outer.dport == _GENEVE_PORT, outer.proto == _GRE]
    # GRE has a word each for a checksum, a key and a number. The first ERSPAN has no number.
    gre_bytes = 4 + 4 * np.bitwise_count(options & 0xB0).astype(np.int64)
    has_subheader = octets.number(outer.start + gre_bytes + 11, 1) & 1
    gre_bytes += 8 * ((kind == _ERSPAN_2) & (options & 0x10 > 0))
    gre_bytes += (12 + 8 * has_subheader) * (kind == _ERSPAN_3)
    start = outer.start + np.select(tunnels, [8, 8 + 4 * (options & 0x3F), gre_bytes], 0)
    kind = np.select(tunnels, [_BRIDGED * (options & 0x7F == 8), kind, kind], IPV4)
    bridged = any_of(kind, (_BRIDGED, _ERSPAN_2, _ERSPAN_3))
    carries = bridged | any_of(kind, (IPV4, IPV6))
    inner = Frames(start, outer.end, outer.ts, np.where(bridged, ETHERNET, RAW_IP))
    return carries, inner[carries]
