"""A pcap or pcapng capture, streamed into the traffic tables."""

import numpy as np

from tellwhy.read.network.assembly import Assembler, Pieces
from tellwhy.read.network.dns import dns_messages, read_dns
from tellwhy.read.network.excerpts import Excerpts
from tellwhy.read.network.frames import Frames, read_frames
from tellwhy.read.network.mirrors import tunnel_rows, tunnelled
from tellwhy.read.network.octets import Octets
from tellwhy.read.network.packets import Decoder, Packets
from tellwhy.read.network.payloads import Openings, read_payloads
from tellwhy.read.network.traffic import Traffic
from tellwhy.read.source import Source


def read_capture(source: Source, traffic: Traffic) -> None:
    """Add every packet up to the end, or up to the first damage."""
    decoder, assembler = Decoder(traffic), Assembler(traffic)
    messages, segments = Excerpts(read_dns, traffic), Excerpts(read_payloads, traffic)
    try:
        for octets, frames in read_frames(source):
            traffic.read["packets"] += len(frames)
            packets = _unwrapped(octets, frames, decoder)
            openings = Openings(octets, packets)
            messages.add(octets, dns_messages(packets))
            segments.add(octets, openings.telling())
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
                    service=openings.services(),
                    pkts=1,
                    bytes=packets.size,
                )
            )
    finally:
        for holder in (messages, segments, assembler):
            holder.finish()


def _unwrapped(octets: Octets, frames: Frames, decoder: Decoder) -> Packets:
    """The IP packets among the frames, taken out of one layer of tunnel."""
    packets = decoder.decode(octets, frames)
    if not len(rows := tunnel_rows(packets)):
        return packets
    carries, inner = tunnelled(octets, packets[rows])
    plain = packets[np.delete(np.arange(len(packets)), rows[carries])]
    return Packets.joined([plain, decoder.decode(octets, inner)])
