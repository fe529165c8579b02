"""Results for programs and spreadsheets: JSON Lines and CSV."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np

from tellwhy.core.result import REMAINDER, Result
from tellwhy.report.safe import cell
from tellwhy.report.wording import facts

CSV_COLUMNS = (
    "kind", "source", "name", "verdict", "category", "score", "model_score", "decided_by",
    "complete", "error", "reasons", "evidence", "flagged_children", "details",
)  # fmt: skip

_ENCODER = msgspec.json.Encoder()
# JSON allows these bare, but they steer a terminal, and some readers split lines at them.
_ACTIVE_IN_UTF8 = re.compile(rb"\xc2[\x80-\x9f]|\xe2\x80[\xa8-\xae]|\xe2\x81[\xa6-\xa9]")
_LIST_SEPARATOR = " | "


def json_lines(items: Sequence[Any]) -> bytes:
    """A line of JSON for each item."""
    try:
        lines = _ENCODER.encode_lines(items)
    except UnicodeEncodeError:  # A file's name need not be valid text.
        if len(items) > 1:  # `json` spells numbers its own way, so it gets that item alone.
            return b"".join(json_lines([item]) for item in items)
        text = json.dumps(msgspec.to_builtins(items[0]), ensure_ascii=False, separators=(",", ":"))
        lines = f"{text}\n".encode(errors="replace")
    codes = np.frombuffer(lines, np.uint8)
    if not _ACTIVE_IN_UTF8.search(codes[codes > 127].tobytes()):
        return lines
    return _ACTIVE_IN_UTF8.sub(lambda found: b"\\u%04x" % ord(found[0].decode()), lines)


def csv_rows(results: Iterable[Result]) -> bytes:
    """One row of `CSV_COLUMNS` for each result."""
    return csv_lines(map(_row, results))


def csv_lines(rows: Iterable[Sequence[object]]) -> bytes:
    """Rows of CSV. Scanned text in them must have passed through `cell`."""
    text = io.StringIO()
    # With every text quoted, a spreadsheet that splits at semicolons cannot start a cell in one.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _row(result: Result) -> Sequence[object]:
    reasons = [reason for reason in result.reasons if reason.id != REMAINDER]
    return (
        result.kind,
        cell(result.source),
        cell(result.name),
        result.verdict,
        result.category,
        result.score,
        result.model_score,
        cell(result.decided_by or ""),
        "true" if result.complete else "false",
        cell(result.error or ""),
        _list([reason.text for reason in reasons]),
        _list([reason.evidence for reason in reasons if reason.evidence]),
        _list([child.name for child in result.children if child.flagged]),
        _list([f"{label}: {value}" for label, value in facts(result)]),
    )


def _list(entries: list[str]) -> str:
    return cell(_LIST_SEPARATOR.join(entries)) if entries else ""
