"""The formats of `tellwhy scan`. Each is imported only when it is written.

A batch is encoded where it is scanned, and the caller makes one view of all the batches.
"""

import json
from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import PurePath
from typing import Any

import msgspec

from tellwhy.cluster.scanning import Encode
from tellwhy.core.result import Result
from tellwhy.report.tally import Tally

_PAGES = ("text", "html")
"""Those that depend on the whole run. Their batches stay results, less any that cannot be shown."""
FORMATS = (*_PAGES, "jsonl", "csv", "parquet")

_WIDEST_TEXT = 100


def format_of(out: str | None) -> str:
    """The format that a file's name suggests."""
    suffix = PurePath(out or "").suffix.lower().removeprefix(".")
    return suffix if suffix in FORMATS else "jsonl" if suffix in ("json", "ndjson") else "text"


def encoder(format: str) -> Encode:
    """What is done to each batch where it is scanned."""
    if format == "text":
        from tellwhy.report import terminal

        return terminal.worth_showing
    if format == "html":
        from tellwhy.report import html

        return html.worth_showing
    if format == "parquet":
        from tellwhy.report.parquet import parquet_chunk

        return parquet_chunk
    from tellwhy.report.records import csv_rows, json_lines

    return csv_rows if format == "csv" else json_lines


def storing_encoder(format: str) -> Encode:
    """An `encoder` that always gives bytes, from which the batches can be `restored`."""
    return partial(_stored, encoder(format)) if format in _PAGES else encoder(format)


def restored(format: str, chunks: Iterable[bytes]) -> Iterable[Any]:
    if format not in _PAGES:
        return chunks
    return (msgspec.convert(json.loads(chunk), list[Result]) for chunk in chunks)


def view(format: str, batches: Iterable[Any], tally: Tally) -> Iterable[Any]:
    """The output of any format but Parquet, as text or bytes, from what its `encoder` gave."""
    if format == "html":
        from tellwhy.report.html import html_view

        return html_view(batches, tally)
    if format == "text":
        from shutil import get_terminal_size

        from tellwhy.report.terminal import terminal_view

        return terminal_view(batches, tally, min(get_terminal_size().columns, _WIDEST_TEXT))
    from tellwhy.report.records import CSV_COLUMNS, csv_lines

    return chain([csv_lines([CSV_COLUMNS])] if format == "csv" else [], batches)


def _stored(encode: Encode, batch: list[Result]) -> bytes:
    # Unlike msgspec's, this JSON keeps a file's name that is not valid text.
    return json.dumps(msgspec.to_builtins(encode(batch))).encode()
