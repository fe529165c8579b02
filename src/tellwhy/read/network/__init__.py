"""Captures and traffic logs, all read into one set of tables: see `traffic.Traffic`."""

import re

from tellwhy.read.log_text import is_json, opening
from tellwhy.read.network.layouts import ZEEK_HEADER, find_header
from tellwhy.read.network.marks import PCAP_MARKS, PCAPNG_BYTE_ORDERS, PCAPNG_MARK, foreign_format
from tellwhy.read.source import Format

_READERS = "tellwhy.read.network.readers"
CAPTURE = Format("capture", "traffic", f"{_READERS}:capture")
FOREIGN = Format("capture", "traffic", f"{_READERS}:foreign")
ZEEK_LOG = Format("Zeek log", "traffic", f"{_READERS}:zeek_logs", together=True)
EVE_LOG = Format("Suricata log", "traffic", f"{_READERS}:eve_logs", together=True)
DELIMITED = Format("flow table", "traffic", f"{_READERS}:delimited_table")
PARQUET = Format("Parquet", "traffic", f"{_READERS}:parquet_table")

_ZEEK_CONNECTION = re.compile(r'"id(?:[._]|"\s*+:\s*+\{\s*+")orig_h"\s*+:')
# Zeek's logs that name no connection, which belong with the others all the same.
_ZEEK_SIDE_LOG = re.compile(
    r"(analyzer|broker|capture_loss|cluster|config|dhcp|files|known_\w+|loaded_scripts|notice|ocsp"
    r"|packet_filter|pe|reporter|software|stats|telemetry\w*|traceroute|weird|x509)\.(.*\.)?log"
)
# What zeekctl archives beside them, as plain text.
_ZEEK_REPORT = re.compile(r"(conn-summary|stderr|stdout)\.[\d:_-]{17}\.log")
_EVE = re.compile(r'"event_type"\s*+:\s*+"(?:flow|netflow|dns|alert|stats|tls|http|fileinfo)"')


def recognise(head: bytes, name: str) -> Format | None:
    """The format of a capture or a traffic log."""
    if head[:4] in PCAP_MARKS or (head[:4] == PCAPNG_MARK and head[8:12] in PCAPNG_BYTE_ORDERS):
        return CAPTURE
    if foreign_format(head):
        return FOREIGN
    if head.startswith(b"PAR1"):
        return PARQUET
    text = opening(head)
    if ZEEK_HEADER.match(text) or _ZEEK_REPORT.fullmatch(name):
        return ZEEK_LOG
    if is_json(text):
        is_side_log = _ZEEK_SIDE_LOG.fullmatch(name) and ('"ts"' in text or '.zeek"' in text)
        if is_side_log or _ZEEK_CONNECTION.search(text):
            return ZEEK_LOG
        is_event = _EVE.search(text) or ('"event_type"' in text and '"flow_id"' in text)
        return EVE_LOG if is_event and '"timestamp"' in text else None
    return DELIMITED if find_header(text) else None
