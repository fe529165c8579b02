"""An audit, and the figures before and after hardening, for a person at a terminal."""

from collections.abc import Iterator

from tellwhy.report import audit_wording as wording
from tellwhy.report.layout import aligned, wrapped


def audit_lines(summary: wording.Summary) -> Iterator[str]:
    """The main figures, the rest, and then any warnings."""
    yield from aligned(wording.headline(summary))
    yield ""
    yield from (wrapped(text, f"{heading:<10}") for heading, text in wording.facts(summary))
    if len(summary["by_label"]) > 1:
        yield ""
        yield from aligned(wording.by_label(summary))
    yield from (wrapped(warning, "Warning: ") for warning in wording.warnings(summary))


def hardening_lines(summary: wording.Summary) -> Iterator[str]:
    """The two audits side by side."""
    before, after = wording.headline(summary["before"]), wording.headline(summary["after"])
    yield wrapped(
        f"Trained on {summary['training_rows']:,} rows and {summary['attacked_copies']:,} attacked"
        f" copies of them. Each model was then attacked afresh on {summary['test_rows']:,} other"
        " rows:"
    )
    yield ""
    rows = [(name, old, new) for (name, old), (_, new) in zip(before, after, strict=True)]
    yield from aligned([("", "before", "after"), *rows])
    yield ""
    yield from (wrapped(warning, "Warning: ") for warning in summary["warnings"])
