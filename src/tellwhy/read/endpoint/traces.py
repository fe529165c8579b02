"""Traces of system calls: the calls that a program made, in order."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.read.endpoint.layouts import STRACE_ENDING, STRACE_LINE, Layout, layout_of
from tellwhy.read.log_text import CUT_OFF, lines_of, records_of
from tellwhy.read.source import Source

MOST_CALLS = 10_000_000

_BYTES_OF_A_CALL = 8


def read(source: Source) -> Iterator[Artifact]:
    """A `trace` artifact for each trace. Its content is the list of its calls' names or numbers."""
    layout = layout_of(source.head)
    if layout is Layout.STRACE:
        yield _of_strace(source)
        return
    traces = _of_json(source) if layout is Layout.CALLS_AS_JSON else _of_numbers(source)
    first = list(islice(traces, 2))
    for number, trace in enumerate(chain(first, traces), 1):
        place = f"#{number}" if len(first) > 1 else ""
        trace.name, trace.source = trace.name or source.name + place, source.location + place
        yield trace


def _of_numbers(source: Source) -> Iterator[Artifact]:
    for line, _ in lines_of(source):
        calls = line.split()
        if line.startswith("#"):
            continue
        if all(map(str.isdecimal, calls)):
            yield _trace("", calls)
        else:
            yield Artifact("log", "", error="the line is not a list of system-call numbers")


def _of_json(source: Source) -> Iterator[Artifact]:
    lost: Counter[str] = Counter()
    try:
        for record in records_of(source, lost):
            name = str(record.get("trace") or record.get("name") or "")
            if isinstance(calls := record.get("syscalls"), list):
                yield _trace(name, map(str, calls))
            else:
                yield Artifact("log", name, error="the record has no list named syscalls")
    except Unreadable as cause:
        yield Artifact("log", "", error=str(cause))
    for what, count in lost.items():
        yield Artifact("log", "", error=f"{count:,} {what}")


def _of_strace(source: Source) -> Artifact:
    """Each process's calls in turn, since their interleaving is an accident of scheduling."""
    processes: dict[str, list[str]] = defaultdict(list)
    unread, count = [], 0
    for line, is_whole in lines_of(source):
        if not (found := STRACE_LINE.match(line)):
            continue
        if not is_whole and not STRACE_ENDING.search(line):
            unread.append(CUT_OFF)
        elif (count := count + 1) > MOST_CALLS:
            unread.append(f"only its first {MOST_CALLS:,} calls were read")
            break
        processes[found["thread"] or found["process"]].append(sys.intern(found["call"]))
    trace = _trace(source.name, chain.from_iterable(processes.values()))
    trace.unread = [*unread, *source.damage]
    source.damage.clear()
    return trace


def _trace(name: str, calls: Iterable[str]) -> Artifact:
    content = list(map(sys.intern, calls))
    return Artifact("trace", name, content, size=_BYTES_OF_A_CALL * len(content))
