"""The cells of a log's records, as the values of the traffic tables."""

import re
import socket
from collections.abc import Callable

import polars as pl

from tellwhy.read.network.addresses import is_ipv4, parse_addresses
from tellwhy.read.network.numerals import as_numbers
from tellwhy.read.network.times import Clock
from tellwhy.read.network.traffic import ICMP, ICMPV6, SERVICE, SERVICES, TCP, UDP, Traffic

_PROTOCOLS = {"icmp": ICMP, "igmp": 2, "tcp": TCP, "udp": UDP, "gre": 47, "esp": 50, "sctp": 132}
_PROTOCOLS |= dict.fromkeys(("icmp6", "icmpv6", "ipv6-icmp"), ICMPV6)
# Argus names some UDP flows by what they carry.
_PROTOCOLS |= dict.fromkeys(("rtp", "rtcp", "udt"), UDP)
_PROTOCOLS |= {"ipip": 4, "ipnip": 4, "ipv6": 41, "rsvp": 46, "ah": 51, "eigrp": 88, "ospf": 89}
_PROTOCOLS |= {"pim": 103, "vrrp": 112, "l2tp": 115, "ip": 0, "unas": 255, "unknown_transport": 255}
_NOT_IP = -1
_PROTOCOLS |= dict.fromkeys("arp rarp llc lldp man ipx/spx stp loop".split(), _NOT_IP)

# `ftp-data` and `tftp` are not FTP, and Zeek puts `-` before a service that it ruled out.
_FAMILIAR_SERVICE = rf"(?:^|[, ])({'|'.join(SERVICES)})2?(?:$|[, ])"

_SPREADSHEET_PORT = re.compile(r"(\d{1,5})(?:(?<!\d{3})\W(\d{3}))?(?:[.,]0++)?")

ETHERNET_HEADER = 14

RECORD_TYPES = {"A": 1, "NS": 2, "CNAME": 5, "SOA": 6, "NULL": 10, "PTR": 12, "MX": 15, "TXT": 16}
RECORD_TYPES |= {"KEY": 25, "AAAA": 28, "SRV": 33, "DNSKEY": 48, "HTTPS": 65, "ANY": 255}
REPLY_CODES = {"NOERROR": 0, "FORMERR": 1, "SERVFAIL": 2, "NXDOMAIN": 3, "REFUSED": 5}


def located(rows: pl.DataFrame, clock: Clock, traffic: Traffic) -> pl.DataFrame:
    """The rows that say when, from whom and to whom, with those and their ports as numbers."""
    if "proto" in rows:
        proto, total = by_value(rows["proto"], lambda name: coded(name, _PROTOCOLS)), rows.height
        rows = rows.with_columns(proto).filter(proto.ne_missing(_NOT_IP))
        traffic.leave_out(total - rows.height, "records that are not of IP, such as ARP")
    total = rows.height
    rows = rows.with_columns(parse_addresses(rows["src"]), parse_addresses(rows["dst"]))
    rows = rows.drop_nulls(["src", "dst"])
    rows = rows.with_columns(clock.seconds(rows["ts"]).alias("ts")).drop_nulls("ts")
    traffic.lose(total - rows.height, "records with no readable time or address")
    if "proto" in rows:
        traffic.lose(rows["proto"].null_count(), "records of no known protocol")
        rows = rows.drop_nulls("proto")
    return rows.with_columns(_ports(rows[name]) for name in ("sport", "dport") if name in rows)


def numbers(rows: pl.DataFrame, *names: str) -> pl.DataFrame:
    """The rows with these columns as numbers: null where a cell, or the column, has none."""
    plain = as_numbers([rows[name] for name in names if name in rows])
    absent = [pl.lit(None, pl.Float64).alias(name) for name in names if name not in rows]
    return rows.with_columns(*plain, *absent).fill_nan(None)


def as_text(rows: pl.DataFrame, *names: str) -> pl.DataFrame:
    """The rows with these columns as text: null where the column is missing."""
    columns = (pl.col(name) if name in rows else pl.lit(None).alias(name) for name in names)
    return rows.with_columns(column.cast(pl.String) for column in columns)


def coded(names: pl.Expr, codes: dict[str, int]) -> pl.Expr:
    """Codes that are written as numbers or by name, in any letter case."""
    text = names.cast(pl.String)
    lowered = {name.lower(): code for name, code in codes.items()}
    by_name = text.str.to_lowercase().replace_strict(lowered, default=None, return_dtype=pl.Int32)
    return by_name.fill_null(text.cast(pl.Float64, strict=False).cast(pl.Int32, strict=False))


def by_value(column: pl.Series, meaning: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
    """What each cell means, worked out once for each of a column's few distinct values."""
    cells = column.to_frame("cell")
    meanings = cells.unique().with_columns(
        meaning(pl.first().cast(pl.String).str.strip_chars()).alias("meaning")
    )
    meant = cells.join(meanings, on="cell", how="left", nulls_equal=True, maintain_order="left")
    return meant["meaning"].alias(column.name)


def services(names: pl.Series) -> pl.Series:
    """The first familiar service in each list of them."""

    def first(listed: pl.Expr) -> pl.Expr:
        text = listed.str.to_lowercase().str.replace("tls", "ssl", literal=True)
        return text.str.extract(_FAMILIAR_SERVICE).cast(SERVICE)

    return by_value(names, first).alias("service")


def payload(size: pl.Expr, packets: pl.Expr, link_header: pl.Expr | int = 0) -> pl.Expr:
    """An estimate of the payload in a count of bytes that includes headers."""
    transported = size - packets * (
        link_header + pl.when(is_ipv4(pl.col("src"))).then(20).otherwise(40)
    )
    # With options, a TCP header is 32 bytes as a rule, and up to 44 in a SYN.
    tcp = pl.when(transported > 44 * packets).then(transported - 32 * packets).otherwise(0)
    return pl.when(pl.col("proto") == TCP).then(tcp).otherwise(transported - 8 * packets)


def _ports(ports: pl.Series) -> pl.Series:
    numbers = ports.cast(pl.Int32, strict=False)
    spelled = ports.filter(numbers.is_null()).drop_nulls().unique()
    if not len(spelled):
        return numbers
    named = {text: _port(str(text)) for text in spelled}
    return numbers.fill_null(ports.replace_strict(named, default=None, return_dtype=pl.Int32))


def _port(text: str) -> int | None:
    """Argus writes ICMP's type in hexadecimal, and ports by name unless it is told not to."""
    if number := _SPREADSHEET_PORT.fullmatch(text):
        return int(number[1] + (number[2] or ""))
    try:
        return int(text, 16) & 0xFF if text.startswith("0x") else socket.getservbyname(text)
    except (OSError, ValueError):
        return None
