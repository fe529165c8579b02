"""The labelled texts of a table, with their labels matched to a model's outputs."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from tellwhy.core.errors import TellwhyError, Unreadable
from tellwhy.learn.columns import checksum, require_column
from tellwhy.learn.encoders import canonical
from tellwhy.learn.labels import benign_class, is_benign, names_any_threat, written_labels
from tellwhy.learn.splits import generator
from tellwhy.robust.limits import MAX_CHARACTERS
from tellwhy.robust.target import Cell, Example, Query, Target
from tellwhy.workbench import items

SKIPPED = ("empty", "too_long", "unlabelled", "unreadable")
_GOOD = ("benign", "legitimate")
_TRUTH = {"false": "0", "true": "1"}
_MOST_LISTED = 8


@dataclass(frozen=True)
class Rows:
    """The rows that can be attacked, and a count of the others."""

    examples: dict[int, Example]
    """By their number in the table, from 0."""
    labels: dict[int, str]
    """The same rows' labels as they are written."""
    skipped: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    checksum: int = 0
    """Of the whole column of texts."""

    def only(self, numbers: Container[int]) -> "Rows":
        """Those of these numbers."""
        return replace(self, examples={n: one for n, one in self.examples.items() if n in numbers})

    def threats_of(self, classes: list[str]) -> dict[str, int]:
        """For each label, 0 if it is the harmless one of these outputs (or the first), else 1."""
        good = benign_class(classes, "", None)
        harmless = classes.index(good) if good else 0
        return {self.labels[n]: int(one.label != harmless) for n, one in self.examples.items()}


@dataclass(frozen=True)
class Columns:
    """Where the texts and labels are, and how the labels are meant."""

    text: str | None = None
    label: str = "label"
    classes: Sequence[str] | None = None
    """The label of each of the model's outputs, in their order."""


def read_rows(
    data: items.Data, columns: Columns, target: Target, sample: int | None = None, seed: int = 0
) -> Rows:
    """Read a path or a frame. `sample` draws so many rows at random."""
    table, where = items.table_of(data), items.name_of(data)
    cells = require_column(table, columns.text or items.item_column(table, "text"), where)
    if cells.dtype.is_nested():
        raise TellwhyError(f"The column {cells.name!r} holds lists, not texts.")
    cells = cells if cells.dtype == pl.Binary else cells.cast(pl.String)
    labels = written_labels(require_column(table, columns.label, where))
    numbers = sorted(generator(seed, "audit").permutation(len(table))[:sample].tolist())

    skipped, queries = Counter[str](), {}
    for number in numbers:
        found = "unlabelled" if labels[number] is None else _query(cells[number] or "", target)
        if isinstance(found, Query):
            queries[number] = found
        else:
            skipped[found] += 1
    if not queries:
        why = ", ".join(f"{count:,} {cause.replace('_', ' ')}" for cause, count in skipped.items())
        raise TellwhyError(f"{where} has no row with a text and a label ({why or 'it is empty'}).")

    names = labels.drop_nulls().unique(maintain_order=True).to_list()
    output_of = match_labels(names, target, next(iter(queries.values())), columns)
    examples = {row: Example(query, output_of[labels[row]]) for row, query in queries.items()}
    warnings = [
        f"The label {name!r} counts as a threat: for a shipped model only benign and legitimate"
        " do not. Say otherwise with --classes GOOD,BAD."
        for name in names
        if target.flags_any_threat and output_of[name] and (is_benign(name) or name == "0")
    ]
    return Rows(examples, {row: labels[row] for row in queries}, skipped, warnings, checksum(cells))


def _query(cell: Cell, target: Target) -> Query | str:
    """The query of a cell, or else why it is skipped."""
    try:
        text = target.wording(cell) if cell.strip() else ""
    except Unreadable:
        return "unreadable"
    return (
        "too_long" if len(text) > MAX_CHARACTERS else Query(text, cell) if text.strip() else "empty"
    )


def match_labels(
    labels: list[str], target: Target, probe: Query, columns: Columns
) -> dict[str, int]:
    """The model's output for each label. It is asked about `probe`, to learn how many it has."""
    if target.flags_any_threat and not columns.classes:
        return {label: int(canonical(label) not in _GOOD) for label in labels}
    outputs = target.probabilities([probe]).shape[1]
    classes = list(columns.classes or target.classes or ())
    if classes and len(classes) != outputs:
        raise TellwhyError(f"{target.name} has {outputs} outputs, but {len(classes)} are named.")
    ways = [_by_name(labels, classes)]
    if not columns.classes:
        ways += [_by_number(labels, classes, outputs), _by_harm(labels, classes, outputs, columns)]
    if matched := next((way for way in ways if way), None):
        return matched
    has = f"the classes {_listed(classes)}" if classes else f"{outputs} unnamed outputs"
    raise TellwhyError(
        f"The labels {_listed(labels)} do not match {target.name}, which has {has}; give the"
        " label of each output in order with --classes."
    )


def _by_name(labels: list[str], classes: list[str]) -> dict[str, int]:
    known = {_plain(name): output for output, name in enumerate(classes)}
    if not all(_plain(label) in known for label in labels):
        return {}
    return {label: known[_plain(label)] for label in labels}


def _by_number(labels: list[str], classes: list[str], outputs: int) -> dict[str, int]:
    if any(_plain(name).lstrip("-").isdigit() for name in classes):
        return {}
    numbers = [str(output) for output in range(outputs)]
    # Of two classes, 0 is the harmless one wherever the model keeps it.
    is_reversed = outputs == 2 and classes and benign_class(classes, "", None) == classes[1]
    return _by_name(labels, numbers[::-1] if is_reversed else numbers)


def _by_harm(
    labels: list[str], classes: list[str], outputs: int, columns: Columns
) -> dict[str, int]:
    """Two classes under other names, as `ham` and `spam` are for `legitimate` and `phishing`."""
    harmless = benign_class(classes, "", None) if classes else None
    if outputs != 2 or (classes and harmless is None):
        return {}
    good = benign_class(labels, columns.label, None)
    is_good = {label: label == good or is_benign(label) for label in labels}
    threats = [label for label in labels if not is_good[label]]
    is_lone_opposite = not classes and good is not None and len(threats) == 1
    if not (is_lone_opposite or all(map(names_any_threat, threats))):
        return {}
    first = classes.index(harmless) if harmless else 0
    return {label: first if is_good[label] else 1 - first for label in labels}


def _plain(label: str) -> str:
    return _TRUTH.get(canonical(label), canonical(label))


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_MOST_LISTED]) + ", ..." * (len(names) > _MOST_LISTED)
