"""Joins packets, or one-way flow records, into two-way flows, holding only the open ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tellwhy.read.network.addresses import from_halves
from tellwhy.read.network.octets import Columns, Integers, Mask, mixed
from tellwhy.read.network.ports import runs_backwards
from tellwhy.read.network.states import ACK, FIN, PSH, RST, SYN, state_from_flags
from tellwhy.read.network.traffic import SERVICE, TCP, Traffic, turned

TCP_IDLE_SECONDS = 300.0
OTHER_IDLE_SECONDS = 60.0
MOST_OPEN = 500_000
"""Past this many open flows, those that have been quiet longest are closed early."""
_FEWEST_TO_MERGE = 30_000
_CLOSED_AT_ONCE = 65_536
_HALF_A_TICK = 5e-7


@dataclass
class Pieces(Columns):
    """Parts of flows. `src` sent a piece's first packet."""

    ts: NDArray[np.float64]
    end: NDArray[np.float64]
    src: NDArray[np.uint64]
    dst: NDArray[np.uint64]
    sport: NDArray[np.uint16]
    dport: NDArray[np.uint16]
    proto: NDArray[np.uint8]
    opens: Mask
    """Whether it begins with a SYN that acknowledges nothing."""
    service: NDArray[np.uint8]
    """0, or one more than an index of `SERVICES`."""
    key: NDArray[np.uint64]
    """A hash of the two ends, which is the same in both directions."""
    upward: Mask
    """Which of those `src` sends in. The counts are kept by direction, so that they simply add."""
    up_pkts: Integers
    down_pkts: Integers
    up_bytes: Integers
    down_bytes: Integers
    flags: NDArray[np.uint16]
    """Those sent upward are in the upper byte."""

    @classmethod
    def one_way(
        cls,
        *,
        pkts: Integers | int,
        bytes: Integers,
        flags: NDArray[np.uint8],
        **columns: NDArray[Any],
    ) -> "Pieces":
        """Pieces to which nothing has been heard in reply."""
        sender = mixed(*columns["src"].T, columns["sport"])
        receiver = mixed(*columns["dst"].T, columns["dport"])
        upward = sender < receiver
        up_pkts, up_bytes = pkts * upward, bytes * upward
        return cls(
            **columns,
            opens=flags & (SYN | ACK) == SYN,
            key=mixed(sender + receiver, columns["proto"]),
            upward=upward,
            up_pkts=up_pkts,
            down_pkts=pkts - up_pkts,
            up_bytes=up_bytes,
            down_bytes=bytes - up_bytes,
            flags=flags << np.uint16(8) * upward,
        )


class Assembler:
    """Takes pieces in roughly the order of time, and adds finished flows to the traffic."""

    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._held: list[Pieces] = []
        self._rows = self._looked_at = 0

    def add(self, pieces: Pieces) -> None:
        """Take in one batch, which is changed in place."""
        if not len(pieces):
            return
        self._held.append(pieces[_merge(pieces)])
        self._rows += len(self._held[-1])
        if self._rows > 1.5 * MOST_OPEN or self._is_repetitive():
            held, flows = self._merge_held()
            if len(flows) > MOST_OPEN:
                flows = self._still_open(held, flows, now=float(np.median(pieces.ts)))
            self._held, self._rows = [held[flows]], len(flows)
            self._looked_at = self._rows

    def finish(self) -> None:
        """Close the flows that are still open."""
        if self._rows:
            self._close(*self._merge_held())

    def _is_repetitive(self) -> bool:
        """Whether merging would halve what is held. It is looked at each time that has doubled."""
        if self._rows < max(2 * self._looked_at, _FEWEST_TO_MERGE):
            return False
        self._looked_at = self._rows
        keys = pl.DataFrame(np.concatenate([pieces.key for pieces in self._held]))
        distinct: int = keys.select(pl.first().approx_n_unique()).item()
        return 2 * distinct <= self._rows

    def _merge_held(self) -> tuple[Pieces, Integers]:
        held, self._held, self._rows = Pieces.joined(self._held), [], 0
        return held, _merge(held)

    def _still_open(self, held: Pieces, flows: Integers, now: float) -> Integers:
        """Close the flows that have paused or are past the limit, and answer the others."""
        end = held.end[flows]
        is_open = end + _idle_seconds(held.proto[flows]) >= now
        if np.count_nonzero(is_open) > MOST_OPEN:
            is_open[np.argsort(end, kind="stable")[:-MOST_OPEN]] = False
        self._close(held, flows[~is_open])
        return flows[is_open]

    def _close(self, held: Pieces, flows: Integers) -> None:
        for first in range(0, len(flows), _CLOSED_AT_ONCE):
            self._traffic.add_flows(_table(held[flows[first : first + _CLOSED_AT_ONCE]]))


