"""Suricata's eve log: its flow, dns, tls, quic and http events."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from tellwhy.read.network import fields
from tellwhy.read.network.addresses import parse_addresses
from tellwhy.read.network.dns import PORT, paired
from tellwhy.read.network.rows import json_batches, json_rows
from tellwhy.read.network.sensor import Batch
from tellwhy.read.network.states import state_from_flags
from tellwhy.read.network.times import Clock
from tellwhy.read.network.traffic import TCP, Traffic, turned
from tellwhy.read.source import Source


def _texts(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), pl.String)


_ENDS = {"timestamp": "ts", "src_ip": "src", "dest_ip": "dst", "src_port": "sport"}
_ENDS |= {"dest_port": "dport"}
_COUNTS = [f"{what}_{way}" for what in ("pkts", "bytes") for way in ("toserver", "toclient")]
_RECORDS = pl.List(pl.Struct(_texts("rrname rrtype rdata")))
_GROUPED = pl.Struct(dict.fromkeys(("A", "AAAA"), pl.List(pl.String)))
_SCHEMA = _texts(" ".join(_ENDS) + " event_type proto app_proto icmp_type") | {
    "flow": pl.Struct(_texts(" ".join(["start", "end", *_COUNTS]))),
    "tcp": pl.Struct(_texts("tcp_flags_ts tcp_flags_tc")),
    "dns": pl.Struct(
        _texts("type id rrname rrtype rcode rdata")
        | {"queries": _RECORDS, "answers": _RECORDS, "grouped": _GROUPED}
    ),
    "tls": pl.Struct(_texts("sni")),
    "quic": pl.Struct(_texts("sni")),
    "http": pl.Struct(_texts("hostname status")),
}
_EVENTS = ["flow", "dns", "tls", "quic", "http", "alert", "netflow"]


def eve_batches(source: Source) -> Iterator[Batch]:
    """The batches of one log."""
    return (partial(_add_events, lines) for lines in json_batches(source))


def _add_events(lines: str, traffic: Traffic) -> None:
    clock = Clock()
    for rows in json_rows(lines, _SCHEMA, traffic):
        traffic.read["records"] += rows.height
        # A flow is logged when it has ended, perhaps long after it began.
        began = pl.when(event_type="flow").then(pl.col("flow").struct["start"])
        rows = rows.rename(_ENDS).with_columns(ts=pl.coalesce(began, "ts"))
        kind_of_event = pl.col("event_type")
        others = pl.when(kind_of_event.is_not_null()).then(pl.lit("other"))
        rows = rows.with_columns(
            pl.when(kind_of_event.is_in(_EVENTS)).then(kind_of_event).otherwise(others)
        )
        for (kind,), events in rows.partition_by("event_type", as_dict=True).items():
            if kind == "flow":
                _add_flows(fields.located(events, clock, traffic), clock, traffic)
            elif kind == "dns":
                _add_queries(fields.located(events, clock, traffic), traffic)
            elif kind in ("tls", "quic", "http"):
                _add_requests(fields.located(events, clock, traffic), traffic)
            elif kind is None:
                traffic.lose(events.height, "lines that are not Suricata's events")
            else:
                traffic.leave_out(events.height, f"{kind} events of Suricata")


def _add_flows(events: pl.DataFrame, clock: Clock, traffic: Traffic) -> None:
    events = fields.numbers(events.unnest("flow", "tcp"), *_COUNTS)
    ends = {"src": ("toserver", "ts"), "dst": ("toclient", "tc")}
    for end, (way, short) in ends.items():
        packets, flags = pl.col(f"pkts_{way}"), pl.col(f"tcp_flags_{short}")
        events = events.with_columns(
            packets.alias(f"{end}_pkts"),
            fields.payload(pl.col(f"bytes_{way}"), packets, fields.ETHERNET_HEADER).alias(
                f"{end}_bytes"
            ),
            flags.str.to_integer(base=16, strict=False).alias(f"{end}_flags"),
        )
    flags_known = pl.col("src_flags").is_not_null() | (pl.col("proto") != TCP)
    flows = events.with_columns(
        fields.services(events["app_proto"]),
        pl.when(flags_known).then(state_from_flags()).alias("state"),
        sport=pl.coalesce("sport", pl.col("icmp_type").cast(pl.Int32, strict=False)),
        duration=clock.seconds(events["end"]) - events["ts"],
    )
    traffic.add_flows(flows)


def _add_queries(events: pl.DataFrame, traffic: Traffic) -> None:
    """Read all three versions of the event, of which the last lists its questions."""

    def asked(name: str) -> pl.Expr:
        return pl.coalesce(name, pl.col("queries").list.first().struct[name])

    from_server = (pl.col("sport") == PORT) & (pl.col("dport") != PORT)
    is_answer = pl.col("type").is_in(["answer", "response"])
    messages = turned(events.unnest("dns"), from_server).with_columns(
        query=asked("rrname"),
        qtype=fields.coded(asked("rrtype"), fields.RECORD_TYPES),
        rcode=pl.when(is_answer).then(fields.coded(pl.col("rcode"), fields.REPLY_CODES)),
    )
    traffic.add_queries(paired(messages))
    in_detail = pl.col("answers").list.eval(pl.element().struct["rdata"])
    lists = (
        pl.concat_list("rdata"),
        in_detail,
        *(pl.col("grouped").struct[t] for t in ("A", "AAAA")),
    )
    answers = pl.concat(messages.select(name="query", dst=each).explode("dst") for each in lists)
    traffic.add_answers(answers.with_columns(parse_addresses(answers["dst"])))


def _add_requests(events: pl.DataFrame, traffic: Traffic) -> None:
    events = fields.numbers(events.unnest("http"), "status")
    name = pl.coalesce(pl.col("tls").struct["sni"], pl.col("quic").struct["sni"], "hostname")
    traffic.add_requests(events.with_columns(name=name))
    traffic.add_web_replies(events)
