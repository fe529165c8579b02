"""What a scan answers. Every view, and the JSON output, is built from these."""

import calendar
from collections.abc import Iterator
from typing import Any, Literal

import msgspec

Verdict = Literal["benign", "suspicious", "malicious", "unscanned"]
Category = Literal[
    "phishing",
    "spam",
    "fraud",
    "malware",
    "scan",
    "dos",
    "brute_force",
    "beacon",
    "dns_tunnel",
    "exfiltration",
    "anomaly",
]

UNREAD = "unread"
"""The id of a reason that names a part left unread."""

REMAINDER = "other"
"""The id of the reason that sums the model's contributions too small to name."""


class Reason(msgspec.Struct, omit_defaults=True, gc=False):
    """One thing that weighed, in log-odds. A negative weight speaks for the item."""

    id: str
    weight: float
    evidence: str
    text: str
    marks: tuple[str, ...] = ()
    """The words, or the parts of a link, that weighed."""
    rule: bool = False
    """Set when a rule gave this reason. The others add up, with `base`, to the model's log-odds."""
    convicts: bool = False
    """Set when that rule alone makes the item `malicious`."""


class Event(msgspec.Struct, frozen=True, gc=False):
    """One entry of a timeline. Times are ISO 8601, or empty when the input has none."""

    start: str
    end: str
    host: str
    text: str


def readable(time: str) -> str:
    """An event's time as people read it. A year below 100 stands for an unknown one."""
    if time.startswith("00"):
        return f"{calendar.month_abbr[int(time[5:7])]} {time[8:10]} {time[11:]}"
    return time.replace("T", " ")


class Result(msgspec.Struct, omit_defaults=True, gc=False):
    """The verdict on one item, with the results for what it holds."""

    kind: str
    source: str
    name: str
    verdict: Verdict
    category: Category | None
    score: float | None
    model_score: float | None
    decided_by: str | None
    complete: bool
    reasons: tuple[Reason, ...]
    children: tuple["Result", ...]
    error: str | None = None
    base: float | None = None
    """The model's log-odds before any reason. It is given whenever the model's reasons are."""
    details: dict[str, Any] | None = None
    """Facts that are no evidence: how much was read, what a program can do."""
    timeline: tuple[Event, ...] = ()
    excerpt: str | None = None
    """The start of the text that was judged, when the scanner was asked for it."""

    @property
    def flagged(self) -> bool:
        """Whether the verdict is `suspicious` or `malicious`."""
        return self.verdict == "suspicious" or self.verdict == "malicious"

    @property
    def chief_reason(self) -> Reason:
        """Of a flagged item: the reason that convicts it, or else the strongest against it."""
        return max(self.reasons, key=lambda reason: (reason.convicts, reason.weight))

    def walk(self) -> Iterator["Result"]:
        """This result and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()