def _idle_seconds(proto: NDArray[np.uint8]) -> NDArray[np.float64]:
    return np.where(proto == TCP, TCP_IDLE_SECONDS, OTHER_IDLE_SECONDS)


def _merge(pieces: Pieces) -> Integers:
    """Add each piece into the first of its flow, and answer the rows of those firsts, in order."""
    order = _grouped_in_time(pieces)
    begins = _begins(pieces, order)
    firsts, later = order[begins], order[~begins]
    into = firsts[np.cumsum(begins)[~begins] - 1]
    for combine, columns in (
        (np.maximum, (pieces.end, pieces.service)),
        (np.add, (pieces.up_pkts, pieces.down_pkts, pieces.up_bytes, pieces.down_bytes)),
        (np.bitwise_or, (pieces.flags,)),
    ):
        for column in columns:
            combine.at(column, into, column.take(later))
    return np.sort(firsts)


def _begins(pieces: Pieces, order: Integers) -> Mask:
    """Whether each piece, in that order, begins a flow: new ends, a pause or a new SYN."""
    key, earlier, piece = pieces.key.take(order), order[:-1], order[1:]
    past_handshake = (pieces.flags | pieces.flags >> 8) & (SYN | FIN | RST | PSH) != SYN
    pause = pieces.ts.take(piece) - pieces.end.take(earlier)
    begins = np.ones(len(order), np.bool_)
    begins[1:] = (
        (key[1:] != key[:-1])
        | (pause > _idle_seconds(pieces.proto.take(piece)))
        | (pieces.opens.take(piece) & past_handshake.take(earlier))
    )
    return begins


def _grouped_in_time(pieces: Pieces) -> Integers:
    """The order that brings equal keys together, each group by time and a SYN first in a tie."""
    by_time = np.argsort(pieces.ts - _HALF_A_TICK * pieces.opens, kind="stable")
    # A plain sort of the key with the rank in its low bits is several times as fast as a stable
    # argsort. Two keys that differ only there would be interleaved, and so split but never mixed.
    rank_bits = np.uint64((1 << len(pieces).bit_length()) - 1)
    ranked = np.sort(pieces.key[by_time] & ~rank_bits | np.arange(len(pieces), dtype=np.uint64))
    order: Integers = by_time[(ranked & rank_bits).view(np.int64)]
    return order


def _table(flows: Pieces) -> pl.DataFrame:
    columns = {name: column for name, column in vars(flows).items() if column.ndim == 1}
    for name, up, down in (
        ("pkts", flows.up_pkts, flows.down_pkts),
        ("bytes", flows.up_bytes, flows.down_bytes),
        ("flags", flows.flags >> 8, flows.flags & 0xFF),
    ):
        columns[f"src_{name}"] = np.where(flows.upward, up, down)
        columns[f"dst_{name}"] = np.where(flows.upward, down, up)
    table = pl.DataFrame(columns).with_columns(
        from_halves(flows.src).alias("src"),
        from_halves(flows.dst).alias("dst"),
        duration=pl.col("end") - pl.col("ts"),
        service=pl.Series([None, *SERVICE.categories], dtype=SERVICE).gather(flows.service),
    )
    backwards = (pl.col("proto") == TCP) & ~pl.col("opens") & runs_backwards()
    return turned(table, backwards).with_columns(state_from_flags())
