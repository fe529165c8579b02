"""Starting a worker: a fresh Python that talks to its caller over pipes of its own."""

import os
import pkgutil
import subprocess
import sys
from typing import Any

# The caller's search path may hold more than a fresh Python's. Ctrl-C is the caller's to answer.
_START = (
    "import sys; sys.path[:] = sys.argv[2:];"
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN);"
    f"from {__name__} import work; work(sys.argv[1])"
)


def start_worker(serve: str, **options: Any) -> subprocess.Popen[bytes]:
    """A process that calls `module:function` with a stream of requests and one for replies."""
    command = [sys.executable, "-c", _START, serve, *map(str, sys.path)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)


def work(serve: str) -> None:
    """The worker's side. What a library prints or reads must not mix with the messages."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    pkgutil.resolve_name(serve)(requests, replies)
