"""Logs as text, streamed: their lines, and their JSON records however those are laid out."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import msgspec

from tellwhy.core.errors import Unreadable
from tellwhy.core.limits import MEGABYTE
from tellwhy.read.saved_text import as_utf8, text_stream
from tellwhy.read.source import Source

LONGEST_RECORD = 16 * MEGABYTE
CUT_OFF = "it is cut off in the middle of a record"

Record = dict[str, Any]

_TOO_LONG = f"a record is longer than the limit of {LONGEST_RECORD // MEGABYTE} MB"
_OPENING_BYTES = 16 * 1024
_TEXT_SAMPLE = 64
# A crash leaves zeros in a log, and joining logs leaves byte-order marks.
_PADDING = " \t\r\n\0\ufeff"
# What evtx_dump, or a person, writes between records.
_REMARKS = r"Record \d++|(?:#|//|```).*+"
_REMARK = re.compile(_REMARKS)
_JSON_START = re.compile(rf"(?:\s|{_REMARKS})*+\[?\s*+\{{")
_ONE_OBJECT_A_LINE = re.compile(rf'(?:\s|{_REMARKS})*+\{{[ \t]*+"')
_BETWEEN_OBJECTS = re.compile(rf"(?:[\s,\[\]\ufeff]++|{_REMARKS})*+")
_SURROGATE = re.compile(r"\\u[dD]")
_decode_record = msgspec.json.Decoder(Record).decode


def opening(head: bytes) -> str:
    """The first lines of a file, in which to look for ASCII marks. Empty if it is not text."""
    start = as_utf8(head[:_OPENING_BYTES]).lstrip(b" \t\r\n\0")
    if b"\0" in start[:_TEXT_SAMPLE]:
        return ""
    return start.replace(b"\r\n", b"\n").replace(b"\r", b"\n").decode("latin-1")


def is_json(text: str) -> bool:
    """Whether a file's `opening` is that of JSON records."""
    return bool(_JSON_START.match(text))


def is_json_lines(source: Source) -> bool:
    """Whether each line of a JSON file is a record."""
    return bool(_ONE_OBJECT_A_LINE.match(opening(source.head)))


def batches_of_lines(source: Source, letters: int = 64 * 1024) -> Iterator[str]:
    """Runs of lines. Only the last line of the file can lack its line feed."""
    with _text_of(source) as text:
        while batch := text.read(letters):
            rest = text.readline(LONGEST_RECORD)
            if len(rest) == LONGEST_RECORD:
                yield batch[: batch.rfind("\n") + 1]
                raise Unreadable(_TOO_LONG)
            yield batch + rest


def lines_of(source: Source) -> Iterator[tuple[str, bool]]:
    """Each line that is not blank, and whether it has its line ending."""
    for batch in batches_of_lines(source):
        yield from _lines_in(batch)


def records_of(source: Source, lost: Counter[str]) -> Iterator[Record]:
    """The objects of JSON Lines, of an array, or of indented objects one after another."""
    if is_json_lines(source):
        for batch in batches_of_lines(source):
            yield from records_in(batch, lost)
    else:
        yield from records_of_document(source)


def records_in(lines: str, lost: Counter[str]) -> Iterator[Record]:
    """The object on each line. A line that holds none costs only itself."""
    for line, is_whole in _lines_in(lines):
        if _REMARK.match(line):
            continue
        try:
            yield _decode_record(line.removesuffix(","))
        except (msgspec.DecodeError, RecursionError) as error:
            if not is_whole:
                raise Unreadable(CUT_OFF) from error
            lost["lines that are not JSON objects"] += 1


def _lines_in(batch: str) -> Iterator[tuple[str, bool]]:
    *whole, last = batch.split("\n")
    for line in whole:
        if stripped := line.strip(_PADDING):
            yield stripped, True
    if stripped := last.strip(_PADDING):
        yield stripped, False


def records_of_document(source: Source) -> Iterator[Record]:
    """The objects of an array, or indented objects one after another."""
    decode = json.JSONDecoder(strict=False).raw_decode
    held, at = "", 0
    with _text_of(source) as text:
        while True:
            gap = _BETWEEN_OBJECTS.match(held, at)
            assert gap, "the pattern matches the empty string"
            try:
                record, end = decode(held, gap.end())
            except (ValueError, RecursionError) as error:
                if len(held) - at > LONGEST_RECORD:
                    raise Unreadable(f"its JSON is damaged, or {_TOO_LONG}") from error
                if more := text.read(MEGABYTE):
                    held, at = held[at:] + more, 0
                    continue
                if gap.end() < len(held):
                    raise Unreadable("its JSON is cut off or damaged") from error
                return
            if not isinstance(record, dict):
                raise Unreadable("its JSON holds something other than records")
            if _SURROGATE.search(held, at, end):  # Half of a pair could not be written out again.
                record = json.loads(json.dumps(record, ensure_ascii=False).encode(errors="replace"))
            at = end
            yield record


@contextmanager
def _text_of(source: Source) -> Iterator[TextIO]:
    text = text_stream(source)
    try:
        yield text
    finally:
        text.detach()
