"""Counts the work that a run did, from what it printed, so that a failure cannot pass as fast."""

import json
import re
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

Work = dict[str, Any]
"""`done` counts the items that were dealt with. Any other key is shown beside the time."""


def judged(verdicts: Iterable[tuple[str, Mapping[str, Any] | None]]) -> Work:
    """From each result's verdict and details. A capture or a log counts as what was read of it."""
    done = flagged = 0
    for verdict, details in verdicts:
        if verdict != "unscanned":
            read = (details or {}).get("read", {})
            done += read.get("packets") or read.get("records") or read.get("flows") or 1
            flagged += verdict != "benign"
    return {"done": done, "flagged": flagged}


def results(printed: bytes) -> Work:
    lines = map(json.loads, printed.splitlines())
    return judged((result["verdict"], result.get("details")) for result in lines)


def results_and_checksum(printed: bytes) -> Work:
    return results(printed) | {"checksum": f"{zlib.crc32(printed):08x}"}


def lines(printed: bytes) -> Work:
    return {"done": printed.count(b"\n")}


def reported(pattern: bytes) -> Callable[[bytes], Work]:
    """Counts by adding up the numbers that a pattern finds in a command's own report."""
    return lambda printed: {
        "done": sum(int(n.replace(b",", b"")) for n in re.search(pattern, printed).groups())
    }


def trained(summary: Mapping[str, Any]) -> Work:
    return {
        "done": summary["training_rows"] + summary["test"]["rows"],
        "features": len(summary["features"]),
        "accuracy": round(summary["test"]["accuracy"], 3),
    }


def explained(account: Mapping[str, Any]) -> Work:
    return {"done": account["rows"]}


def audited(summary: Mapping[str, Any]) -> Work:
    return {
        "done": summary["rows"] - sum(summary["skipped"].values()),
        "fooled": round(summary["success_rate"] or 0, 2),
        "queries": round(summary["mean_queries"] or 0, 1),
    }


def hardened(summary: Mapping[str, Any]) -> Work:
    return {"done": summary["training_rows"] + summary["after"]["rows"]}
