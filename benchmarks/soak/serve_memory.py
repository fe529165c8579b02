"""Weighs `tellwhy serve` while it takes messages that all differ, through the milter and HTTP."""

import random
import string
import tempfile
from pathlib import Path

import click
import psutil

from benchmarks.serve_speed import send_all, through_http, through_milter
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
        tempfile.TemporaryDirectory() as work,
        Server(Path(work, "home"), Path(work, "log")) as server,
    ):
        for _ in range(_STEPS):
            for way in (through_milter, through_http):
                send_all(
                    server, way, [_message(rng) for _ in range(messages // _STEPS // 2)], _CLIENTS
                )
            weights.append(psutil.Process(server.process.pid).memory_info().rss / 2**20)
    return weights


def _message(rng: random.Random) -> bytes:
    """New names and words each time, so that a cache without a bound would show."""
    words = ["".join(rng.choices(string.ascii_lowercase, k=8)) for _ in range(7)]
    return _MESSAGE.format(*words, **rng.choice(_WORDINGS)).encode()


if __name__ == "__main__":
    main()
