"""Speaks to running scanners, ours and the peers' alike."""

import http.client
import json
import re
import socket
import struct
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from statistics import quantiles

from benchmarks.speed.work import Work
from tests.serve.server import LOOPBACK, TOKEN

Address = int | Path
"""A port on loopback, or the path of a socket."""

_SECONDS = 300
_HEADER = re.compile(rb"^([!-9;-~]+): ?(.*(?:\n[ \t].*)*)", re.MULTILINE)
# For each step of the milter protocol, the flag by which a milter declines to reply to it.
_NO_REPLY = {b"C": 0x1000, b"M": 0x4000, b"R": 0x8000, b"L": 0x80, b"N": 0x40000, b"B": 0x80000}
_CHUNK = 65_535


def connect(address: Address) -> socket.socket:
    if isinstance(address, int):
        connection = socket.create_connection((LOOPBACK, address), _SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(_SECONDS)
    connection.connect(str(address))
    return connection


def send_all(client: Callable, items: Sequence[bytes], at_once: int) -> Work:
    """Share the items among clients, each of which waits for one answer before it sends again."""
    waiting, answers = iter(items), []

    def send_some(_: int) -> None:
        with client() as send:
            for item in waiting:
                start = time.perf_counter()
                answers.append((send(item), 1000 * (time.perf_counter() - start)))

    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(send_some, range(at_once)))
    done, delays = zip(*answers, strict=True)
    if len(delays) < 100:
        return {"done": sum(done)}
    percentiles = quantiles(delays, n=100)
    return {
        "done": sum(done),
        "p50 ms": round(percentiles[49], 1),
        "p99 ms": round(percentiles[98]),
    }


@contextmanager
def over_http(address: Address, route: str, count: Callable[[bytes], Work]) -> Iterator[Callable]:
    class Connection(http.client.HTTPConnection):
        def connect(self) -> None:
            self.sock = connect(address)

    def post(body: bytes) -> int:
        connection.request("POST", route, body, {"Authorization": f"Bearer {TOKEN}"})
        answer = connection.getresponse()
        content = answer.read()
        return count(content)["done"] if answer.status == http.HTTPStatus.OK else 0

    with closing(Connection(LOOPBACK)) as connection:
        yield post


def scored_by_rspamd(answer: bytes) -> Work:
    return {"done": json.loads(answer).get("is_skipped") is False}


@contextmanager
def over_spamc(address: Address) -> Iterator[Callable]:
    def check(raw: bytes) -> bool:
        with connect(address) as connection, connection.makefile("rb") as answer:
            connection.sendall(b"CHECK SPAMC/1.5\r\nContent-length: %d\r\n\r\n%b" % (len(raw), raw))
            connection.shutdown(socket.SHUT_WR)  # It reads by lines, and the last may have no end.
            return b"\r\nSpam: " in answer.read()

    yield check


@contextmanager
def over_milter(address: Address) -> Iterator[Callable]:
    with connect(address) as connection, connection.makefile("rwb", 1 << 17) as stream:
        offer = struct.pack("!III", 6, 0x1FF, sum(_NO_REPLY.values()))
        _tell(stream, b"O", offer)
        step = partial(_step, stream, struct.unpack("!8xI", _hear(stream)[1:13])[0])
        step(b"C", b"mail.example.net\0004\0\x19203.0.113.9\0")

        def pass_on(raw: bytes) -> bool:
            head, _, body = raw.replace(b"\r\n", b"\n").replace(b"\0", b"").partition(b"\n\n")
            step(b"M", b"<bounce@example.net>\0")
            step(b"R", b"<user@example.org>\0")
            for header in _HEADER.findall(head):
                step(b"L", b"%b\0%b\0" % header)
            step(b"N", b"")
            body = body.replace(b"\n", b"\r\n")
            for start in range(0, len(body), _CHUNK):
                step(b"B", body[start : start + _CHUNK])
            _tell(stream, b"E", b"")
            changes = []
            while (answer := _hear(stream))[0] in b"himbp":
                changes.append(answer)
            deferred = answer.startswith((b"t", b"y4"))
            return not deferred and not any(change.endswith(b"unscanned\0") for change in changes)

        yield pass_on


def _step(stream, declined: int, letter: bytes, data: bytes) -> None:
    _tell(stream, letter, data)
    if not declined & _NO_REPLY[letter]:
        _hear(stream)


def _tell(stream, letter: bytes, data: bytes) -> None:
    stream.write(struct.pack("!I", len(data) + 1) + letter + data)


def _hear(stream) -> bytes:
    stream.flush()
    if not (packet := stream.read(int.from_bytes(stream.read(4)))):
        raise ConnectionError("the milter has hung up")
    return packet
