"""Zeek's logs. A record is known by its fields, so logs can be joined, renamed or mixed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import polars as pl

from tellwhy.core.errors import Unreadable
from tellwhy.read.log_text import batches_of_lines, is_json, opening
from tellwhy.read.network import fields
from tellwhy.read.network.addresses import parse_addresses
from tellwhy.read.network.layouts import ZEEK, ZEEK_HEADER
from tellwhy.read.network.rows import (
    BATCH_LETTERS,
    delimited_rows,
    json_batches,
    json_rows,
    whole_rows,
)
from tellwhy.read.network.sensor import Batch
from tellwhy.read.network.times import Clock
from tellwhy.read.network.traffic import STATE, Traffic
from tellwhy.read.source import Source

_ID_FIELDS = {"src": "orig_h", "dst": "resp_h", "sport": "orig_p", "dport": "resp_p"}
_COUNTS = [f"{end}_{what}" for end in ("orig", "resp") for what in ("bytes", "pkts", "ip_bytes")]
_WRONG_PASSWORD = ["KDC_ERR_PREAUTH_FAILED", "KDC_ERR_C_PRINCIPAL_UNKNOWN"]
_MOST_HEADERS = 200
_OTHER_RECORDS = "Zeek records that no behaviour is measured from"
_REPORTS = "of Zeek's own reports, which hold no records"
_SETTING = re.compile(r"^#(set_separator|empty_field|unset_field).(.*)", re.MULTILINE)
_SEPARATOR = re.compile(r"#separator (?:\\x([0-7][0-9a-f])|([!-~]))\n")
_NESTED_ID = re.compile(r'"id"\s*+:\s*+\{\s*+"orig_h"')


class _Dialect(NamedTuple):
    """The marks that a log's header declares. Each is a setting of the sensor."""

    separator: str = "\t"
    set_separator: str = ","
    empty_field: str = "(empty)"
    unset_field: str = "-"


def zeek_batches(source: Source) -> Iterator[Batch]:
    """The batches of one log, written as tab-separated values or as JSON."""
    head = opening(source.head)
    if is_json(head):
        # Zeek writes `id.orig_h`, or `id_orig_h` if told to, and log shippers nest the two.
        prefix = "" if _NESTED_ID.search(head) else "id_" if '"id_orig_h"' in head else "id."
        yield from (partial(_add_json, prefix, lines) for lines in json_batches(source))
    elif ZEEK_HEADER.match(head):
        yield from _tsv_batches(source, _dialect(head))
    else:
        yield partial(Traffic.leave_out, count=1, what=_REPORTS)


def add_records(rows: pl.DataFrame, clock: Clock, traffic: Traffic) -> None:
    """Add records whose columns have the names of the `ZEEK` layout."""
    traffic.read["records"] += rows.height
    rows = fields.as_text(rows, *ZEEK.spellings)
    is_connection = pl.any_horizontal(pl.col("conn_state", "orig_pkts", "orig_bytes").is_not_null())
    if (flows := rows.filter(is_connection)).height:
        traffic.add_flows(connections(fields.located(flows, clock, traffic)))
    rows = rows.filter(~is_connection).drop("proto")
    for telling_fields, add in (
        (("query",), _add_queries),
        (("server_name", "status_code", "host"), _add_requests),
        (("auth_attempts", "error_msg"), _add_logins),
    ):
        is_kind = (
            pl.any_horizontal(pl.col(telling_fields).is_not_null()) & pl.col("src").is_not_null()
        )
        if (kind := rows.filter(is_kind)).height:
            add(fields.located(kind, clock, traffic), traffic)
            rows = rows.filter(~is_kind)
    traffic.leave_out(rows.height, _OTHER_RECORDS)


def _add_json(prefix: str, lines: str, traffic: Traffic) -> None:
    ends = {prefix + theirs: ours for ours, theirs in _ID_FIELDS.items()}
    of_ends = dict.fromkeys(ends, pl.String())
    schema = {name: pl.String() for name in ZEEK.spellings if name not in _ID_FIELDS}
    nested = {"answers": pl.List(pl.String)} | (of_ends if prefix else {"id": pl.Struct(of_ends)})
    for rows in json_rows(lines, schema | nested, traffic):
        flat = rows.unnest(pl.selectors.struct()).rename(ends)
        add_records(flat.with_columns(pl.col("answers").list.join(",")), Clock(), traffic)


def _dialect(head: str) -> _Dialect:
    settings = dict(_SETTING.findall(head))
    if declared := _SEPARATOR.match(head):
        settings["separator"] = declared[2] or chr(int(declared[1], 16))
    return _Dialect(**settings)


