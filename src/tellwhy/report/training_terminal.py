"""A training run, predictions and explanations for a person at a terminal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tellwhy.explain.account import Account
from tellwhy.report import training_wording as wording
from tellwhy.report.layout import aligned, wrapped
from tellwhy.report.safe import defanged, printable

if TYPE_CHECKING:
    from tellwhy.learn.run import Run

_MOST_CLASSES = 30
_MOST_FEATURES = 15
_MOST_RULES = 25
_BAR = 24
_MEANINGS = {
    "shap": "Mean size of each feature's SHAP value, in {scale}, over {rows:,} rows:",
    "lime": "Mean size of each feature's LIME weight, in {scale}, over {rows:,} rows:",
    "permutation": "Fall in {scale} when each column is shuffled, over {rows:,} rows:",
}


def run_lines(run: "Run") -> Iterator[str]:
    """How the model was made, its figures, and then any warnings."""
    for heading, text in wording.facts(run, _MOST_FEATURES):
        yield wrapped(text, f"{heading:<10}")
    if standings := run.notes.leaderboard:
        yield "\nLeaderboard, on folds of the training rows"
        rows = [(one.model, f"{one.f1:.4f}", f"{one.accuracy:.4f}") for one in standings]
        yield from aligned([("model", "F1", "accuracy"), *rows])
    yield "\nOn the test rows"
    yield from aligned([("", "value", "95% interval"), *wording.figures(run)])
    by_class = run.assessment.as_dict()["by_class"]
    if 2 < len(by_class) <= _MOST_CLASSES:
        classes = [
            (name, f"{one['rows']:,}", f"{one['precision']:.3f}", f"{one['recall']:.3f}")
            for name, one in by_class.items()
        ]
        yield ""
        yield from aligned([("class", "rows", "precision", "recall"), *classes])
    yield ""
    yield from map(wrapped, wording.remarks(run))
    for warning in run.notes.warnings:
        yield wrapped(warning, "Warning: ")


def account_lines(account: Account) -> Iterator[str]:
    """An explanation of one row or of the whole model."""
    if account.row is not None:
        verdict = f", scan says {account.verdict}" if account.verdict else ""
        yield printable(f"Row {account.row}: {account.label}, score {account.score:.4f}{verdict}")
    yield from _rules(account) if account.method == "rules" else _shares(account)


def _shares(account: Account) -> Iterator[str]:
    scale = wording.SCALES.get(str(account.scale), account.scale)
    if account.row is None:
        yield _MEANINGS[account.method].format(scale=scale, rows=account.rows)
    else:
        yield printable(
            f"{account.method.upper()}, in {scale} of {account.toward}: from a base of"
            f" {account.base:.3f} to {account.output:.3f}"
        )
    shown, rest = account.features[:_MOST_FEATURES], account.features[_MOST_FEATURES:]
    largest = max((abs(share.weight) for share in shown), default=0) or 1.0
    for share in shown:
        bar = ("+" if share.weight > 0 else "-") * round(_BAR * abs(share.weight) / largest)
        name = share.name if share.value is None else f"{share.name} = {share.value}"
        yield f"  {share.weight:+8.4f}  {bar:<{_BAR}}  {defanged(name)}"
        if account.verdict and share.text:  # A signal's id says less than a column's name does.
            yield f"  {'':8}  {'':<{_BAR}}    {defanged(share.text)}"
    if rest:
        yield f"  {sum(share.weight for share in rest):+8.4f}  {'':<{_BAR}}  {len(rest)} more"
    if account.fit is not None:
        yield f"LIME's line explains {account.fit:.0%} of how the model varies nearby."


def _rules(account: Account) -> Iterator[str]:
    for rule in account.rules[:_MOST_RULES]:
        tests = f"IF {' AND '.join(rule.conditions)} THEN" if rule.conditions else "OTHERWISE"
        yield wrapped(f"{tests} {rule.label}", "  ")
        yield f"      coverage {rule.coverage:.1%}, precision {wording.precision(rule)}"
    if len(account.rules) > _MOST_RULES:
        yield f"  {len(account.rules) - _MOST_RULES} more; --format json lists them all."
    yield wrapped(wording.about_rules(account))
