"""Captures and logs. Public logs are too short to time, so all logs are generated."""

import gzip
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from pathlib import Path

import dpkt

from benchmarks.speed.inputs import Input, Sources
from benchmarks.speed.inputs.messages import host, prose
from tests.endpoint import builders as logs
from tests.network import builders as traffic

Frames = list[tuple[float, bytes]]

_ETHERNET, _IPV4 = 1, b"\x08\x00"
_THIRD_ADDRESS_BYTES = (28, 32)


def _replayed(recordings: Sequence[Frames]) -> Iterator[tuple[float, bytes]]:
    """One recording after another and again, each round from other addresses."""
    clock = traffic.START
    for round in count():
        for frames in recordings:
            for ts, frame in frames:
                moved = bytearray(frame)
                for at in _THIRD_ADDRESS_BYTES:
                    moved[at] ^= round % 256
                yield clock + ts - frames[0][0], bytes(moved)
            clock += frames[-1][0] - frames[0][0] + 1


def _recording(path: Path) -> Frames:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        frames = dpkt.pcap.UniversalReader(file)
        return [(float(ts), frame) for ts, frame in frames if frame[12:14] == _IPV4]


def _capture(packets: Callable[[random.Random], list[bytes]], *samples: str) -> Input:
    def real(sources: Sources) -> Iterator[tuple[float, bytes]]:
        if sources.data:
            folder = sources.data / "network" / "samples" / "pcap"
            yield from _replayed([_recording(next(folder.glob(f"{name}*"))) for name in samples])

    return Input(
        lambda rng: _replayed([traffic.timed(map(traffic.ethernet, packets(rng)))]),
        _file("traffic.pcap", lambda frames: traffic.pcap(frames, link=_ETHERNET, snap=262_144)),
        real,
        "real IPv4 packets, replayed from changing addresses",
        weight=None,
    )


def _file(name: str, encode: Callable[[list], bytes]) -> Callable[[Path, list], Path]:
    def write(folder: Path, records: list) -> Path:
        (folder / name).write_bytes(encode(records))
        return folder / name

    return write


def _browsing(rng: random.Random) -> list[bytes]:
    packets = []
    for port, server in enumerate(traffic.strangers(1000), 40_000):
        hello = traffic.client_hello(host(rng))
        packets += traffic.session(traffic.CLIENT, port, server, 443, hello, rng.randbytes(1200))
    return packets


def _scanning(rng: random.Random) -> list[bytes]:
    ports = rng.sample(range(1, 65_536), 5000)
    return [traffic.tcp(traffic.OUTSIDE, 4444, traffic.SERVER, port, traffic.SYN) for port in ports]


def _flows(rng: random.Random) -> Iterator[traffic.Flow]:
    servers = traffic.strangers(5000)
    for number in count():
        client, sizes = f"10.0.0.{rng.randrange(1, 200)}", rng.choices(range(100, 50_000), k=2)
        yield traffic.Flow(number / 50, client, rng.choice(servers), 443, *sizes)


def _syslog(rng: random.Random) -> Iterator[tuple]:
    for second in count():
        user, origin = prose(rng, 1), f"10.0.{rng.randrange(20)}.{rng.randrange(250)}"
        yield rng.choice(
            [
                *logs.failures(1, origin, user, start=second),
                *logs.success(second, origin, user),
                (second, "CRON[29]", f"pam_unix(cron:session): session opened for user {user}"),
                (second, "sshd[702]", f"Received disconnect from {origin} port 4023:11: Bye"),
            ]
        )


def _auditd(rng: random.Random) -> Iterator[str]:
    for serial in count(1):
        yield from logs.executed(rng.choice(["grep", "ls"]), *prose(rng, 2).split(), serial=serial)


def _windows_events(rng: random.Random) -> Iterator[dict]:
    for second in count():
        origin = f"10.0.{rng.randrange(20)}.{rng.randrange(250)}"
        if second % 4:
            yield logs.failed_logon(second, prose(rng, 1), origin)
        else:
            yield logs.ran(rf"C:\Windows\System32\findstr.exe {prose(rng, 3)}", second)


def _log(generate: Callable, name: str, encode: Callable[[list], bytes]) -> Input:
    return Input(generate, _file(name, encode), weight=None)


ORDINARY_CAPTURE = _capture(
    _browsing, "web-browsing", "iot-hue-benign", "curl-beacon", "arp-poisoning"
)
ATTACK_CAPTURE = _capture(_scanning, "nmap", "dnscat2", "iodine", "snmp", "westermo", "syn-flood")
ZEEK = _log(_flows, "conn.log", lambda flows: traffic.zeek_tsv(traffic.conn_records(flows)))
SYSLOG = _log(_syslog, "auth.log", lambda entries: logs.syslog(entries).encode())
AUDITD = _log(_auditd, "audit.log", lambda lines: "".join(lines).encode())
WINDOWS = _log(_windows_events, "events.jsonl", lambda events: logs.windows(*events).encode())
EVTX = _log(_windows_events, "security.evtx", logs.evtx)