def _tsv_batches(source: Source, dialect: _Dialect) -> Iterator[Batch]:
    header = ""
    for batch in batches_of_lines(source, BATCH_LETTERS):
        # Rotations that were joined into one file each bring their own header.
        continued, *sections = ("\n" + batch).split(f"\n#fields{dialect.separator}")
        under: dict[str, list[str]] = defaultdict(list, {header: [continued]} if header else {})
        for section in sections:
            header, _, lines = section.partition("\n")
            under[header].append(lines)
        if len(under) > _MOST_HEADERS:
            raise Unreadable(f"past the limit of {_MOST_HEADERS} kinds of log joined in one file")
        for titles, parts in under.items():
            names = titles.split(dialect.separator)
            lines = whole_rows("\n".join(parts), dialect.separator, len(names), source)
            yield partial(_add_tsv, names, lines, dialect)
    if not header:
        raise Unreadable("a Zeek log with no #fields line that uses its #separator")


def _add_tsv(names: list[str], lines: str, dialect: _Dialect, traffic: Traffic) -> None:
    rows = delimited_rows(
        dialect.separator,
        len(names),
        ZEEK.positions(names) or {"ts": 0},
        lines,
        quote_char=None,
        comment_prefix="#",
        null_values=[dialect.unset_field, dialect.empty_field],
    )
    answers = pl.selectors.by_name("answers", require_all=False)
    rows = rows.with_columns(answers.str.replace_all(dialect.set_separator, ",", literal=True))
    add_records(rows.filter(pl.coalesce(pl.all()).str.strip_chars() != ""), Clock(), traffic)


def connections(rows: pl.DataFrame) -> pl.DataFrame:
    """One flow for each located row of a conn log."""

    def sent(end: str) -> pl.Expr:
        counted, packets = pl.col(f"{end}_bytes"), pl.col(f"{end}_pkts")
        on_wire = pl.col(f"{end}_ip_bytes")
        # Zeek counts by sequence numbers, which a scan or a reset can put gigabytes apart.
        believable = (counted <= on_wire - 28 * packets).fill_null(counted.is_not_null())
        return pl.when(believable).then(counted).otherwise(fields.payload(on_wire, packets))

    rows = fields.as_text(rows, "conn_state", "service")
    state = fields.by_value(
        rows["conn_state"], lambda s: s.str.to_uppercase().cast(STATE, strict=False)
    )
    return fields.numbers(rows, "duration", *_COUNTS).with_columns(
        fields.services(rows["service"]),
        state=state,
        src_bytes=sent("orig"),
        dst_bytes=sent("resp"),
        src_pkts=pl.col("orig_pkts").fill_null(1),
        dst_pkts=pl.col("resp_pkts").fill_null(~state.is_in(["S0", "SH", "OTH"])),
    )


def _add_queries(rows: pl.DataFrame, traffic: Traffic) -> None:
    def code(name: str, codes: dict[str, int]) -> pl.Expr:
        return fields.coded(pl.coalesce(name, f"{name}_name"), codes)

    # Zeek writes a byte that it cannot print as four letters, which would overstate the length.
    rows = rows.with_columns(pl.col("query").str.replace_all(r"\\x[0-9a-f]([0-9a-f])", "$1"))
    traffic.add_queries(
        rows.with_columns(
            qtype=code("qtype", fields.RECORD_TYPES), rcode=code("rcode", fields.REPLY_CODES)
        )
    )
    answers = rows.select(name="query", dst=pl.col("answers").str.split(",")).explode("dst")
    traffic.add_answers(answers.with_columns(parse_addresses(answers["dst"])))


def _add_requests(rows: pl.DataFrame, traffic: Traffic) -> None:
    traffic.add_requests(rows.with_columns(name=pl.coalesce("server_name", "host")))
    traffic.add_web_replies(fields.numbers(rows, "status_code").rename({"status_code": "status"}))


def _add_logins(rows: pl.DataFrame, traffic: Traffic) -> None:
    accepted = pl.col("auth_success").str.contains("^[Tt]").fill_null(False)
    wrong_password = pl.col("error_msg").is_in(_WRONG_PASSWORD).cast(pl.Float64)
    refused = pl.coalesce(pl.col("auth_attempts") - accepted, wrong_password)
    rows = fields.numbers(rows, "auth_attempts")
    traffic.add_logins(rows.with_columns(accepted=accepted, refused=refused))
