"""How quick the review page is with a million messages stored.

    python -m benchmarks.soak.review_page SCRATCH_DIR [--messages N] [--database URL]

The mail is the project's examples, under 20,000 subjects and 50,000 senders, over 80 days. One
message in ten is flagged and one in fifty is held. It needs about 1.2 GB in SCRATCH_DIR.
"""

import dataclasses
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import click
from fastapi import FastAPI
from fastapi.testclient import TestClient
from msgspec.structs import replace

import tellwhy
from benchmarks.arguments import FOLDER
from tellwhy.core.times import DAY
from tellwhy.serve.review import Desk, review_router
from tellwhy.serve.review.sessions import COOKIE, read_cookie
from tellwhy.site.home import Home
from tellwhy.site.store import browsing
from tellwhy.site.store.database import Store
from tellwhy.site.store.entry import Entry, Envelope
from tellwhy.site.store.recording import record
from tellwhy.site.store.retention import purge

EXAMPLES = Path(__file__).parents[2] / "examples" / "mail"
DAYS, CAMPAIGNS, SENDERS, REPEATS = 80, 20_000, 50_000, 7
TOKEN = "benchmark"
PAGES = {
    "queue, with its first item": "",
    "quarantine": "/search?only=held",
    "search, many matches": "/search?q=account",
    "search, one sender": "/search?q=sender777@",
    "search, no match": "/search?q=nowhere",
    "filter, no match": "/search?only=suspicious",
    "trends, a year": "/trends?days=365",
    "audit log": "/audit",
}


def traffic(number: int) -> Iterator[Entry]:
    chance, start = random.Random(0), time.time() - DAYS * DAY
    benign, phish = ((EXAMPLES / f"{n}.eml").read_bytes() for n in ("receipt", "account-on-hold"))
    passed, flagged = tellwhy.scan(benign), tellwhy.scan(phish)
    for place in range(number):
        result, original = passed, benign
        if place % 10 == 0:
            # A few campaigns are huge, and most are small.
            word = "".join(chr(97 + int(d)) for d in str(int(CAMPAIGNS * chance.random() ** 4)))
            result, original = replace(flagged, name=f"{flagged.name} {word}"), phish
        sender = f"sender{chance.randrange(SENDERS)}@example.net"
        entry = Entry(
            result,
            original,
            "milter",
            sender,
            Envelope(sender, (f"user{chance.randrange(500)}@example.org",), "", f"{place:010X}"),
            quarantined=place % 50 == 0,
            received_at=start + DAYS * DAY * place / number,
        )
        entry.priority = chance.random()
        yield entry


def fill(store: Store, number: int) -> None:
    entries = traffic(number)
    while batch := list(islice(entries, 2_000)):
        record(store, batch)


def report(title: str, action: Callable[[], object], repeats: int = REPEATS) -> None:
    cpu, wall = [], []
    for _ in range(repeats):
        began = time.process_time(), time.perf_counter()
        action()
        cpu.append(time.process_time() - began[0])
        wall.append(time.perf_counter() - began[1])
    medians = (f"{1000 * statistics.median(times):10.2f}" for times in (cpu, wall))
    print(f"{title:32}", *medians, flush=True)


def time_pages(home: Home, store: Store) -> None:
    app = FastAPI(telemetry={"auto_configure": False})
    scanner = tellwhy.Scanner(home=home.folder, explain=True, excerpts=True)
    app.include_router(review_router(Desk(store, home, TOKEN, scanner.judge, print, print)))
    with TestClient(app) as client:
        client.event_hooks["response"] = [lambda r: r.is_redirect or r.raise_for_status()]
        client.post("/review/sign-in", data={"token": TOKEN})
        form = {"csrf": read_cookie(TOKEN, client.cookies[COOKIE]).csrf}
        for title, path in PAGES.items():
            report(title, partial(client.get, f"/review{path}"))
        waiting = sorted(browsing.waiting(store, CAMPAIGNS), key=lambda row: row.copies)
        largest = waiting[-1]
        report(
            f"item of {largest.copies:,} copies", partial(client.get, f"/review/items/{largest.id}")
        )

        def decide(place: int) -> None:
            client.post(f"/review/items/{waiting.pop(place).id}/decide/unwanted", data=form)

        report("decide, and show the next", partial(decide, len(waiting) // 2))
        report(f"decide {largest.copies:,} copies", partial(decide, -1), 1)


@click.command(help=__doc__)
@click.argument("scratch", type=FOLDER)
@click.option("--messages", default=1_000_000, show_default=True)
@click.option("--database", help="An empty PostgreSQL database, instead of SQLite.")
def main(scratch: Path, messages: int, database: str | None) -> None:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        home = Home(folder)
        store = Store.open(home.folder, database)
        print(f"{'median milliseconds':32} {'CPU':>10} {'wall':>10}")
        report(f"store {messages:,}", partial(fill, store, messages), 1)
        time_pages(home, store)
        arrivals = [dataclasses.replace(entry, received_at=time.time()) for entry in traffic(1_000)]
        report("record one message", lambda: record(store, [arrivals.pop()]), len(arrivals))
        report("purge one day", partial(purge, store, DAYS - 1), 1)
        store.close()


if __name__ == "__main__":
    main()
