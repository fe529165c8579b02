"""The few payloads that tell something, copied out of many batches so as to be read at once."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tellwhy.core.limits import MEGABYTE
from tellwhy.read.network.frames import BUFFER_BYTES
from tellwhy.read.network.octets import Octets
from tellwhy.read.network.packets import Packets
from tellwhy.read.network.traffic import Traffic

MOST_BYTES = 4 * MEGABYTE
_BLOCK_BYTES = 64


class Excerpts:
    """A table costs much the same to make of a hundred payloads as of ten thousand."""

    def __init__(self, read: Callable[[Octets, Packets, Traffic], None], traffic: Traffic) -> None:
        self._read, self._traffic = read, traffic
        # Rounded up to whole blocks, a payload is under twice as long as its record.
        self._octets, self._filled = Octets(MOST_BYTES + 2 * BUFFER_BYTES), 0
        self._packets: list[Packets] = []

    def add(self, octets: Octets, packets: Packets) -> None:
        """Keep the packets, with a copy of their payloads."""
        if not len(packets):
            return
        lengths = np.maximum(packets.end - packets.start, 0)
        blocks = lengths // _BLOCK_BYTES + 1
        start = self._filled + (np.cumsum(blocks) - blocks) * _BLOCK_BYTES
        end = self._filled + int(blocks.sum()) * _BLOCK_BYTES
        shifts = np.repeat(packets.start - start, blocks)
        origins = np.arange(self._filled, end, _BLOCK_BYTES) + shifts
        copied = octets.read(origins, (np.uint8, _BLOCK_BYTES))
        self._octets.data[self._filled : end], self._filled = copied.ravel().data, end
        self._packets.append(replace(packets, start=start, end=start + lengths))
        if self._filled >= MOST_BYTES:
            self.finish()

    def finish(self) -> None:
        """Read what is held."""
        packets, self._packets, self._filled = self._packets, [], 0
        if packets:
            self._read(self._octets, Packets.joined(packets), self._traffic)
