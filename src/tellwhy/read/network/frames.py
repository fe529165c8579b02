"""The pcap and pcapng containers, cut into batches of frames."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tellwhy.core.errors import Unreadable
from tellwhy.core.limits import MEGABYTE
from tellwhy.read.network.marks import PCAP_MARKS, PCAPNG_BYTE_ORDERS, PCAPNG_MARK, ByteOrder
from tellwhy.read.network.octets import Columns, Integers, Octets, header
from tellwhy.read.source import Source

BATCH_BYTES = 8 * MEGABYTE
LARGEST_RECORD = 16 * MEGABYTE
"""No packet is this long, so a length past it is damage."""
BUFFER_BYTES = BATCH_BYTES + LARGEST_RECORD
MOST_INTERFACES = 10_000
MOST_ORDER_CHANGES = 100
"""At each, a batch's chain of blocks is followed anew."""
UNDECLARED_LINK = 1 << 16
"""Stands for the link type of an interface that no block describes."""

_IMPOSSIBLE_LENGTH = "a record has an impossible length"
_RECORD = header(seconds="u4", ticks="u4")
_BLOCK = header(kind="u4", size="u4", interface="u4", high="u4", low="u4", captured="u4")
_SMALLEST_BLOCK = 12
_SECTION, _INTERFACE, _OLD_PACKET, _UNTIMED_PACKET, _PACKET = 0x0A0D0D0A, 1, 2, 3, 6
_END_OF_OPTIONS, _RESOLUTION_OPTION, _OFFSET_OPTION = 0, 9, 14
_UNDECLARED = (UNDECLARED_LINK, 0.0, 0)


@dataclass
class Frames(Columns):
    """Where each frame's bytes lie in a buffer, when it was seen, and how it begins."""

    start: Integers
    end: Integers
    ts: NDArray[np.float64]
    link: Integers


def read_frames(source: Source) -> Iterator[tuple[Octets, Frames]]:
    """All whole frames, a batch at a time. Raises `Unreadable` after the last that can be read.

    The next batch overwrites this one's bytes.
    """
    stream: Any = source.stream
    container = _Pcapng() if source.head.startswith(PCAPNG_MARK) else _Pcap(stream.read(24))
    octets = Octets(BUFFER_BYTES)
    left = 0
    while arrived := stream.readinto(octets.data[left : left + BATCH_BYTES]):
        filled = left + arrived
        frames, used = container.split(octets, filled)
        if len(frames):
            yield octets, frames
        left = filled - used
        if container.damage or left >= LARGEST_RECORD:
            raise Unreadable(container.damage or _IMPOSSIBLE_LENGTH)
        octets.data[:left] = octets.data[used:filled]
    if left:
        raise Unreadable("it is cut off in the middle of a packet")


