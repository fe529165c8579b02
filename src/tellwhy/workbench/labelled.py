"""Labelled data of any form, read into columns that can be learned from."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError
from tellwhy.core.progress import Progress
from tellwhy.detect import detector_for
from tellwhy.detect.network.flow_features import ASSUMED_ZERO, COMPUTED, features_of_table
from tellwhy.learn.columns import checksum, find_column, require_column
from tellwhy.learn.dataset import Dataset
from tellwhy.learn.fitting import no_features
from tellwhy.learn.labels import written_labels
from tellwhy.learn.recipe import KINDS, TABLE
from tellwhy.learn.screening import FREE_TEXT, LINKS, holds_links, screen
from tellwhy.read.inputs import read_input
from tellwhy.read.lines import LINE_KINDS
from tellwhy.read.network import layouts
from tellwhy.read.programs.table import read_rows
from tellwhy.read.tables import nsl_kdd
from tellwhy.read.tables.times import in_order_of_time
from tellwhy.workbench import items
from tellwhy.workbench.signals import Measured, hashers_of, measure

_MOST_COLUMNS_BESIDE_A_TEXT = 3
_MEASURED_AS_FLOWS = "measured as scan measures flows; --kind table learns them as they are"
_FEWEST_DOMAINS = 10
_ITEMS_TO_TELL_THE_KIND = 50


@dataclass(frozen=True)
class Layout:
    """What the columns are for. Once data is read, it says how that was done."""

    label: str | None
    kind: str | None
    """Whose extractors the rows go through; `table` for none."""
    text: str | None
    group: str | None
    time: str | None
    drop: Sequence[str]
    keep: Sequence[str]
    signal: str | None = None
    """One to measure even if it is not among the learned."""


@dataclass(frozen=True)
class Labelled:
    """The data, and what was decided while reading it."""

    dataset: Dataset
    layout: Layout
    left_out: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    checksum: int | None = None
    """Of the column of texts, links or mail, where a table has one."""

    def kind_of(self, columns: Sequence[str]) -> str:
        """What `scan` could use the model for: also a table's own columns, if it measures them."""
        if self.layout.kind != TABLE:
            return str(self.layout.kind)
        if set(columns) <= {*COMPUTED, *ASSUMED_ZERO}:
            return "traffic"
        return "program" if set(columns) <= detector_for("program").signals.keys() else TABLE


def read_labelled(
    data: items.Data, layout: Layout, progress: Progress, *, as_test: bool = False
) -> Labelled:
    """Read a table, folders of classes or EMBER. Test data takes the layout of the training."""
    if layout.kind not in (None, *KINDS):
        raise TellwhyError(f"kind must be one of {', '.join(KINDS)}.")
    progress("Reading", 0, 0)
    path = items.path_of(data)
    if path and path.is_dir():
        kind, pairs = _class_folders(path, layout.kind)
        return _from_pairs(pairs, replace(layout, kind=kind), progress)
    if items.holds_ember(data):
        names = {True: "malware", False: "benign"}
        known = ((one, names[bad]) for one, bad in items.ember_records(data) if bad is not None)
        return _from_pairs(known, replace(layout, kind="program"), progress)

    where = items.name_of(data)
    table = items.table_of(data)
    dataset, left_out = _by_roles(table, layout, where)
    # Unlabelled flows are left out only after they have counted in their neighbours' windows.
    if layout.kind == "traffic" or (not layout.kind and _holds_only_flows(table, dataset, layout)):
        features = features_of_table(table, dataset.groups)
        if features is not None:
            left_out |= dict.fromkeys(dataset.table.columns, _MEASURED_AS_FLOWS)
            dataset, layout = replace(dataset, table=features), replace(layout, kind="traffic")
        elif layout.kind:
            raise TellwhyError(f"{where} has no columns for the times and addresses of flows.")
    warnings = []
    if unlabelled := dataset.labels.null_count():
        warnings.append(f"{unlabelled:,} rows of {where} have no label, and are left out.")
        dataset = dataset[np.flatnonzero(dataset.labels.is_not_null())]
    if dataset.times is not None:
        dataset = replace(dataset, times=in_order_of_time(dataset.times))
    if layout.kind == "traffic" or (as_test and layout.kind == TABLE):
        return Labelled(dataset, layout, left_out, warnings)

    layout = _with_kind(layout, dataset.table, where)
    if layout.kind == TABLE:
        keep = [require_column(dataset.table, name, where).name for name in layout.keep]
        screened = screen(dataset.table, keep)
        if not screened.table.width:
            raise no_features(screened.left_out)
        dataset = replace(dataset, table=screened.table)
        read = Labelled(dataset, replace(layout, keep=keep), screened.left_out, screened.warnings)
    else:
        read = _from_cells(dataset, layout, where, progress)
        if layout.text:
            read = replace(read, checksum=checksum(require_column(table, layout.text, where)))
    return replace(read, left_out=left_out | read.left_out, warnings=warnings + read.warnings)


def _by_roles(table: pl.DataFrame, layout: Layout, where: str) -> tuple[Dataset, dict[str, str]]:
    """The rows, with the columns that have a role taken out of the table, and why each was."""
    labels = written_labels(_label_column(table, layout.label, where))
    groups = require_column(table, layout.group, where) if layout.group else None
    times = require_column(table, layout.time, where) if layout.time else None
    left_out = {require_column(table, name, where).name: "dropped" for name in layout.drop}
    left_out |= {one.name: "decides the split" for one in (groups, times) if one is not None}
    features = table.drop({labels.name, *left_out})
    return Dataset(features, labels, groups, times, numbers=np.arange(len(table))), left_out


