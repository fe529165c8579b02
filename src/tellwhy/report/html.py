"""Results as one self-contained page, with the contributions drawn and the words marked."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import jinja2

from tellwhy.core.result import REMAINDER, UNREAD, Event, Reason, Result
from tellwhy.core.times import from_iso
from tellwhy.report import wording
from tellwhy.report.page import environment
from tellwhy.report.safe import defanged
from tellwhy.report.tally import OUTCOMES, Tally, outcome

MOST_CARDS = 500
"""Items shown in full, worst first. A browser slows down well before a mailbox runs out."""
MOST_ROWS = 5_000
"""Items listed after those, a line each."""


class Bar(NamedTuple):
    """A reason, with its weight as a share of the heaviest on its card."""

    reason: Reason
    share: float


class Piece(NamedTuple):
    """A stretch of text, and "against", "favour" or nothing for how it weighed."""

    text: str
    side: str


class Span(NamedTuple):
    """An event, with its start and length as shares of the whole timeline."""

    event: Event
    start: float
    length: float


def html_view(batches: Iterable[list[Result]], tally: Tally) -> Iterator[bytes]:
    """The page, once every batch has come."""
    kept: list[Result] = []
    for batch in batches:
        kept = worth_showing(kept + batch)
    explained = [r for r in kept if r.reasons or r.details or tally.total == 1][:MOST_CARDS]
    on_cards = set(map(id, explained))
    page = result_environment().get_template("scan.html")
    yield page.render(
        tally=tally,
        cards=explained,
        rows=[result for result in kept if id(result) not in on_cards],
        left_out=tally.total - len(kept),
    ).encode()


def worth_showing(results: list[Result]) -> list[Result]:
    """As many as a page can hold, worst first."""
    return sorted(results, key=worst_first)[: MOST_CARDS + MOST_ROWS]


def result_environment(*packages: str) -> jinja2.Environment:
    """An environment whose templates can import the macros of `result.html`."""
    pages = environment(*packages)
    pages.globals.update(OUTCOMES=OUTCOMES, wording=wording, outcome=outcome)
    pages.globals.update(bars=_bars, marked=_marked, spans=_spans)
    return pages


def worst_first(result: Result) -> tuple[int, float]:
    """A key to sort results by."""
    return OUTCOMES.index(outcome(result)), -(result.score or 0.0)


def _bars(result: Result) -> list[Bar]:
    reasons = [reason for reason in result.reasons if reason.id != UNREAD]
    reasons.sort(key=lambda reason: reason.id == REMAINDER)
    heaviest = max((abs(reason.weight) for reason in reasons), default=0.0) or 1.0
    return [Bar(reason, abs(reason.weight) / heaviest) for reason in reasons]


def _marked(text: str, reasons: Iterable[Reason]) -> list[Piece]:
    """The text, defanged and cut around the marks of the reasons."""
    text = "\n".join(map(defanged, text.split("\n")))
    sides = {
        mark.lower(): "against" if reason.weight > 0 else "favour"
        for reason in reversed(list(reasons))
        for mark in reason.marks
        if mark.strip()
    }
    if not sides:
        return [Piece(text, "")]
    marks = sorted(sides, key=len, reverse=True)
    pattern = "|".join(f"({_pattern_of(mark)})" for mark in marks)
    pieces, position = [], 0
    for found in re.finditer(pattern, text, re.IGNORECASE):
        side = sides[marks[(found.lastindex or 1) - 1]]
        pieces += [Piece(text[position : found.start()], ""), Piece(found[0], side)]
        position = found.end()
    return [*pieces, Piece(text[position:], "")]


def _pattern_of(mark: str) -> str:
    """A mark as whole words, with any spacing, and with its dots defanged or not."""
    words = r"\W{1,3}".join(map(re.escape, mark.split())).replace(r"\.", r"(?:\[\.\]|\.)")
    before = "(?<![a-z])" if mark[0].isalpha() else ""
    return before + words + ("(?![a-z])" if mark[-1].isalpha() else "")


def _spans(events: tuple[Event, ...]) -> list[Span]:
    if not all(event.start for event in events):
        return [Span(event, 0.0, 0.0) for event in events]
    times = [(from_iso(event.start), from_iso(event.end or event.start)) for event in events]
    first = min(start for start, _ in times)
    whole = max(end for _, end in times) - first or 1.0
    return [
        Span(event, (start - first) / whole, max((end - start) / whole, 0.01))
        for event, (start, end) in zip(events, times, strict=True)
    ]
