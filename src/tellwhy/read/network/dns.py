"""The questions and addresses in DNS messages, read for a whole batch of packets at once."""

import numpy as np
import polars as pl

from tellwhy.read.network.addresses import IPV4_MAPPED, from_halves
from tellwhy.read.network.octets import Integers, Mask, Octets, any_of, header
from tellwhy.read.network.packets import Packets
from tellwhy.read.network.traffic import TCP, UDP, Traffic, repeats

PORT = 53
_HEADER = header(id=">u2", flags=">u2", questions=">u2", answers=">u2", other_counts=">u4")
_RECORD = header(kind=">u2", klass=">u2", seconds=">u4", length=">u2", address="2>u8")
_LONGEST_NAME = 255
_MOST_ANSWERS = 16
_A, _AAAA = 1, 28
_BRAILLE = 0x2800


def dns_messages(packets: Packets) -> Packets:
    """The packets that can start a message."""
    on_port = (packets.sport == PORT) | (packets.dport == PORT)
    has_message = any_of(packets.proto, (TCP, UDP)) & (packets.size > 0) & ~packets.continued
    return packets.where(on_port & has_message)


def read_dns(octets: Octets, messages: Packets, traffic: Traffic) -> None:
    """Add the questions, and the addresses that answered them."""
    # Over TCP a length comes first, unless it was sent in a segment of its own.
    prefixed = (messages.proto == TCP) & (octets.number(messages.start, 2) >= messages.size - 2)
    messages.start = messages.start + 2 * prefixed
    name_at, fields = messages.start + _HEADER.itemsize, octets.read(messages.start, _HEADER)
    name_end, plain = _walk_names(octets, name_at, messages.end)
    asks_one = (fields["questions"] == 1) & (fields["flags"] & 0x7800 == 0)
    readable = asks_one & plain & (name_end + 2 <= messages.end)
    snapped = (messages.end - messages.start < messages.size - 2) & (messages.dport == PORT)
    traffic.lose(np.count_nonzero(snapped & ~readable), "DNS questions cut by the snap length")
    if not readable.any():
        return
    messages, fields, name_end = messages.where(readable), fields[readable], name_end[readable]
    names = _spelled(octets, name_at[readable], name_end)
    is_reply = fields["flags"] & 0x8000 > 0
    questions = pl.DataFrame(
        {
            "ts": messages.ts,
            "src": from_halves(np.where(is_reply[:, None], messages.dst, messages.src)),
            "dst": from_halves(np.where(is_reply[:, None], messages.src, messages.dst)),
            "id": fields["id"].astype(np.uint16),
            "query": names,
            "qtype": octets.number(name_end, 2),
            "rcode": pl.Series(fields["flags"] & 15).set(pl.Series(~is_reply), None),
        }
    )
    traffic.add_queries(paired(questions))
    traffic.add_answers(
        _addresses(octets, messages[is_reply], name_end[is_reply] + 4, names.filter(is_reply))
    )


def paired(messages: pl.DataFrame) -> pl.DataFrame:
    """One row for a question, its repeats and its answer."""
    exchanges = repeats(messages, "src", "dst", "id", "query", "qtype")
    asked = pl.col("src", "dst", "query", "qtype").first()
    return exchanges.agg(asked, pl.col("ts").min(), pl.col("rcode").max())


def _walk_names(octets: Octets, at: Integers, end: Integers) -> tuple[Integers, Mask]:
    """Where each name ends, and whether it is whole with no pointer."""
    limit = np.minimum(end, at + _LONGEST_NAME)
    at, plain = at.copy(), np.zeros(len(at), np.bool_)
    rows = np.flatnonzero(at < limit)
    while len(rows):
        length = octets.number(at[rows], 1)
        plain[rows] = length == 0
        at[rows] += np.where(length < 64, length + 1, 2)
        rows = rows[(length > 0) & (length < 64) & (at[rows] < limit[rows])]
    return at, plain


def _spelled(octets: Octets, start: Integers, end: Integers) -> pl.Series:
    """The names as text. A byte that is not printable ASCII becomes its Braille pattern."""
    lengths = (end - start).astype(np.uint8)
    width = int(lengths.max())
    inside = np.arange(width, dtype=np.uint8) < lengths[:, None]
    written = octets.read(start, (np.uint8, width))[inside]
    letters = written + np.uint16(_BRAILLE) * ((written <= ord(" ")) | (written > ord("~")))
    label = np.cumsum(lengths, dtype=np.int64) - lengths
    while len(label):
        length = written[label]
        letters[label] = np.where(length > 0, ord("."), ord("\n"))
        label = (label + length + 1)[length > 0]
    names = pl.Series([letters[:-1].astype("<u2").tobytes().decode("utf-16-le")]).str.split("\n")
    return names.explode().str.strip_prefix(".")


def _addresses(octets: Octets, replies: Packets, at: Integers, names: pl.Series) -> pl.DataFrame:
    counts = octets.number(replies.start + 6, 2)
    rows = np.arange(len(replies))
    found, halves = [rows[:0]], [np.zeros((0, 2), np.uint64)]
    for number in range(_MOST_ANSWERS):
        more = counts[rows] > number
        rows, end = rows[more], replies.end[rows[more]]
        if not len(rows):
            break
        record = _walk_names(octets, at[more], end)[0]
        fields = octets.read(record, _RECORD)
        kind, length = fields["kind"], fields["length"]
        at = record + 10 + length
        address = fields["address"].astype(np.uint64)
        is_ipv4 = (kind == _A) & (length == 4)
        address[is_ipv4, 1] = address[is_ipv4, 0] >> 32 | IPV4_MAPPED
        address[is_ipv4, 0] = 0
        usable = (is_ipv4 | ((kind == _AAAA) & (length == 16))) & (at <= end)
        found.append(rows[usable])
        halves.append(address[usable])
    return pl.DataFrame(
        {"dst": from_halves(np.concatenate(halves)), "name": names.gather(np.concatenate(found))}
    )
