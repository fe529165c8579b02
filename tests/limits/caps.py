"""Scans a file in a fresh process, under a cap on CPU time and on memory."""

import json

from benchmarks.timing import TELLWHY, run

CAP_SECONDS = 30
CAP_MEGABYTES = 1000


def scan_capped(path, *options, seconds=CAP_SECONDS, megabytes=CAP_MEGABYTES):
    """The results. The file is deleted afterwards, as it may be large."""
    output = path.with_name("results.jsonl")
    capped = ["sh", "-c", f'ulimit -t {seconds}; exec "$@"', "sh", *TELLWHY]
    cost = run([*capped, "scan", *options, "--format", "jsonl", path], stdout=output)
    path.unlink()
    assert cost.peak_megabytes < megabytes
    return [json.loads(line) for line in output.read_bytes().splitlines()]
