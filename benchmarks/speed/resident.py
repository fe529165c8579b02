"""The loop of a Python process that is timed while it stays loaded. It needs no library."""

import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path


def answer_each(call: Callable[[Path], dict]) -> None:
    """For each path on standard input, print what the call reports as one line of JSON."""
    for line in sys.stdin:
        with redirect_stdout(sys.stderr):
            work = call(Path(line.rstrip("\n")))
        print(json.dumps(work), flush=True)
