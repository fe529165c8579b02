"""Results for a person at a terminal."""

import textwrap
from collections.abc import Iterable, Iterator
from itertools import chain

import click

from tellwhy.core.result import Event, Reason, Result
from tellwhy.report import wording
from tellwhy.report.safe import defanged, shortened
from tellwhy.report.tally import INCOMPLETE, OUTCOMES, Tally, outcome

MOST_LISTED = 30
"""In a run of more items than this, those with nothing to show are only counted."""

_COLOURS = {
    "malicious": "red",
    "suspicious": "yellow",
    "unscanned": "magenta",
    INCOMPLETE: "magenta",
    "benign": "green",
}
_MOST_CHILDREN, _MOST_EVENTS = 5, 10
_LONGEST_NAME, _LONGEST_TEXT = 200, 1500


def terminal_view(batches: Iterable[list[Result]], tally: Tally, width: int) -> Iterator[str]:
    """Styled text for each batch, and a summary if there were several items."""
    rest = iter(batches)
    opening: list[Result] = []
    while len(opening) <= MOST_LISTED and (batch := next(rest, None)) is not None:
        opening += batch
    is_short = len(opening) <= MOST_LISTED
    for batch in chain([opening], rest):
        shown = [r for r in batch if is_short or _has_news(r)]
        yield "".join(f"{line}\n" for result in shown for line in _item(result, width))
    if tally.total > 1:
        yield _summary(tally)


def worth_showing(batch: list[Result]) -> list[Result]:
    """What of a batch `terminal_view` needs: all that it could show, and enough to tell which."""
    return batch[: MOST_LISTED + 1] + list(filter(_has_news, batch[MOST_LISTED + 1 :]))


def _has_news(result: Result) -> bool:
    return bool(result.reasons) or result.verdict != "benign"


def _item(result: Result, width: int) -> Iterator[str]:
    yield f"{_verdict(result)}  {click.style(_name(result), bold=True)}"
    place = [wording.noun(result.kind)]
    if result.source != result.name:
        place.append(defanged(shortened(result.source, _LONGEST_NAME)))
    if result.score is not None:
        place.append(f"score {result.score:.2f}")
    if contents := wording.contents(result):
        place.append(f"holds {contents}")
    yield click.style("  " + " · ".join(place), dim=True)
    yield from _reasons(result, wording.main_reasons(result), width, "  ")
    for note in wording.unread_notes(result):
        yield from _wrapped(note, "  ? ", width)
    yield from _facts(result, width, "  ")
    yield from _children(result, width, "  ")
    yield from _timeline(result.timeline, width)
    if advice := wording.advice(result):
        first, *others = _wrapped(f"What to do: {advice}", "  ", width)
        yield first.replace("What to do:", click.style("What to do:", bold=True), 1)
        yield from others
    yield ""


def _verdict(result: Result) -> str:
    label, colon, category = wording.headline(result).partition(":")
    text = f"{label.upper() if result.flagged else label}{colon}{category}"
    return click.style(text, fg=_COLOURS[outcome(result)], bold=True)


def _name(result: Result) -> str:
    return defanged(shortened(result.name, _LONGEST_NAME))


def _reasons(result: Result, reasons: list[Reason], width: int, indent: str) -> Iterator[str]:
    said = ""
    for reason in reasons:
        speaks_against = reason.weight > 0
        lead = ""
        if speaks_against != result.flagged:
            lead = "Against it: " if speaks_against else "In its favour: "
        yield from _wrapped(lead + _own_words(reason, result), f"{indent}• ", width)
        if evidence := shortened(wording.new_evidence(reason, said), _LONGEST_NAME):
            lines = _wrapped(evidence, f"{indent}    ", width)
            yield from (click.style(line, dim=True) for line in lines)
        said += reason.text + evidence


def _own_words(reason: Reason, result: Result) -> str:
    """A sentence may end by quoting a child's, which is printed under that child."""
    text = reason.text
    for child in wording.flagged_children(result)[:_MOST_CHILDREN]:
        for quoted in wording.main_reasons(child)[:1]:
            text = text.removesuffix(f" {quoted.text}")
    return text


def _facts(result: Result, width: int, indent: str) -> Iterator[str]:
    for label, value in wording.facts(result):
        first, *others = _wrapped(f"{label}: {value}", indent, width - 2)
        yield first
        yield from (f"  {line}" for line in others)


def _children(result: Result, width: int, indent: str) -> Iterator[str]:
    flagged = wording.flagged_children(result)
    for child in flagged[:_MOST_CHILDREN]:
        yield f"{indent}↳ {_verdict(child)}  {wording.noun(child.kind)} {_name(child)}"
        # A link is mostly explained by its strongest reason, and there may be several.
        reasons = wording.main_reasons(child)[: 1 if child.kind == "url" else None]
        yield from _reasons(child, reasons, width, indent + "  ")
        yield from _facts(child, width, indent + "  ")
        yield from _children(child, width, indent + "  ")
    if len(flagged) > _MOST_CHILDREN:
        yield f"{indent}↳ and {len(flagged) - _MOST_CHILDREN:,} more (--format html shows them)"


def _timeline(events: tuple[Event, ...], width: int) -> Iterator[str]:
    if events:
        yield click.style("  Timeline", bold=True)
    for event in events[:_MOST_EVENTS]:
        when = wording.period(event)
        yield from _wrapped("  ".join(filter(None, (when, event.host, event.text))), "    ", width)
    if len(events) > _MOST_EVENTS:
        yield f"    and {len(events) - _MOST_EVENTS:,} more (--format html shows them)"


def _wrapped(text: str, prefix: str, width: int) -> list[str]:
    return textwrap.wrap(
        defanged(shortened(text, _LONGEST_TEXT)),
        width,
        initial_indent=prefix,
        subsequent_indent=" " * len(prefix),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _summary(tally: Tally) -> str:
    lines = [click.style(f"Scanned {wording.counted(tally.total, 'item')}", bold=True)]
    digits = len(f"{max(tally.outcomes.values()):,}")
    for name in OUTCOMES:
        if count := tally.outcomes[name]:
            label = click.style(wording.LABELS[name], fg=_COLOURS[name])
            lines.append(f"  {count:>{digits},} {label}")
    if tally.categories:
        lines.append(f"  Flagged as {wording.categories(tally)}.")
    return "\n".join(lines) + "\n"
