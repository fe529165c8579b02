"""Joins packets, or one-way flow records, into two-way flows, holding only the open ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, DTypeLike, NDArray

from tellwhy.read.network.addresses import from_halves
from tellwhy.read.network.octets import Columns, Integers, Mask, mixed
from tellwhy.read.network.ports import runs_backwards
from tellwhy.read.network.states import ACK, FIN, PSH, RST, SYN, state_from_flags
from tellwhy.read.network.traffic import SERVICE, TCP, Traffic, turned

TCP_IDLE_SECONDS = 300.0
OTHER_IDLE_SECONDS = 60.0
MOST_OPEN = 500_000
"""Past this many open flows, those that have been quiet longest are closed early."""
_CLOSED_AT_ONCE = 65_536
_HALF_A_TICK = 5e-7


@dataclass
class Pieces(Columns):
    """Parts of flows. `src` sent a piece's first packet, and comes first in a pair of counts."""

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
    pkts: Integers
    bytes: Integers
    flags: NDArray[np.uint8]
    key: NDArray[np.uint64]
    """A hash of the two ends, which is the same in both directions."""
    ascending: Mask
    """Which of those directions it goes in."""

    @classmethod
    def one_way(
        cls, *, pkts: ArrayLike, bytes: ArrayLike, flags: NDArray[np.uint8], **columns: NDArray[Any]
    ) -> "Pieces":
        """Pieces to which nothing has been heard in reply."""

        def unanswered(sent: ArrayLike, dtype: DTypeLike) -> NDArray[Any]:
            pairs = np.zeros((len(flags), 2), dtype)
            pairs[:, 0] = sent
            return pairs

        sender = mixed(*columns["src"].T, columns["sport"])
        receiver = mixed(*columns["dst"].T, columns["dport"])
        return cls(
            **columns,
            opens=flags & (SYN | ACK) == SYN,
            pkts=unanswered(pkts, np.int64),
            bytes=unanswered(bytes, np.int64),
            flags=unanswered(flags, np.uint8),
            key=mixed(sender + receiver, columns["proto"]),
            ascending=sender < receiver,
        )


class Assembler:
    """Takes pieces in roughly the order of time, and adds finished flows to the traffic."""

    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._held: list[Pieces] = []
        self._rows = 0

    def add(self, pieces: Pieces) -> None:
        """Take in one batch, which is changed in place."""
        if not len(pieces):
            return
        self._held.append(pieces[_merge(pieces)])
        self._rows += len(self._held[-1])
        if self._rows > 1.5 * MOST_OPEN:
            held, flows = self._merge_held()
            end = held.end[flows]
            still_open = end + _idle_seconds(held.proto[flows]) >= np.median(pieces.ts)
            if np.count_nonzero(still_open) > MOST_OPEN:
                still_open[np.argsort(end, kind="stable")[:-MOST_OPEN]] = False
            self._close(held, flows[~still_open])
            self._held, self._rows = [held[flows[still_open]]], int(still_open.sum())

    def finish(self) -> None:
        """Close the flows that are still open."""
        if self._rows:
            self._close(*self._merge_held())

    def _merge_held(self) -> tuple[Pieces, Integers]:
        held, self._held, self._rows = Pieces.joined(self._held), [], 0
        return held, _merge(held)

    def _close(self, held: Pieces, flows: Integers) -> None:
        for first in range(0, len(flows), _CLOSED_AT_ONCE):
            self._traffic.add_flows(_table(held[flows[first : first + _CLOSED_AT_ONCE]]))


def _idle_seconds(proto: NDArray[np.uint8]) -> NDArray[np.float64]:
    return np.where(proto == TCP, TCP_IDLE_SECONDS, OTHER_IDLE_SECONDS)


def _merge(pieces: Pieces) -> Integers:
    """Add each piece into the first of its flow, and answer the rows of those firsts, in order."""
    order = _grouped_in_time(pieces)
    begins = _begins(pieces, order)
    first = np.empty_like(order)
    first[order] = order[begins][np.cumsum(begins) - 1]
    is_first = first == np.arange(len(first))
    later = np.flatnonzero(~is_first)
    into = first[later]
    for column in (pieces.end, pieces.service):
        np.maximum.at(column, into, column[later])
    reverse = pieces.ascending[later] != pieces.ascending[into]
    cells = np.column_stack([2 * into + reverse, 2 * into + ~reverse]).ravel()
    for combine, pairs in (
        (np.add, pieces.pkts),
        (np.add, pieces.bytes),
        (np.bitwise_or, pieces.flags),
    ):
        combine.at(pairs.ravel(), cells, pairs.take(later, axis=0).ravel())
    return np.flatnonzero(is_first)


def _begins(pieces: Pieces, order: Integers) -> Mask:
    """Whether each piece, in that order, begins a flow: new ends, a pause or a new SYN."""
    key = pieces.key[order]
    begins = np.ones(len(order), np.bool_)
    alike = np.flatnonzero(key[1:] == key[:-1])
    earlier, piece = order[alike], order[alike + 1]
    flags = (pieces.flags[:, 0] | pieces.flags[:, 1])[earlier]
    past_handshake = flags & (SYN | FIN | RST | PSH) != SYN
    paused = pieces.ts[piece] - pieces.end[earlier] > _idle_seconds(pieces.proto[piece])
    begins[alike + 1] = paused | (pieces.opens[piece] & past_handshake)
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
    for name in ("pkts", "bytes", "flags"):
        columns[f"src_{name}"], columns[f"dst_{name}"] = getattr(flows, name).T
    table = pl.DataFrame(columns).with_columns(
        from_halves(flows.src).alias("src"),
        from_halves(flows.dst).alias("dst"),
        duration=pl.col("end") - pl.col("ts"),
        service=pl.Series([None, *SERVICE.categories], dtype=SERVICE).gather(flows.service),
    )
    backwards = (pl.col("proto") == TCP) & ~pl.col("opens") & runs_backwards()
    return turned(table, backwards).with_columns(state_from_flags())
