"""NetFlow records as nfdump writes them: one for each direction, unless it joined them."""

import numpy as np
import polars as pl

from tellwhy.read.network import fields
from tellwhy.read.network.addresses import to_halves
from tellwhy.read.network.assembly import Pieces
from tellwhy.read.network.ports import looks_like_reply
from tellwhy.read.network.states import ACK, SYN, flags_from_letters
from tellwhy.read.network.traffic import ICMP, ICMPV6, TCP, turned

_TYPES = pl.Schema(
    dict.fromkeys(("proto", "flags"), pl.UInt8())
    | dict.fromkeys(("sport", "dport"), pl.UInt16())
    | dict.fromkeys(("pkts", "bytes"), pl.Int64())
)


def one_way_pieces(rows: pl.DataFrame) -> Pieces:
    """Located rows of the `NFDUMP` layout, ready to be joined into flows."""
    rows = fields.numbers(rows, "duration", "src_bytes", "dst_bytes", "src_pkts", "dst_pkts")
    rows = fields.as_text(rows, "flags").fill_null(0)
    replies = turned(rows.filter(pl.col("dst_pkts") > 0), pl.lit(True))
    rows = pl.concat([rows, replies])

    sent = fields.payload(pl.col("src_bytes"), pl.col("src_pkts")).clip(0)
    flags = flags_from_letters(pl.col("flags").fill_null(""))
    # Where the exporter leaves the flags out, an unanswered SYN still shows by its options.
    has_options = pl.col("src_bytes") > 40 * pl.col("src_pkts")
    lone_syn = (sent == 0) & has_options & (pl.col("src_pkts") <= 3) & ~looks_like_reply()
    guessed = pl.when(lone_syn).then(SYN).otherwise(SYN | ACK)
    # ICMP's type and code are written as one number, or as "type.code".
    is_icmp, dport = pl.col("proto").is_in([ICMP, ICMPV6]), pl.col("dport")
    icmp_type = pl.when(dport > 255).then(dport // 256).otherwise(dport)
    counts = rows.select(
        "proto",
        pkts="src_pkts",
        bytes=sent,
        flags=pl.when(pl.col("proto") != TCP)
        .then(0)
        .when(flags > 0)
        .then(flags)
        .otherwise(guessed),
        sport=pl.when(is_icmp).then(icmp_type).otherwise("sport"),
        dport=pl.when(is_icmp).then(0).otherwise(dport),
    )
    return Pieces.one_way(
        ts=rows["ts"].to_numpy(),
        end=(rows["ts"] + rows["duration"].clip(0)).to_numpy(writable=True),
        src=to_halves(rows["src"]),
        dst=to_halves(rows["dst"]),
        service=np.zeros(rows.height, np.uint8),
        **{c.name: c.cast(_TYPES[c.name], strict=False).fill_null(0).to_numpy() for c in counts},
    )
