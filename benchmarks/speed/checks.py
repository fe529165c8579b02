"""Holds a job's figures to its targets, and to the rules on growth."""

from collections.abc import Iterator

from benchmarks.speed.jobs import Job
from benchmarks.speed.ways import LARGE, USUAL

MOST_TIME = 11
MOST_MEMORY = 1.1
"""For ten times the input. The tenth is for what an allocator keeps."""


def check(job: Job, record: dict) -> dict:
    # A few huge files can give ten times the items much more than ten times the bytes.
    excess = max(1, record["bytes"][LARGE] / record["bytes"][USUAL] / 10)
    ways = record["ways"]
    return {"targets": list(_targets(job, ways)), "growth": dict(_growth(job, ways, excess))}


def _targets(job: Job, ways: dict) -> Iterator[dict]:
    for target in job.targets:
        ours, theirs = (ways[name]["runs"].get(target.size) for name in target[:2])
        ratio = theirs[target.clock] / ours[target.clock] if ours and theirs else None
        yield target._asdict() | {"ratio": ratio, "met": ratio and ratio >= target.times}


def _growth(job: Job, ways: dict, excess: float) -> Iterator[tuple[str, dict]]:
    for way in job.ways:
        usual, large = map(ways[way.name]["runs"].get, (USUAL, LARGE))
        if usual and large and not way.is_peer:
            time = large["cpu_seconds"] / usual["cpu_seconds"] / excess
            memory = large["peak_megabytes"] / usual["peak_megabytes"]
            flat = memory <= MOST_MEMORY or not job.flat_memory
            growth = {"time": time, "memory": memory}
            yield way.name, growth | {"time_met": time <= MOST_TIME, "memory_met": flat}
