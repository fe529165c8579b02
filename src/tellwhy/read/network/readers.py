"""The reader of each format: from sources to one `traffic` artifact."""

import pkgutil
from collections.abc import Iterable, Iterator

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.read.network.marks import foreign_format
from tellwhy.read.network.traffic import Traffic
from tellwhy.read.source import Source
from tellwhy.read.together import read_together


def capture(source: Source) -> Iterator[Artifact]:
    """A pcap or pcapng file."""
    yield _artifact([source], "capture:read_capture")


def zeek_logs(sources: Iterable[Source]) -> Iterator[Artifact]:
    """One Zeek sensor's logs."""
    yield _artifact(sources, "zeek:read_zeek")


def eve_logs(sources: Iterable[Source]) -> Iterator[Artifact]:
    """One Suricata sensor's logs."""
    yield _artifact(sources, "eve:read_eve")


def delimited_table(source: Source) -> Iterator[Artifact]:
    """A flow table as text."""
    yield _artifact([source], "table_files:read_delimited")


def parquet_table(source: Source) -> Iterator[Artifact]:
    """A flow table as Parquet."""
    yield _artifact([source], "table_files:read_parquet")


def foreign(source: Source) -> Iterator[Artifact]:
    """A format that can only be named."""
    raise Unreadable(foreign_format(source.head))


def _artifact(sources: Iterable[Source], reader: str) -> Artifact:
    """The reader is a `module:function` of this package, so that only its own code is loaded."""
    traffic = Traffic()
    name, unread = read_together(sources, pkgutil.resolve_name(f"{__package__}.{reader}"), traffic)
    if traffic.flows.height or traffic.queries.height or traffic.logins.height:
        return Artifact("traffic", name, traffic, unread=unread)
    held = [f"{count:,} {what}" for what, count in traffic.left_out.items()]
    if traffic.requests.height:
        held.insert(0, "web requests, which are judged with the connection log in their folder")
    nothing = f"it holds no flows, only {' and '.join(held)}" if held else "it holds no traffic"
    return Artifact("traffic", name, error="; ".join(unread) or nothing)
