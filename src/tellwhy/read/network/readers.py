"""The reader of each format: from sources to one `traffic` artifact."""

import pkgutil
from collections.abc import Iterable, Iterator
from typing import Any

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.read.network.marks import foreign_format
from tellwhy.read.network.sensor import read_sensor
from tellwhy.read.network.traffic import Traffic
from tellwhy.read.source import Source
from tellwhy.read.together import read_together


def capture(source: Source) -> Iterator[Artifact]:
    """A pcap or pcapng file."""
    yield _of_file(source, "capture:read_capture")


def zeek_logs(sources: Iterable[Source]) -> Iterator[Artifact]:
    """One Zeek sensor's logs."""
    yield _of_sensor(sources, "zeek:zeek_batches")


def eve_logs(sources: Iterable[Source]) -> Iterator[Artifact]:
    """One Suricata sensor's logs."""
    yield _of_sensor(sources, "eve:eve_batches")


def delimited_table(source: Source) -> Iterator[Artifact]:
    """A flow table as text."""
    yield _of_file(source, "table_files:read_delimited")


def parquet_table(source: Source) -> Iterator[Artifact]:
    """A flow table as Parquet."""
    yield _of_file(source, "table_files:read_parquet")


def foreign(source: Source) -> Iterator[Artifact]:
    """A format that can only be named."""
    raise Unreadable(foreign_format(source.head))


def _of_file(source: Source, reader: str) -> Artifact:
    traffic = Traffic()
    return _artifact(traffic, *read_together([source], _loaded(reader), traffic))


def _of_sensor(sources: Iterable[Source], cutter: str) -> Artifact:
    traffic = Traffic()
    return _artifact(traffic, *read_sensor(sources, _loaded(cutter), traffic))


def _loaded(function: str) -> Any:
    """A `module:function` of this package, so that only one format's code is imported."""
    return pkgutil.resolve_name(f"{__package__}.{function}")


def _artifact(traffic: Traffic, name: str, unread: list[str]) -> Artifact:
    if traffic.flows.height or traffic.queries.height or traffic.logins.height:
        return Artifact("traffic", name, traffic, unread=unread)
    held = [f"{count:,} {what}" for what, count in traffic.left_out.items()]
    if traffic.requests.height:
        held.insert(0, "web requests, which are judged with the connection log in their folder")
    nothing = f"it holds no flows, only {' and '.join(held)}" if held else "it holds no traffic"
    return Artifact("traffic", name, error="; ".join(unread) or nothing)
