"""An audit as one HTML page, with the changes marked."""

from collections.abc import Iterator, Sequence
from typing import Any

from tellwhy.language.lookalikes import is_invisible
from tellwhy.report import audit_wording as wording
from tellwhy.report.page import render

_MOST_SHOWN = 200
_CONTEXT = 160


def audit_page(summary: wording.Summary, attempts: Sequence[Any]) -> bytes:
    """The figures, and the successful attacks that changed least."""
    fooled = [attempt for attempt in attempts if attempt.outcome == "fooled"]
    fooled.sort(key=lambda attempt: (len(attempt.changes), attempt.queries))
    return render(
        "audit.html",
        headline=wording.headline(summary),
        facts=list(wording.facts(summary)),
        by_label=wording.by_label(summary),
        warnings=wording.warnings(summary),
        fooled=len(fooled),
        attacks=[(attempt, list(_pieces(attempt))) for attempt in fooled[:_MOST_SHOWN]],
    )


def _pieces(attempt: Any) -> Iterator[tuple[str, Any, str]]:
    """Each stretch that was left alone, the change after it, and how that is to be shown."""
    position = 0
    for change in attempt.changes:
        shown = "".join(f"<U+{ord(c):04X}>" if is_invisible(c) else c for c in change.replacement)
        yield _abridged(attempt.original[position : change.start]), change, shown
        position = change.end
    yield _abridged(attempt.original[position:]), None, ""


def _abridged(text: str) -> str:
    return text if len(text) <= 3 * _CONTEXT else f"{text[:_CONTEXT]} […] {text[-_CONTEXT:]}"
