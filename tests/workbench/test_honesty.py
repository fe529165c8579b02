from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tellwhy
from tellwhy.learn import splits
from tests.workbench.builders import connections


def train(table, **options):
    return tellwhy.train(table, "label", **{"model": "tree"} | options)


def noise(rows, columns=8):
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.normal(size=(rows, columns)))
    return table.with_columns(label=random.integers(0, 2, rows))


def test_random_labels_score_chance_after_selection_and_tuning():
    trained = train(noise(600, 30), select="hho", budget=100, search="random", trials=3)
    low, high = trained.test.intervals["accuracy"]
    assert low < 0.5 < high


def test_copies_do_not_straddle_the_split_unless_asked():
    table = pl.concat([noise(400)] * 6).with_row_index("id")
    assert train(table).test["accuracy"] < 0.62
    plain = train(table, keep_duplicates=True)
    assert plain.test["accuracy"] > 0.95
    assert "copies of training rows" in plain.summary["warnings"][-1]


def test_groups_do_not_straddle_the_split():
    blur = np.random.default_rng(1).normal(scale=0.01, size=1500)
    table = pl.concat([noise(150).with_columns(host=pl.int_range(150) * 7)] * 10)
    table = table.with_columns(pl.col("column_0") + blur)
    assert train(table, drop=["host"]).test["accuracy"] > 0.95
    assert train(table, group="host").test["accuracy"] < 0.7


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%d %B %Y", "%m/%d/%y 9:30 PM", None),
        *("%Y-%m-%dT09:30:00Z", "%Y-%m-%d 09:30:00 UTC", "%a, %d %b %Y 09:30:00 +0200"),
    ],
)
def test_a_time_column_tests_on_the_latest_rows(spelling):
    days = pl.Series([date(2025, 1, 1) + timedelta(day) for day in range(300)])
    late = pl.int_range(300) >= 240
    flipped = pl.col("label").replace({"attack": "normal", "normal": "attack"})
    table = connections().with_columns(
        day=days.dt.strftime(spelling) if spelling else days,
        label=pl.when(late).then(flipped).otherwise("label"),
    )
    assert train(table.sample(fraction=1, shuffle=True, seed=0), time="day").test["accuracy"] < 0.05


def test_dates_that_read_two_ways_are_refused():
    table = connections().with_columns(day=pl.Series(["01/02/2025", "02/01/2025"] * 150))
    with pytest.raises(tellwhy.TellwhyError, match="the day or the month first"):
        train(table, time="day")


def test_the_test_rows_change_nothing_in_the_model():
    odd = connections(seed=2).with_columns(pl.col("size") * 1000, protocol=pl.lit("sctp"))
    one, other = (train(connections(), test=test, scale="minmax") for test in (connections(), odd))
    assert one.predict(odd) == other.predict(odd)


def test_a_column_that_gives_the_label_away_is_named():
    is_attack = pl.col("label") == "attack"
    table = connections().with_columns(score=is_attack * 9 + pl.col("noise0"), benign=~is_attack)
    summary = train(table).summary
    assert list(summary["leaks"]) == ["score", "benign"]
    assert "'score' gives the label away" in summary["warnings"][0]
    assert summary["left_out"] == {"benign": "gives the label away"}
    assert not train(connections()).summary["warnings"]


@settings(max_examples=40)
@given(
    rows=st.lists(st.tuples(st.integers(0, 2), st.integers(0, 12)), min_size=1, max_size=60),
    seed=st.integers(0, 9),
)
def test_every_fold_keeps_groups_whole_and_learns_every_class(rows, seed):
    labels, groups = np.array(rows).T
    groups = groups * 3 + labels
    held = splits.hold_out(labels, groups, 0.2, seed)
    for fitted, scored in [(~held, held), *splits.folds(labels, groups, 3, seed)]:
        assert not set(groups[fitted]) & set(groups[scored])
        assert set(labels[fitted]) == set(labels)
