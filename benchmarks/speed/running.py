"""Runs one job: writes its batches, times each way, and keeps only runs that did the work."""

import sys
import tempfile
import traceback
from collections.abc import Mapping
from pathlib import Path

import click

from benchmarks.speed.inputs import Sources
from benchmarks.speed.jobs import Job
from benchmarks.speed.needs import Missing
from benchmarks.speed.ways import LARGE, ONE, USUAL, WARM_UP, Batch, Place, Way
from benchmarks.speed.work import Work
from benchmarks.timing import Failed

_LEAST_DONE = 0.98
"""Real inputs hold a few items that nothing can read."""
_LEAST_SAMPLE = 100


def run_job(job: Job, sources: Sources, pythons: Mapping[str, str], scale: float = 1) -> dict:
    usual = max(job.fewest, round(job.usual * scale))
    counts = {
        ONE: job.fewest,
        WARM_UP: max(job.fewest, usual // 4),
        USUAL: usual,
        LARGE: 10 * usual,
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        batches, origin = _write_batches(job, sources, counts, folder)
        stored = {size: sum(f.stat().st_size for f in b.files()) for size, b in batches.items()}
        try:
            job.prepare(folder, sources)
            ways = {way.name: _time(job, way, Place(folder, batches), pythons) for way in job.ways}
        except Missing as missing:
            ways = {way.name: {"runs": {}, "missing": str(missing)} for way in job.ways}
    _fail_other_results(ways)
    return {"input": origin, "unit": job.unit, "counts": counts, "bytes": stored, "ways": ways}


def _write_batches(
    job: Job, sources: Sources, counts: Mapping[str, int], folder: Path
) -> tuple[dict[str, Batch], str]:
    drawn, origin = job.input.draw(sources, list(counts.values()))
    paths = [job.input.write(Path(tempfile.mkdtemp(dir=folder)), items) for items in drawn]
    return dict(zip(counts, map(Batch, counts.values(), paths), strict=True)), origin


def _time(job: Job, way: Way, place: Place, pythons: Mapping[str, str]) -> dict:
    record: dict = {"runs": {}}
    try:
        python, record["version"] = way.needs.find(pythons) if way.needs else (sys.executable, "")
        for size, cost, work in way.time(place._replace(python=python)):
            _require_done(job, place.batches[size].count, work)
            figures = {name: round(value, 4) for name, value in cost._asdict().items()}
            record["runs"][size] = figures | {"work": work}
            click.echo(f"{job.name}, {way.name}, {size}: {cost.cpu_seconds:.2f} s", err=True)
    except Missing as missing:
        record["missing"] = str(missing)
    except Exception:  # One broken way must not cost the rest of a long run.
        click.echo(story := traceback.format_exc(), err=True)
        record["failed"] = story.strip().splitlines()[-1].split(": ", 1)[-1]
    return record


def _require_done(job: Job, count: int, work: Work) -> None:
    least = min(count, _LEAST_SAMPLE) if job.samples else count * _LEAST_DONE
    if not least <= work["done"] <= count:
        raise Failed(f"it dealt with {work['done']:,} of {count:,} {job.unit}")


def _fail_other_results(ways: Mapping[str, dict]) -> None:
    """Ways that give a checksum must all give that of the first."""
    first = None
    for record in ways.values():
        if checksum := record["runs"].get(LARGE, {}).get("work", {}).pop("checksum", None):
            first = first or checksum
            if checksum != first:
                record.update(runs={}, failed="its results differ from those of one process")
