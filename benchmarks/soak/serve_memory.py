"""Weighs `tellwhy serve` while it takes messages that all differ, through the milter and HTTP."""

import random
import string
import tempfile
from functools import partial
from pathlib import Path

import click
import psutil

from benchmarks.speed import work
from benchmarks.speed.clients import over_http, over_milter, send_all
from tests.serve.server import Server

_STEPS = 10
_CLIENTS = 32
_MESSAGE = """From: {0} {1} <{0}@{2}.com>
To: user@example.org
Subject: {subject} {3}
Date: Mon, 14 Sep 2026 09:12:40 +0000
Message-ID: <{3}@{2}.com>

{text} https://{4}.{5}.net/{3} {6}
"""
_WORDINGS = (
    {"subject": "Re: minutes", "text": "Thanks, I have put the notes from the meeting at"},
    {"subject": "Account suspended", "text": "Verify your password within 24 hours at"},
)


@click.command(help=__doc__)
@click.option("--messages", default=100_000, show_default=True)
def main(messages: int) -> None:
    for step, megabytes in enumerate(weigh(messages), 1):
        click.echo(f"{step * messages // _STEPS:>9,} messages: {megabytes:.0f} MB")


def weigh(messages: int) -> list[float]:
    """The server's resident megabytes after each tenth of the messages."""
    rng, weights = random.Random(0), []
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder, "home"), Path(folder, "log")) as server,
    ):
        milter = partial(over_milter, server.milter_port)
        http = partial(over_http, server.port, "/v1/scan", work.results)
        for _ in range(_STEPS):
            for client in (milter, http):
                mail = [_message(rng) for _ in range(messages // _STEPS // 2)]
                if send_all(client, mail, _CLIENTS)["done"] != len(mail):
                    raise RuntimeError("The server left messages unscanned.")
            weights.append(psutil.Process(server.process.pid).memory_info().rss / 2**20)
    return weights


def _message(rng: random.Random) -> bytes:
    """New names and words each time, so that a cache without a bound would show."""
    words = ["".join(rng.choices(string.ascii_lowercase, k=8)) for _ in range(7)]
    return _MESSAGE.format(*words, **rng.choice(_WORDINGS)).encode()


if __name__ == "__main__":
    main()
