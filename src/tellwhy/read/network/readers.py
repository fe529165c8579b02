"""The reader of each format: from sources to one `traffic` artifact."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import polars as pl

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.read.network import layouts
from tellwhy.read.network.capture import read_capture
from tellwhy.read.network.eve import read_eve
from tellwhy.read.network.flow_tables import add_table, renamed
from tellwhy.read.network.layouts import Header, Layout
from tellwhy.read.network.lines import batches_of_lines, delimited_rows, whole_rows
from tellwhy.read.network.marks import foreign_format
from tellwhy.read.network.traffic import Traffic
from tellwhy.read.network.zeek import read_zeek
from tellwhy.read.saved_text import head_text
from tellwhy.read.source import Source
from tellwhy.read.together import read_together

_PARQUET_ROWS = 250_000
_SUMMARY = re.compile(r"^Summary.*\n.*\n.*\n?", re.MULTILINE)


def capture(source: Source) -> Iterator[Artifact]:
    """A pcap or pcapng file."""
    yield _artifact([source], read_capture)


def zeek_logs(sources: Iterable[Source]) -> Iterator[Artifact]:
    """One Zeek sensor's logs."""
    yield _artifact(sources, read_zeek)


def eve_logs(sources: Iterable[Source]) -> Iterator[Artifact]:
    """One Suricata sensor's logs."""
    yield _artifact(sources, read_eve)


def delimited_table(source: Source) -> Iterator[Artifact]:
    """A flow table as text."""
    yield _artifact([source], _read_delimited)


def parquet_table(source: Source) -> Iterator[Artifact]:
    """A flow table as Parquet."""
    yield _artifact([source], _read_parquet)


def foreign(source: Source) -> Iterator[Artifact]:
    """A format that can only be named."""
    raise Unreadable(foreign_format(source.head))


def _artifact(sources: Iterable[Source], read: Callable[[Source, Traffic], None]) -> Artifact:
    traffic = Traffic()
    name, unread = read_together(sources, read, traffic)
    traffic.compact()
    if traffic.flows.height or traffic.queries.height or traffic.logins.height:
        return Artifact("traffic", name, traffic, unread=unread)
    held = [f"{count:,} {what}" for what, count in traffic.left_out.items()]
    if traffic.requests.height:
        held.insert(0, "web requests, which are judged with the connection log in their folder")
    nothing = f"it holds no flows, only {' and '.join(held)}" if held else "it holds no traffic"
    return Artifact("traffic", name, error="; ".join(unread) or nothing)


def _read_delimited(source: Source, traffic: Traffic) -> None:
    header = layouts.find_header(head_text(source.head).lstrip())
    assert header is not None, "the format was recognised by its header"
    _check_columns(header.layout, header.names)
    add_table(_delimited_batches(source, header), header.layout, traffic)


def _delimited_batches(source: Source, header: Header) -> Iterator[pl.DataFrame]:
    positions = header.layout.positions(header.names)
    title = header.names[positions["src"]].strip(' "')
    split = partial(delimited_rows, header.separator, len(header.names), positions)
    for number, lines in enumerate(batches_of_lines(source)):
        if not number:
            lines = "".join(lines.lstrip().split("\n", header.line + 1)[header.line + 1 :])
        if header.layout is layouts.NFDUMP:
            lines = _SUMMARY.sub("", lines)
        lines = whole_rows(lines, header.separator, len(header.names), source)
        try:
            rows = split(lines)
        except pl.exceptions.PolarsError:
            # Argus writes the start of each payload as it is, with any quote that it holds.
            rows = split(lines.replace('"', ""))
        rows = rows.select(pl.all().str.strip_chars().replace("", None))
        yield rows.filter(
            pl.any_horizontal(pl.all().is_not_null()), pl.col("src").ne_missing(title)
        )


def _read_parquet(source: Source, traffic: Traffic) -> None:
    # Parquet keeps its index at the end, so a pipe or gzip has to be held whole.
    stream = source.stream if source.stream.seekable() else io.BytesIO(source.read_all())
    try:
        table = pl.scan_parquet(stream)
        names = table.collect_schema().names()
        layout = layouts.nearest_layout(names)
        if layout is None:
            raise Unreadable(
                f"a Parquet table with the columns {', '.join(names[:8])}, not of flows"
            )
        _check_columns(layout, names)
        table = table.select(renamed(names, layout))
        rows = table.select(pl.len()).collect().item()
        batches = (table.slice(at, _PARQUET_ROWS).collect() for at in range(0, rows, _PARQUET_ROWS))
        add_table(batches, layout, traffic)
    except pl.exceptions.ComputeError as error:
        raise Unreadable("the Parquet file is cut off or damaged") from error


def _check_columns(layout: Layout, names: list[str]) -> None:
    if lacking := layout.lacks(names):
        raise Unreadable(
            f"an unknown layout: it is nearest to {layout.name}, but lacks {', '.join(lacking)}"
        )
