"""Times `tellwhy serve` through HTTP and the milter beside rspamd, and checks it against `scan`."""

import http.client
import json
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import click
import numpy as np
import psutil

from benchmarks.accuracy.mail_peers import run_peer, write_folder
from tellwhy import Scanner
from tellwhy.report.tally import outcome
from tests.serve.mail_server import MailServer
from tests.serve.server import LOOPBACK, Server
from training.mail_corpus import read_corpus

# With a server named that no message has, the milter and `scan` both believe no results.
_SETTINGS = 'authentication_servers = ["checker.example.org"]'
_TRACE = (
    b"Return-Path: <bounce@example.net>\n"
    b"Received: from mail.example.net (mail.example.net [203.0.113.9]) by mx.example.org\n"
)
_WARM_UP = 300


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--peers", "runner", type=Path, help="The runner of rspamd.")
@click.option("--messages", default=3000, show_default=True)
@click.option("--clients", multiple=True, default=(1, 16), show_default=True)
def main(data: Path, runner: Path | None, messages: int, clients: Sequence[int]) -> None:
    mail = read_corpus(data).filter("test")["raw"]
    drawn = mail.sample(messages + _WARM_UP, seed=0).to_list()
    sample, warm_up = drawn[:messages], drawn[messages:]
    with tempfile.TemporaryDirectory() as work:
        theirs = None
        if runner:
            theirs = run_peer(runner, "rspamd", write_folder(Path(work, "mail"), sample))[1]
            click.echo(f"rspamd, 1 client: {theirs:.0f} messages per CPU second")
        for way, differs in ((through_http, _http_differs), (through_milter, _milter_differs)):
            for number in clients:
                # A new server each time, so that no cache has met these messages.
                home = Path(tempfile.mkdtemp(dir=work))
                (home / "settings.toml").write_text(_SETTINGS)
                with Server(home, Path(work, "log")) as server:
                    send_all(server, way, warm_up, 1)
                    before = _cpu_seconds(server)
                    answers, seconds = zip(*send_all(server, way, sample, number), strict=True)
                    rate = messages / (_cpu_seconds(server) - before)
                p50, p99 = np.percentile(seconds, (50, 99)) * 1000
                click.echo(
                    f"{way.__name__}, {number} at once: {rate:.0f} messages per CPU second"
                    + (f" ({rate / theirs:.1f}x)" if theirs else "")
                    + f", p50 {p50:.1f} ms, p99 {p99:.1f} ms, "
                    f"{differs(Scanner(home=home), sample, answers)} differ from scan"
                )


@contextmanager
def through_http(server: Server) -> Iterator[Callable]:
    with closing(http.client.HTTPConnection(LOOPBACK, server.port)) as connection:

        def post(raw: bytes) -> bytes:
            connection.request("POST", "/v1/scan", raw, {"Authorization": f"Bearer {server.token}"})
            return connection.getresponse().read()

        yield post


@contextmanager
def through_milter(server: Server) -> Iterator[Callable]:
    with MailServer(server.milter_port) as mail_server:
        yield mail_server.pass_on


def send_all(server: Server, way: Callable, messages: Sequence[bytes], clients: int) -> list[tuple]:
    """The answer to each message, and the seconds that it took."""
    waiting, done = iter(enumerate(messages)), [()] * len(messages)

    def client(_: int) -> None:
        with way(server) as send:
            for number, raw in waiting:
                start = time.perf_counter()
                done[number] = send(raw), time.perf_counter() - start

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    return done


def _cpu_seconds(server: Server) -> float:
    process = psutil.Process(server.process.pid)
    return sum(sum(p.cpu_times()[:4]) for p in (process, *process.children(recursive=True)))


def _http_differs(scanner: Scanner, sample: Sequence[bytes], answers: Sequence[bytes]) -> int:
    theirs = [(answer["verdict"], answer["score"]) for answer in map(json.loads, answers)]
    ours = [(result.verdict, result.score) for result in scanner.scan_all(sample)]
    return sum(a != b for a, b in zip(ours, theirs, strict=True))


def _milter_differs(scanner: Scanner, _: Sequence[bytes], answers: Sequence) -> int:
    results = scanner.scan_all(_TRACE + answer.raw for answer in answers)
    return sum(
        answer.values("X-Tellwhy-Verdict") != [outcome(result)]
        or answer.values("X-Tellwhy-Score") != [f"{s:.4f}" for s in [result.score] if s is not None]
        for answer, result in zip(answers, results, strict=True)
    )


if __name__ == "__main__":
    main()
