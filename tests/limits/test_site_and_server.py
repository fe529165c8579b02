"""The limits of feeds, learning and the server hold under a cap on CPU time and on memory."""

import gzip
import json
import os
import socket
import subprocess
import sys

import psutil
import pytest

from benchmarks.timing import TELLWHY
from tellwhy.serve.milter.protocol import LARGEST_PACKET
from tellwhy.site.adapting import MOST_OF_A_LABEL
from tellwhy.site.feeds.fetching import MOST_BYTES
from tellwhy.site.home import Home
from tests.limits.caps import CAP_MEGABYTES, CAP_SECONDS
from tests.mail_reading.builders import mailbox
from tests.serve.builders import LETTER
from tests.serve.mail_server import MailServer
from tests.serve.server import LOOPBACK, Server
from tests.site.builders import JUNK, WORK, about

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory"),
]

MEGABYTE = 1 << 20


def cap(pid):
    psutil.Process(pid).rlimit(psutil.RLIMIT_CPU, (CAP_SECONDS,) * 2)
    psutil.Process(pid).rlimit(psutil.RLIMIT_DATA, (CAP_MEGABYTES * MEGABYTE,) * 2)


def capped(*arguments):
    """What a command prints. Each thread of NumPy's would reserve memory that it never uses."""
    with subprocess.Popen(
        [*TELLWHY, *arguments],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        cap(process.pid)
        return process.stdout.read()


def stix(pattern):
    return json.dumps({"id": "indicator--1", "pattern": pattern}).encode()


FEEDS = {
    "too large": (lambda: gzip.compress(bytes(MEGABYTE)) * (MOST_BYTES // 100_000), "500 MB"),
    "no feed": (lambda: gzip.compress(b"a\n" * MEGABYTE) * 50, "most of it is no link"),
    "one line": (lambda: b"a,;." * 5 * MEGABYTE, "nothing usable"),
    "open strings": (lambda: stix("[url:value = '" + "\\'/*" * MEGABYTE), "nothing usable"),
    "brackets": (lambda: stix("([" * 100_000), "nested too deeply"),
}


@pytest.mark.parametrize("name", FEEDS)
def test_a_costly_feed_is_refused_with_its_cause(tmp_path, name):
    build, cause = FEEDS[name]
    (tmp_path / "feed").write_bytes(build())
    assert cause in capped("feeds", "import", tmp_path / "feed")


def test_adapt_fits_a_sample_of_a_large_inbox_and_learns_all_its_senders(tmp_path, home):
    number = MOST_OF_A_LABEL + 100
    (tmp_path / "inbox").write_bytes(mailbox(*about(WORK, number)))
    (tmp_path / "junk").write_bytes(mailbox(*about(JUNK, 20)))
    output = capped("adapt", "--legitimate", tmp_path / "inbox", "--unwanted", tmp_path / "junk")
    assert f"Read {number:,} legitimate" in output and f" of {MOST_OF_A_LABEL:,} (" in output
    senders = Home(home).knowledge().history().senders.values()
    assert sum(sender.legitimate for sender in senders) == number


def test_the_server_outlasts_more_than_its_memory_holds(tmp_path, home, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    home.mkdir(exist_ok=True)
    (home / "settings.toml").write_text("[server]\nmax_megabytes = 1")
    flood = [bytes(MEGABYTE)] * (CAP_MEGABYTES + 100)
    with Server(home, tmp_path / "log") as server:
        cap(server.process.pid)
        assert server.request("POST", "/v1/scan", iter(flood))[0] == 413
        with MailServer(server.milter_port) as mta:
            assert mta.pass_on(LETTER, more_body=flood).values("X-Tellwhy-Verdict") == ["unscanned"]
        with socket.create_connection((LOOPBACK, server.milter_port)) as connection:
            connection.sendall((LARGEST_PACKET + 1).to_bytes(4) + b"B")
            assert connection.recv(1) == b""
        assert json.loads(server.request("POST", "/v1/scan", LETTER)[1])["verdict"] == "benign"
