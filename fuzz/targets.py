"""What is fuzzed. Bad input may be refused, but only with a cause that a reader has named."""

import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from fuzz import attachments, milter, seeds
from tellwhy import Result, Scanner, TellwhyError
from tellwhy.core.artifact import Artifact
from tellwhy.read import formats
from tellwhy.read.inputs import in_memory
from tellwhy.read.lines import read_lines
from tellwhy.read.tables import read_table
from tellwhy.report.records import json_lines
from tellwhy.site.feeds.formats import read_indicators
from tests.attachments.containers import udf_of

_UNFORESEEN = "could not be read ("
"""How an exception that no reader or detector expected is reported."""
_scanner = cache(partial(Scanner, explain=True))


class Target(NamedTuple):
    check: Callable[[str, bytes], None]
    seeds: Callable[[], dict[str, bytes]]


def _scan_file(name: str, data: bytes) -> None:
    _judge(formats.read(in_memory(name, name, data)))


def _scan_packed(pack: Callable[[bytes], bytes], name: str, data: bytes) -> None:
    _scan_file(name, pack(data))


def _scan_lines(kind: str, name: str, data: bytes) -> None:
    _judge(read_lines(in_memory(name, name, data), kind))


def _judge(artifacts: Iterable[Artifact]) -> None:
    for results in _scanner().scan_batches(artifacts):
        json_lines(results)
        for result in results:
            _check(result)


def _check(result: Result) -> None:
    assert _UNFORESEEN not in (result.error or ""), result.error
    assert result.reasons or not result.flagged
    assert result.error or result.verdict != "unscanned"
    for child in result.children:
        _check(child)
        assert child.complete or not result.complete, "a part was left unread without remark"


def _read_table(_: str, data: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder, suppress(TellwhyError):
        path = Path(folder, "table")
        path.write_bytes(data)
        read_table(path)


def _read_feed(_: str, data: bytes) -> None:
    with suppress(ValueError):
        list(read_indicators(data.decode(errors="replace")))


TARGETS = {
    "mail": Target(_scan_file, seeds.mail),
    "outlook": Target(_scan_file, seeds.outlook),
    "archives": Target(_scan_file, seeds.archives),
    "documents": Target(_scan_file, seeds.documents),
    "pdf-objects": Target(attachments.check_pdf_objects, attachments.pdf_objects),
    "office-parts": Target(
        partial(_scan_packed, attachments.as_package), attachments.package_parts
    ),
    "office-streams": Target(
        partial(_scan_packed, attachments.as_compound_file), attachments.compound_streams
    ),
    "udf": Target(partial(_scan_packed, udf_of), attachments.udf_descriptors),
    "programs": Target(_scan_file, seeds.programs),
    "captures": Target(_scan_file, seeds.captures),
    "traffic-logs": Target(_scan_file, seeds.traffic_logs),
    "endpoint-logs": Target(_scan_file, seeds.endpoint_logs),
    "links": Target(partial(_scan_lines, "url"), seeds.links),
    "texts": Target(partial(_scan_lines, "text"), seeds.texts),
    "tables": Target(_read_table, seeds.tables),
    "feeds": Target(_read_feed, seeds.feeds),
    "milter": Target(milter.check, milter.seeds),
}
