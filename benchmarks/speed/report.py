"""The saved results as Markdown tables, and their place in the manual."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from benchmarks.speed.checks import MOST_MEMORY, MOST_TIME
from benchmarks.speed.ways import LARGE, SIZES, USUAL

_GENERATED = re.compile(r"(?<=<!-- generated -->\n).*(?=<!-- end generated -->)", re.DOTALL)


def with_tables(page: str, jobs: dict) -> str:
    return _GENERATED.sub(lambda _: tables(jobs), page)


def tables(jobs: dict) -> str:
    ways = [way for job in jobs.values() for way in job["ways"].values()]
    versions = sorted({way["version"] for way in ways if way.get("version")})
    machines = sorted({job["machine"] for job in jobs.values()})
    targets = _table(["Job", "tellwhy", "Beside", "Input", "Target", "Measured"], _targets(jobs))
    misses = _table(["Job", "What", "Ways"], _misses(jobs))
    figures = _table(
        ["Job", "Way", "One, from cold", "Usual", "Ten times", "A CPU second", "At ten times"],
        _figures(jobs),
    )
    inputs = _table(["Job", "One", "Usual", "Input"], _inputs(jobs))
    return (
        f"Measured on {'; '.join(machines)}.\nOther software: {', '.join(versions) or 'none'}.\n"
        f"\n## Targets\n\n{targets}\n## Other misses\n\n{misses}"
        "\n## Every figure\n\nEach cell is CPU seconds / wall seconds / peak MB."
        f" The rate is that of the largest size.\n\n{figures}\n## Inputs\n\n{inputs}"
    )


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cell.replace('|', '/') for cell in row)} |\n" for row in rows]
    head = f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|\n"
    return head + "".join(lines) if lines else "None.\n"


def _targets(jobs: dict) -> Iterator[list[str]]:
    for name, job in jobs.items():
        for target in job["targets"]:
            count = job["counts"][target["size"]]
            batch = "one" if count == 1 else f"{count:,} {job['unit']}"
            clock = " in wall time" if target["clock"] == "wall_seconds" else ""
            ratio = target["ratio"]
            measured = "not measured" if ratio is None else f"{ratio:.2f}x"
            missed = "" if ratio is None or target["met"] else " **missed**"
            wanted = f"{target['times']}x{clock}"
            yield [name, target["ours"], target["theirs"], batch, wanted, measured + missed]


def _misses(jobs: dict) -> Iterator[list[str]]:
    for name, job in jobs.items():
        found = defaultdict(list)
        for way, record in job["ways"].items():
            if "failed" in record:
                found[f"**Failed:** {record['failed']}"].append(way)
            if "missing" in record:
                found[f"Not measured, as {record['missing']}"].append(way)
        for way, growth in job["growth"].items():
            for what, most in (("time", MOST_TIME), ("memory", MOST_MEMORY)):
                if not growth[f"{what}_met"]:
                    miss = f"Ten times the input took over {most} times the {what}"
                    found[miss].append(f"{way} ({growth[what]:.2f})")
        yield from ([name, what, "; ".join(ways)] for what, ways in found.items())


def _figures(jobs: dict) -> Iterator[list[str]]:
    for name, job in jobs.items():
        for way, record in job["ways"].items():
            if runs := record["runs"]:
                size = max(runs, key=SIZES.index)
                rate = job["counts"][size] / runs[size]["cpu_seconds"]
                work = runs.get(LARGE, {}).get("work", {})
                notes = ", ".join(
                    f"{key} {value:,}" for key, value in work.items() if key != "done"
                )
                cells = [_cell(runs[each]) if each in runs else "" for each in SIZES]
                yield [name, way, *cells, f"{rate:,.0f}" if rate > 20 else f"{rate:.1f}", notes]


def _cell(run: dict) -> str:
    return f"{run['cpu_seconds']:.2f} / {run['wall_seconds']:.2f} / {run['peak_megabytes']:,.0f}"


def _inputs(jobs: dict) -> Iterator[list[str]]:
    for name, job in jobs.items():
        counts = job["counts"]
        yield [name, str(counts[SIZES[0]]), f"{counts[USUAL]:,} {job['unit']}", job["input"]]
