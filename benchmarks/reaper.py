"""`reaper.py REPORT COMMAND...` runs a command, and writes its CPU time, wall time and peak MB.

A child starts with its parent's peak memory, so this small process stands between the two. It also
adopts orphans, such as the workers of a fork server, whose CPU time would otherwise be lost.
"""

import ctypes
import os
import resource
import sys
import time
from contextlib import suppress
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


def main(report: str, *command: str) -> int:
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawnp(command[0], command, os.environ), 0)
    wall = time.perf_counter() - start
    with suppress(ChildProcessError):
        while True:
            os.wait()
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    Path(report).write_text(f"{used.ru_utime + used.ru_stime} {wall} {used.ru_maxrss / 1024}")
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
