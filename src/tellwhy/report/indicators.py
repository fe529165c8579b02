"""Indicators of unwanted mail, as CSV or as a STIX 2.1 bundle."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from tellwhy.core.times import DAY
from tellwhy.report.records import csv_lines, json_lines
from tellwhy.report.safe import cell

_COLUMNS = ("type", "value", "category", "confirmed", "sightings", "first_seen", "last_seen")
_STIX_PATHS = {
    "url": "url:value",
    "domain": "domain-name:value",
    "email": "email-addr:value",
    "sha256": "file:hashes.'SHA-256'",
}
_STIX_CONFIDENCE = {True: 95, False: 70}
_STIX_VALIDITY_SECONDS = 90 * DAY


@dataclass
class Indicator:
    """A link, domain, address or file, and when it was seen."""

    type: str
    value: str
    category: str
    first_seen: int
    last_seen: int = 0
    sightings: int = 0
    confirmed: bool = False
    """Whether a person called one of the messages unwanted."""


def csv_view(indicators: Sequence[Indicator]) -> Iterator[bytes]:
    """A header, and a row for each indicator."""
    yield csv_lines([_COLUMNS, *map(_row, indicators)])


def _row(found: Indicator) -> Sequence[object]:
    times = map(_timestamp, (found.first_seen, found.last_seen))
    confirmed = "true" if found.confirmed else "false"
    return found.type, cell(found.value), found.category, confirmed, found.sightings, *times


def stix_view(indicators: Sequence[Indicator]) -> Iterator[bytes]:
    """One bundle."""
    bundle: dict[str, Any] = {"type": "bundle", "id": f"bundle--{uuid.uuid4()}"}
    if indicators:  # STIX forbids an empty list.
        now = _timestamp(datetime.now(UTC).timestamp())
        bundle["objects"] = [_stix_indicator(found, now) for found in indicators]
    yield json_lines([bundle])


def _stix_indicator(found: Indicator, now: str) -> dict[str, Any]:
    quoted = found.value.replace("\\", "\\\\").replace("'", "\\'")
    pattern = f"[{_STIX_PATHS[found.type]} = '{quoted}']"
    # A later export then gives a new version of the same object, instead of a duplicate.
    steady = uuid.uuid5(uuid.NAMESPACE_URL, f"{found.first_seen} {pattern}")
    return {
        "type": "indicator",
        "spec_version": "2.1",
        "id": f"indicator--{uuid.UUID(bytes=steady.bytes, version=4)}",
        "created": _timestamp(found.first_seen),
        "modified": max(now, _timestamp(found.first_seen)),
        "name": found.value,
        "indicator_types": ["malicious-activity"],
        "labels": [found.category],
        "confidence": _STIX_CONFIDENCE[found.confirmed],
        "pattern": pattern,
        "pattern_type": "stix",
        "valid_from": _timestamp(found.first_seen),
        "valid_until": _timestamp(found.last_seen + _STIX_VALIDITY_SECONDS),
    }


def _timestamp(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
