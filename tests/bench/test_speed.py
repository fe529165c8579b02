"""The speed benchmark times real work, and nothing else."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.speed import report, work
from benchmarks.speed.checks import check
from benchmarks.speed.inputs import Sources, deal
from benchmarks.speed.jobs import JOBS
from benchmarks.speed.needs import library
from benchmarks.speed.running import run_job
from benchmarks.speed.ways import LARGE, ONE, USUAL, Command
from benchmarks.timing import run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

ROOT = Path(__file__).parents[2]
LINKS = next(job for job in JOBS if job.name == "links")


def report_of(*ways):
    job = replace(LINKS, usual=2, ways=ways, targets=[])
    record = run_job(job, Sources(), {})
    record |= check(job, record) | {"machine": "a machine"}
    return record["ways"], report.tables({"links": record})


def test_a_job_runs_through_every_interface_on_generated_input(tmp_path):
    out = tmp_path / "speed.json"
    command = [sys.executable, "-m", "benchmarks.speed", "--only=calendar", "--scale=0.05"]
    printed = subprocess.check_output([*command, "--out", out], cwd=ROOT, text=True)
    ways = json.loads(out.read_text())["calendar"]["ways"]
    assert list(ways) == ["command line", "Python", "HTTP", "milter"]
    for way in ways.values():
        done = {size: timed["work"]["done"] for size, timed in way["runs"].items()}
        assert done == {ONE: 1, USUAL: 2, LARGE: 20}
    assert "| calendar | 1 | 2 attachments | generated |" in printed


@pytest.mark.parametrize(
    ("command", "cause"),
    [("head -n 1 {input}", "it dealt with 1 of 20 links"), ("timeout x true", "--help")],
)
def test_a_run_that_leaves_work_undone_has_no_time(command, cause):
    ways, tables = report_of(Command("quick", command, work.lines, sizes=[LARGE]))
    assert ways["quick"]["runs"] == {}
    assert "**Failed:**" in tables and cause in tables


def test_a_peer_that_is_not_installed_is_named():
    _, tables = report_of(Command("peer", "true", work.lines).as_peer(library("no-such-peer")))
    assert "Not measured, as no-such-peer is missing" in tables


def test_misses_are_found():
    def runs(*figures):
        sizes = zip((USUAL, LARGE), figures, strict=True)
        return {"runs": {s: {"cpu_seconds": t, "peak_megabytes": m} for s, (t, m) in sizes}}

    ways = {way.name: runs((1, 100), (10, 100)) for way in LINKS.ways}
    ways |= {"Python": runs((1, 100), (12, 150)), "scikit-learn": runs((3, 100), (29, 100))}
    found = check(LINKS, {"ways": ways, "bytes": {USUAL: 100, LARGE: 1000}})
    assert [target["met"] for target in found["targets"]] == [True, False]
    met = {name: (one["time_met"], one["memory_met"]) for name, one in found["growth"].items()}
    assert met == {"command line": (True, True), "Python": (False, False), "HTTP": (True, True)}


def test_memory_is_that_of_a_process_and_its_children_together():
    hold = "import time; held = b'x' * 60 * 2**20; time.sleep(2)"
    both = '"$0" -c "$1" & "$0" -c "$1"; wait'
    assert run(["sh", "-c", both, sys.executable, hold]).peak_megabytes > 120


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)
def test_generated_items_all_differ(job):
    (few, more), _ = job.input.draw(Sources(), [2, 4])
    assert len(set(map(repr, few + more))) == 6


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(1, 30), min_size=1, max_size=4))
def test_each_item_is_dealt_once(counts):
    batches = deal(range(sum(counts)), counts)
    assert [len(batch) for batch in batches] == counts
    assert sorted(item for batch in batches for item in batch) == list(range(sum(counts)))


def test_the_page_shows_the_saved_figures():
    page = (ROOT / "docs" / "speed.md").read_text("utf-8")
    assert report.with_tables(page, json.loads((ROOT / "docs" / "speed.json").read_text())) == page
