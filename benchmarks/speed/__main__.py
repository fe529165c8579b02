"""Time every job through every interface, beside its peer, and hold it to its targets.

The status is 1 if a run failed. A missed target is reported, and is no failure.
"""

import json
import os
import platform
import re
import sys
from pathlib import Path

import click

from benchmarks.arguments import FOLDER
from benchmarks.speed import report
from benchmarks.speed.checks import check
from benchmarks.speed.inputs import Sources
from benchmarks.speed.jobs import JOBS
from benchmarks.speed.running import run_job

PAGE, PUBLISHED = Path("docs/speed.md"), Path("docs/speed.json")

_NAMES = [job.name for job in JOBS]
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_ONE_THREAD = dict.fromkeys((*_THREAD_COUNTS, "NUMBA_NUM_THREADS", "POLARS_MAX_THREADS"), "1")


@click.command(help=__doc__)
@click.option("--data", type=FOLDER, help="The folder of public data. Without it, generate inputs.")
@click.option("--files", type=FOLDER, multiple=True, help="Real programs and attachments.")
@click.option("--only", metavar="JOB,JOB", help=f"Of {', '.join(_NAMES)}.")
@click.option("--peer", multiple=True, metavar="LIBRARY=PYTHON", help="Where a peer is installed.")
@click.option("--scale", default=1.0, show_default=True, help="Multiply the usual sizes by this.")
@click.option("--out", type=Path, default="build/speed.json", show_default=True)
@click.option("--publish", is_flag=True, help=f"Put these jobs' figures into {PAGE}.")
def main(
    data: Path | None,
    files: tuple[Path, ...],
    only: str | None,
    peer: tuple[str, ...],
    scale: float,
    out: Path,
    publish: bool,
) -> None:
    chosen = only.split(",") if only else _NAMES
    if unknown := set(chosen) - set(_NAMES):
        raise click.UsageError(f"No job {min(unknown)}. The jobs are {', '.join(_NAMES)}.")
    if not data:
        click.echo("No data folder was given, so inputs are generated.", err=True)
    os.environ.update(_ONE_THREAD, HF_HUB_OFFLINE="1")
    sources, pythons = Sources(data, files), dict(one.partition("=")[::2] for one in peer)
    results = {}
    for job in (job for job in JOBS if job.name in chosen):
        record = run_job(job, sources, pythons, scale)
        results[job.name] = record | check(job, record) | {"machine": _machine()}
        _save(results, out)
    click.echo(report.tables(results))
    if publish:
        _publish(results)
    sys.exit(any("failed" in way for job in results.values() for way in job["ways"].values()))


def _machine() -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    return f"{os.cpu_count()} cores of {processor}, with Python {platform.python_version()}"


def _save(results: dict, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(results, indent=1) + "\n")


def _publish(results: dict) -> None:
    """Jobs that were not run keep their earlier figures."""
    known = (json.loads(PUBLISHED.read_text()) if PUBLISHED.exists() else {}) | results
    ordered = {name: known[name] for name in _NAMES if name in known}
    _save(ordered, PUBLISHED)
    PAGE.write_text(report.with_tables(PAGE.read_text("utf-8"), ordered), "utf-8")


if __name__ == "__main__":
    main()