def _record_bounds(
    data: memoryview, start: int, length: struct.Struct, header_bytes: int
) -> Integers:
    """Follow a chain of lengths: where each whole record starts, and where the last one ends."""
    bounds, length_at = [start], length.unpack_from
    with suppress(struct.error):  # The chain has left the data.
        for _ in repeat(None, len(data) // _SMALLEST_BLOCK):
            start += header_bytes + length_at(data, start)[0]
            bounds.append(start)
    found = np.frombuffer(struct.pack(f"{len(bounds)}q", *bounds), np.int64)
    return found[:-1] if start > len(data) else found


class _Pcap:
    def __init__(self, file_header: bytes) -> None:
        if len(file_header) < 24:
            raise Unreadable("it is cut off in its header")
        order, self._tick = PCAP_MARKS[file_header[:4]]
        # The upper bits say whether frames end with a checksum.
        self._link = struct.unpack_from(f"{order}I", file_header, 20)[0] & 0xFFFF
        self._length, self._record = struct.Struct(f"{order}8xI"), _RECORD.newbyteorder(order)
        self.damage = ""

    def split(self, octets: Octets, end: int) -> tuple[Frames, int]:
        """The whole frames at the start of the buffer, and where the last of them ends."""
        bounds = _record_bounds(octets.data[:end], 0, self._length, 16)
        at = bounds[:-1]
        record = octets.read(at, self._record)
        ts = record["seconds"] + record["ticks"] * self._tick
        return Frames(at + 16, bounds[1:], ts, np.full(len(at), self._link)), int(bounds[-1])


class _Pcapng:
    def __init__(self) -> None:
        self._order: ByteOrder = "<"
        self._interfaces = np.empty((0, 3))
        self._first_interface = self._sections = self._order_changes = 0
        self.damage = ""

    def split(self, octets: Octets, end: int) -> tuple[Frames, int]:
        """As for pcap. The chain of blocks is taken up again wherever the byte order changes."""
        data, start, parts = octets.data[:end], 0, []
        while True:
            self._order = _order_of_section(data, start) or self._order
            bounds = _record_bounds(data, start, struct.Struct(f"{self._order}4xI"), 0)
            # Each block ends with its length again, which shows where the chain went astray.
            sizes, again = np.diff(bounds), octets.read(bounds[1:] - 4, f"{self._order}u4")
            astray = np.flatnonzero((again != sizes) | (sizes < _SMALLEST_BLOCK))
            whole = astray.min(initial=len(sizes))
            parts.append(self._frames(octets, bounds[:whole]))
            start = int(bounds[whole])
            if _order_of_section(data, start) in (None, self._order) or self.damage:
                break
            self._order_changes += 1
            if self._order_changes > MOST_ORDER_CHANGES:
                self.damage = f"past the limit of {MOST_ORDER_CHANGES} changes of byte order"
                break
        if len(astray) and not self.damage:
            self.damage = _IMPOSSIBLE_LENGTH
        return Frames.joined(parts), start

    def _frames(self, octets: Octets, at: Integers) -> Frames:
        block = octets.read(at, _BLOCK.newbyteorder(self._order))
        kind = block["kind"].astype(np.int64)
        first, declared = self._declare(octets.data, at, kind)
        untimed, old = kind == _UNTIMED_PACKET, kind == _OLD_PACKET
        number = block["interface"] * (kind == _PACKET)
        number[old] = octets.read(at[old] + 8, f"{self._order}u2")
        interface = np.where(first + number < declared, first + number, -1)
        link, tick, offset = np.vstack([self._interfaces, _UNDECLARED]).take(interface, axis=0).T
        ts = np.where(untimed, np.nan, (block["high"] * 2.0**32 + block["low"]) * tick + offset)
        end = np.minimum(at + 28 + block["captured"], at + block["size"] - 4)
        frames = Frames(at + 28, end, ts, link.astype(np.int64))
        return frames.where(untimed | old | (kind == _PACKET))

    def _declare(self, data: memoryview, at: Integers, kind: Integers) -> tuple[Integers, Integers]:
        """Note new interfaces. Answers, for each block, the range of those in its section."""
        declared = len(self._interfaces) + np.cumsum(kind == _INTERFACE)
        first = np.maximum.accumulate(np.where(kind == _SECTION, declared, self._first_interface))
        self._first_interface = int(first.max(initial=self._first_interface))
        self._sections += int(np.count_nonzero(kind == _SECTION))
        if declared.max(initial=self._sections) > MOST_INTERFACES:
            self.damage = f"past the limit of {MOST_INTERFACES:,} sections or interfaces"
        new = [self._interface(data, start) for start in at[kind == _INTERFACE].tolist()]
        self._interfaces = np.vstack([self._interfaces, np.reshape(new, (-1, 3))])
        return first, declared

    def _interface(self, data: memoryview, at: int) -> tuple[int, float, int]:
        """An interface's link type, the length of its clock's tick, and its clock's offset."""
        size, link = struct.unpack_from(f"{self._order}4xIH", data, at)
        tick, offset, end = 1e-6, 0, at + size - 4
        at += 16
        while at + 4 < end:
            code, length = struct.unpack_from(f"{self._order}HH", data, at)
            if code == _END_OF_OPTIONS:
                break
            if code == _RESOLUTION_OPTION:
                tick = (2.0 if data[at + 4] & 0x80 else 10.0) ** -(data[at + 4] & 0x7F)
            elif code == _OFFSET_OPTION and at + 12 <= end:
                (offset,) = struct.unpack_from(f"{self._order}q", data, at + 4)
            at += 4 + -(-length // 4) * 4
        return link, tick, offset


def _order_of_section(data: memoryview, at: int) -> ByteOrder | None:
    """The byte order of the section that starts here, if one does."""
    start = bytes(data[at : at + 12])
    return PCAPNG_BYTE_ORDERS.get(start[8:]) if start.startswith(PCAPNG_MARK) else None
