"""A pcap or pcapng capture, streamed into the traffic tables."""

import numpy as np

from tellwhy.read.network.assembly import Assembler, Pieces
from tellwhy.read.network.dns import read_dns
from tellwhy.read.network.frames import Frames, read_frames
from tellwhy.read.network.mirrors import tunnelled
from tellwhy.read.network.octets import Octets
from tellwhy.read.network.packets import Decoder, Packets
from tellwhy.read.network.payloads import read_payloads
from tellwhy.read.network.traffic import Traffic
from tellwhy.read.source import Source


def read_capture(source: Source, traffic: Traffic) -> None:
    """Add every packet up to the end, or up to the first damage."""
    decoder, assembler = Decoder(traffic), Assembler(traffic)
    try:
        for octets, frames in read_frames(source):
            traffic.read["packets"] += len(frames)
            packets = _unwrapped(octets, frames, decoder)
            read_dns(octets, packets, traffic)
            assembler.add(
                Pieces.one_way(
                    ts=packets.ts,
                    end=packets.ts.copy(),
                    src=packets.src,
                    dst=packets.dst,
                    sport=packets.sport,
                    dport=packets.dport,
                    proto=packets.proto,
                    flags=packets.flags,
                    service=read_payloads(octets, packets, traffic),
                    pkts=1,
                    bytes=packets.size,
                )
            )
    finally:
        assembler.finish()


def _unwrapped(octets: Octets, frames: Frames, decoder: Decoder) -> Packets:
    """The IP packets among the frames, taken out of one layer of tunnel."""
    packets = decoder.decode(octets, frames)
    wrapped, inner = tunnelled(octets, packets)
    if not len(wrapped):
        return packets
    plain = packets[np.delete(np.arange(len(packets)), wrapped)]
    return Packets.joined([plain, decoder.decode(octets, inner)])
