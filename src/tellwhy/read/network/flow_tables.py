"""Tables of flows: from Argus, nfdump and CICFlowMeter, or with tellwhy's own column names."""

from collections.abc import Iterable

import polars as pl

from tellwhy.read.network import fields, layouts, zeek
from tellwhy.read.network.assembly import Assembler
from tellwhy.read.network.layouts import Layout
from tellwhy.read.network.netflow import one_way_pieces
from tellwhy.read.network.states import PSH, flags_from_letters, state_from_flags
from tellwhy.read.network.times import Clock
from tellwhy.read.network.traffic import STATE, TCP, Traffic, as_flows

_COUNTS = ("duration", "src_bytes", "dst_bytes", "src_pkts", "dst_pkts")
_ARGUS_STATES = {"REQ": "S0", "INT": "S0", "ACC": "S1", "CON": "S1", "EST": "S1", "FIN": "SF"}
_ARGUS_STATES |= {"CLO": "SF", "RST": "RSTO"}
_SMALLEST_PACKET = 28
_FULL_PACKET = 1500


def add_table(batches: Iterable[pl.DataFrame], layout: Layout, traffic: Traffic) -> None:
    """Add the rows of one table, whose columns have been given the layout's names."""
    clock, assembler = _clock(layout), Assembler(traffic)
    for rows in batches:
        if layout is layouts.ZEEK:
            unset = pl.col(pl.String).replace("-", None)
            zeek.add_records(rows.with_columns(unset), clock, traffic)
            continue
        traffic.read["records"] += rows.height
        rows = fields.located(rows, clock, traffic)
        if layout is layouts.QUERY_TABLE:
            traffic.add_queries(_queries(rows))
        elif layout is layouts.NFDUMP:
            assembler.add(one_way_pieces(rows))
        else:
            traffic.add_flows(_two_way_flows(rows, layout))
    assembler.finish()


def flows_in(table: pl.DataFrame) -> pl.DataFrame | None:
    """The flows of a table that has one in each row, with the number of that `row`; else None."""
    layout = layouts.nearest_layout(table.columns)
    if not layout or layout.lacks(table.columns) or layout in (layouts.NFDUMP, layouts.QUERY_TABLE):
        return None
    rows = table.select(renamed(table.columns, layout)).with_row_index("row")
    rows = fields.located(rows, _clock(layout), Traffic())
    return as_flows(_two_way_flows(rows, layout)).with_columns(rows["row"])


def renamed(header: list[str], layout: Layout) -> list[pl.Expr]:
    """The columns that a layout uses, under our names."""
    return [pl.nth(at).alias(name) for name, at in layout.positions(header).items()]


def _clock(layout: Layout) -> Clock:
    return Clock(day_first=layout is layouts.CICFLOWMETER)


def _two_way_flows(rows: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """One flow for each located row of a table that records both directions."""
    if layout is layouts.ZEEK:
        return zeek.connections(rows)
    rows = fields.numbers(rows, *_COUNTS, "all_pkts", "all_bytes")
    if layout is layouts.CICFLOWMETER:
        # Its flag counts are unreliable, so the state stays unknown.
        return rows.with_columns(pl.col("duration") / 1e6)
    if layout is layouts.ARGUS:
        rows = _split_totals(rows)
    rows = fields.as_text(rows, "state", "service")
    rows = rows.with_columns(_packets_or_guess("src"), _packets_or_guess("dst"))

    rows = rows.hstack(fields.by_value(rows["state"], _state_told).struct.unnest())
    from_argus = pl.col("in_other_terms") | (layout is layouts.ARGUS)
    has_flags = pl.col("has_flags")
    if not _counts_payload(rows):
        rows = rows.with_columns(
            _payload(end, fields.ETHERNET_HEADER * from_argus.cast(pl.Int32), flags_known=has_flags)
            for end in ("src", "dst")
        )
    by_flags = pl.when(has_flags | (pl.col("proto") != TCP)).then(state_from_flags())
    return rows.with_columns(
        fields.services(rows["service"]), state=pl.coalesce("in_zeeks_terms", by_flags, "by_word")
    )


def _state_told(written: pl.Expr) -> pl.Expr:
    """A state is written in Zeek's terms, as a word of Argus's, or as the flags of each end."""
    written = written.str.to_uppercase()
    in_zeeks_terms = written.cast(STATE, strict=False)
    return pl.struct(
        in_zeeks_terms=in_zeeks_terms,
        in_other_terms=written.is_not_null() & in_zeeks_terms.is_null(),
        by_word=written.replace_strict(_ARGUS_STATES, default=None, return_dtype=STATE),
        has_flags=written.str.contains("_", literal=True),
        src_flags=flags_from_letters(written.str.extract("(.*)_")),
        dst_flags=flags_from_letters(written.str.extract("_(.*)")),
    )


def _split_totals(rows: pl.DataFrame) -> pl.DataFrame:
    """Argus gives totals, and not always the source's share of the packets."""
    total, src_bytes = pl.col("all_pkts"), pl.col("src_bytes")
    dst_bytes = pl.col("all_bytes") - src_bytes
    half = (total / 2).ceil().clip(upper_bound=(src_bytes / 54).floor().clip(1))
    guess = pl.when(dst_bytes == 0).then(total).when(src_bytes == 0).then(0).otherwise(half)
    src_pkts = pl.col("src_pkts").fill_null(guess)
    return rows.with_columns(dst_bytes=dst_bytes, src_pkts=src_pkts, dst_pkts=total - src_pkts)


def _packets_or_guess(end: str) -> pl.Expr:
    return pl.col(f"{end}_pkts").fill_null((pl.col(f"{end}_bytes") / _FULL_PACKET).ceil())


def _counts_payload(rows: pl.DataFrame) -> bool:
    """Whether the bytes leave headers out, as shown by flows too small to have had them."""
    too_small = [
        pl.col(f"{e}_bytes") < _SMALLEST_PACKET * pl.col(f"{e}_pkts") for e in ("src", "dst")
    ]
    return bool(rows.select(pl.any_horizontal(too_small).mean() > 0.01).item())


def _payload(end: str, link_header: pl.Expr | int, *, flags_known: pl.Expr) -> pl.Expr:
    estimate = fields.payload(pl.col(f"{end}_bytes"), pl.col(f"{end}_pkts"), link_header)
    never_pushed = flags_known & (pl.col("proto") == TCP) & (pl.col(f"{end}_flags") & PSH == 0)
    bare = never_pushed & (estimate < _FULL_PACKET)
    return pl.when(bare).then(0).otherwise(estimate.clip(0)).alias(f"{end}_bytes")


def _queries(rows: pl.DataFrame) -> pl.DataFrame:
    codes = {"qtype": fields.RECORD_TYPES, "rcode": fields.REPLY_CODES}
    return rows.with_columns(fields.coded(pl.col(c), codes[c]) for c in codes if c in rows)