def _label_column(table: pl.DataFrame, name: str | None, where: str) -> pl.Series:
    is_kdd = table.columns[:-1] == nsl_kdd.FEATURES
    if is_kdd and (name is None or name.lower() in nsl_kdd.LABEL_NAMES):
        return table[:, -1]
    if name is None and not find_column(table, "label"):
        listed = ", ".join(table.columns)
        raise TellwhyError(f"Name the label column with --label. The columns are: {listed}.")
    return require_column(table, name or "label", where)


def _holds_only_flows(table: pl.DataFrame, dataset: Dataset, layout: Layout) -> bool:
    """Whether it is a sensor's table. One with numbers of the user's own is learned as it is."""
    sensor = layouts.nearest_layout(table.columns)
    if sensor is None or layout.text or layout.keep:
        return False
    names = dataset.table.columns
    others = dataset.table.drop(names[at] for at in set(sensor.positions(names).values()))
    own_numbers = screen(others).table.select(pl.selectors.numeric()).width
    return sensor is not layouts.FLOW_TABLE or not own_numbers


def _with_kind(layout: Layout, table: pl.DataFrame, where: str) -> Layout:
    """Settle the kind: a table that is mostly one column of links, texts or mail is of those."""
    if layout.kind in ("mail", *LINE_KINDS):
        return replace(layout, text=layout.text or items.item_column(table, layout.kind))
    if layout.kind:
        return layout
    if layout.text:
        column = require_column(table, layout.text, where)
        links = column.dtype == pl.String and holds_links(column)
        return replace(
            layout, kind="mail" if column.dtype == pl.Binary else "url" if links else "text"
        )
    screened = screen(table.gather_every(len(table) // 5000 + 1), layout.keep)
    written = [name for name, why in screened.left_out.items() if why in (FREE_TEXT, LINKS)]
    written += [one.name for one in table.select(pl.selectors.binary()) if _holds_mail(one)]
    if written and screened.table.width <= _MOST_COLUMNS_BESIDE_A_TEXT:
        longest = max(written, key=lambda name: table[name].cast(pl.Binary).bin.size().sum())
        return _with_kind(replace(layout, text=longest), table, where)
    return replace(layout, kind=TABLE)


def _holds_mail(column: pl.Series) -> bool:
    return any(item.kind == "mail" for item in items.column_artifacts(column.head(5), "mail", ""))


def _from_cells(dataset: Dataset, layout: Layout, where: str, progress: Progress) -> Labelled:
    kind, left_out = str(layout.kind), {}
    if kind == "program":
        artifacts = read_rows(dataset.table, where)
    else:
        column = require_column(dataset.table, str(layout.text), where)
        artifacts = items.column_artifacts(column, kind, where)
        others = dataset.table.drop(column.name).columns
        left_out = dict.fromkeys(others, f"only the column {column.name} is read")
    measured = measure(artifacts, kind, len(dataset), progress, layout.signal)
    return replace(_of_signals(dataset[measured.positions], measured, layout), left_out=left_out)


def _from_pairs(
    pairs: Iterable[tuple[Artifact, str]], layout: Layout, progress: Progress
) -> Labelled:
    if layout.group or layout.time:
        raise TellwhyError("--group and --time name a column, so they need a table.")
    labels = []

    def artifacts() -> Iterator[Artifact]:
        for artifact, label in pairs:
            labels.append(label)
            yield artifact

    measured = measure(artifacts(), str(layout.kind), 0, progress, layout.signal)
    dataset = Dataset(measured.table, pl.Series("label", labels)[measured.positions])
    return _of_signals(dataset, measured, layout)


def _of_signals(dataset: Dataset, measured: Measured, layout: Layout) -> Labelled:
    dataset = replace(dataset, table=measured.table, hashers=hashers_of(str(layout.kind)))
    if measured.domains is not None and dataset.groups is None and dataset.times is None:
        # Links of one domain are all but copies, so they stay together if there are enough.
        pairs = set(zip(dataset.labels, measured.domains, strict=True))
        if min(Counter(label for label, _ in pairs).values()) >= _FEWEST_DOMAINS:
            dataset = replace(dataset, groups=measured.domains)
    return Labelled(dataset, layout, warnings=measured.warnings)


def _class_folders(folder: Path, kind: str | None) -> tuple[str, Iterator[tuple[Artifact, str]]]:
    classes = [one for one in sorted(folder.iterdir()) if one.is_dir() and one.name[0] != "."]
    if not classes:
        raise TellwhyError(f"{folder} should hold one folder for each class, but it holds none.")
    lines = kind if kind in LINE_KINDS else None
    if kind is None:
        first = (islice(read_input(one), _ITEMS_TO_TELL_THE_KIND) for one in classes)
        kinds = Counter(artifact.kind for found in first for artifact in found)
        kind = next((one for one, _ in kinds.most_common() if one in items.ARTIFACT_KINDS), None)
    if kind not in items.ARTIFACT_KINDS:
        raise TellwhyError(
            f"The folders in {folder} hold no mail or programs. If their files list links or"
            " texts, one a line, add --kind url or --kind text."
        )
    return str(kind), ((item, one.name) for one in classes for item in read_input(one, lines))
