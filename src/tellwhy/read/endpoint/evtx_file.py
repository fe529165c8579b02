"""EVTX files: a header, then chunks that each stand alone, so that the file can be streamed."""

import io
import struct
import warnings
from collections.abc import Iterator

import msgspec

from tellwhy.core.errors import Unreadable
from tellwhy.read import worker
from tellwhy.read.endpoint.log import Log
from tellwhy.read.endpoint.windows_events import add_events
from tellwhy.read.log_text import CUT_OFF
from tellwhy.read.source import Budget, Source

_HEADER_BYTES = 4096
_CHUNK_BYTES = 65_536
_CHUNKS_AT_ONCE = 32
_CHUNK_COUNT = struct.Struct("<42xH")
_CHUNK_START = struct.Struct("<8sQQ")
_CHUNK_MARK = b"ElfChnk\0"


def read_evtx(source: Source, log: Log) -> None:
    """A Windows event log in its own format."""
    header, size = source.stream.read(_HEADER_BYTES), 0
    if len(header) < _HEADER_BYTES:
        raise Unreadable(CUT_OFF)
    while chunks := source.stream.read(_CHUNKS_AT_ONCE * _CHUNK_BYTES):
        size += len(chunks)
        chunks += bytes(-len(chunks) % _CHUNK_BYTES)
        # The time allowed for an attachment's parts would end a large log that was given by itself.
        budget = source.budget if source.depth else Budget()
        outcome = worker.run(budget, f"{__name__}:records", str, header + chunks)
        add_events(map(msgspec.json.decode, outcome.parts), log)
        if (missing := _records_declared(chunks) - len(outcome.parts)) > 0:
            log.lost["events that are damaged or cut off"] += missing
        if outcome.problem:
            raise Unreadable(outcome.problem)
    if size < _CHUNK_COUNT.unpack_from(header)[0] * _CHUNK_BYTES:
        raise Unreadable("it is cut off before its last events")


def records(data: bytes) -> Iterator[str]:
    """In the worker: each event as JSON. The caller counts those that are skipped."""
    from evtx import PyEvtxParser

    parser = PyEvtxParser(io.BytesIO(data), number_of_threads=1, indent=False, skip_errors=True)
    with warnings.catch_warnings(action="ignore"):
        yield from (record["data"] for record in parser.records_json() if record)


def _records_declared(chunks: bytes) -> int:
    """By the chunks' own headers. One whose header is ruined held at least one."""
    count = 0
    for at in range(0, len(chunks), _CHUNK_BYTES):
        mark, first, last = _CHUNK_START.unpack_from(chunks, at)
        if mark != _CHUNK_MARK:
            count += any(mark)
        elif first <= last < first + _CHUNK_BYTES:
            count += last - first + 1
    return count
