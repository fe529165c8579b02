"""Sends mail through Postfix while the server is killed, its disk filled and its database stopped.

Needs root, and Debian's postfix and postgresql.
"""

import queue
import re
import smtplib
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click

from tellwhy import Scanner
from tellwhy.site.home import Home
from tellwhy.site.store.kept import fetch
from tests.review.postgres import Postgres
from tests.serve.builders import FORGED, FRAUD, LETTER, PHISHING
from tests.serve.postfix import Postfix
from tests.serve.server import Server, wait_until
from tests.serve.stored import held_ids

_POLICY = '[policy]\nmalicious = "quarantine"\n[policy.fraud]\nmalicious = "tag"\n'
_KINDS = (LETTER, PHISHING, LETTER, FRAUD)
_SENDERS = 8
_DEFERRALS_IN_A_FAULT = 20
_NUMBER = re.compile(rb"X-Number: (\d+)")
_MARK = re.compile(rb"(?im)^X-Tellwhy-(?:Verdict|Score): (\S+)")

Fault = Callable[[], object]


@dataclass
class Account:
    """What became of the messages. `lost` and `wrongly_marked` must be zero."""

    sent: int
    deferrals: int
    delivered: int
    held: int
    twice: int
    lost: int
    wrongly_marked: int


@click.command(help=__doc__)
@click.option("--messages", default=10_000, show_default=True)
@click.option("--rounds", default=3, show_default=True, help="How often each fault strikes.")
def main(messages: int, rounds: int) -> None:
    click.echo(f"SQLite, killed and its disk filled: {on_sqlite(messages // 2, rounds)}")
    click.echo(f"PostgreSQL, killed and its database stopped: {on_postgres(messages // 2, rounds)}")


def on_sqlite(messages: int, rounds: int) -> Account:
    with tempfile.TemporaryDirectory() as work, _small_disk(Path(work, "home")) as home:
        (home / "settings.toml").write_text(_POLICY)
        return _run(home, Path(work), messages, rounds, partial(_full, home))


def on_postgres(messages: int, rounds: int) -> Account:
    with tempfile.TemporaryDirectory() as work, closing(Postgres()) as postgres:
        home = Path(work, "home")
        home.mkdir()
        (home / "settings.toml").write_text(f'database = "{postgres.new_database()}"\n{_POLICY}')
        return _run(
            home, Path(work), messages, rounds, partial(_between, postgres.stop, postgres.start)
        )


def _run(home: Path, work: Path, messages: int, rounds: int, storage_fault: Callable) -> Account:
    with ExitStack() as parts:
        server = parts.enter_context(Server(home, work / "log"))
        postfix = parts.enter_context(Postfix(server.milter_port))
        senders = parts.enter_context(closing(_Senders(postfix)))
        faults = [partial(_between, server.kill, server.start), storage_fault] * rounds
        for start, fault in enumerate(faults):
            senders.send_through(fault, range(start, messages, len(faults)))
        delivered = postfix.delivered()
    with closing(Home(home).store()) as store:
        held = [fetch(store, id).original for id in held_ids(store)]
    found = Counter(int(_NUMBER.search(raw)[1]) for raw in delivered + held)
    marks = [
        [result.verdict.encode(), b"%.4f" % result.score]
        for result in Scanner(home=home).scan_all(delivered)
    ]
    return Account(
        sent=messages,
        deferrals=len(senders.deferrals),
        delivered=len(delivered),
        held=len(held),
        twice=found.total() - len(found),
        lost=len(set(range(messages)) - set(found)),
        wrongly_marked=sum(
            _MARK.findall(raw) != mark for raw, mark in zip(delivered, marks, strict=True)
        ),
    )


class _Senders:
    """Mail servers elsewhere, which try each message again until it is accepted."""

    def __init__(self, postfix: Postfix) -> None:
        self.deferrals: list[int] = []
        self._postfix = postfix
        self._waiting: queue.Queue[int | None] = queue.Queue()
        self._accepted: list[int] = []
        self._pool = ThreadPoolExecutor(_SENDERS)
        self._senders = [self._pool.submit(self._send) for _ in range(_SENDERS)]

    def send_through(self, fault: Callable, numbers: Sequence[int]) -> None:
        """The fault strikes once a few are through, and lasts until mail has met it."""
        before, deferred = len(self._accepted), len(self.deferrals)
        first, rest = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
        for number in first:
            self._waiting.put(number)
        self._wait(lambda: len(self._accepted) > before + len(first) // 2)
        with fault():
            for number in rest:
                self._waiting.put(number)
            self._wait(lambda: len(self.deferrals) >= deferred + _DEFERRALS_IN_A_FAULT)
        self._wait(lambda: len(self._accepted) == before + len(numbers))

    def close(self) -> None:
        for _ in self._senders:
            self._waiting.put(None)
        self._pool.shutdown()

    def _wait(self, condition: Callable[[], bool]) -> None:
        wait_until(
            lambda: condition() or any(s.done() and s.result() for s in self._senders), "mail", 600
        )

    def _send(self) -> None:
        for number in iter(self._waiting.get, None):
            raw = b"X-Number: %d\n%b%b" % (number, FORGED, _KINDS[number // 7 % len(_KINDS)])
            try:
                with closing(self._postfix.connect()) as smtp:
                    smtp.sendmail(
                        "bounce@example.net", "user@example.org", raw.replace(b"\n", b"\r\n")
                    )
                self._accepted.append(number)
            except smtplib.SMTPResponseException as refusal:
                if refusal.smtp_code >= 500:
                    raise
                self.deferrals.append(number)
                self._waiting.put(number)
                time.sleep(0.2)


@contextmanager
def _between(strike: Fault, recover: Fault) -> Iterator[None]:
    strike()
    yield
    recover()


@contextmanager
def _full(disk: Path) -> Iterator[None]:
    # Otherwise SQLite would go on for a while in the room that its log already has.
    with closing(sqlite3.connect(disk / "site.db", timeout=60)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    filler = disk / "filler"
    with suppress(OSError), filler.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(1 << 20))
    yield
    filler.unlink()


@contextmanager
def _small_disk(folder: Path) -> Iterator[Path]:
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", folder], check=True)


if __name__ == "__main__":
    main()
