"""Captures and logs, built from a few words each."""

import ipaddress
import json
import random
import struct
from dataclasses import dataclass

import numpy as np

import tellwhy
from tellwhy.read.inputs import read_input
from tellwhy.read.network.addresses import address_text

START = 1_700_000_000.0
CLIENT, SERVER, OUTSIDE = "10.0.0.5", "10.0.0.9", "203.0.113.7"
FIN, SYN, RST, PSH, ACK = 1, 2, 4, 8, 16


def ip(src, dst, proto, body, *, identity=0, fragment=0):
    src, dst = ipaddress.ip_address(src), ipaddress.ip_address(dst)
    if src.version == 6:
        header = struct.pack(">IHBB", 6 << 28, len(body), proto, 64)
    else:
        header = struct.pack(">BxHHHBBxx", 0x45, 20 + len(body), identity, fragment, 64, proto)
    return header + src.packed + dst.packed + body


def segment(sport, dport, flags, data=b""):
    return struct.pack(">HHIIBBHxxxx", sport, dport, 1, 1, 5 << 4, flags, 8192) + data


def datagram(sport, dport, data):
    return struct.pack(">HHHxx", sport, dport, 8 + len(data)) + data


def tcp(src, sport, dst, dport, flags, data=b""):
    return ip(src, dst, 6, segment(sport, dport, flags, data))


def udp(src, sport, dst, dport, data=b""):
    return ip(src, dst, 17, datagram(sport, dport, data))


def session(src, sport, dst, dport, request=b"hello", reply=b"welcome"):
    out, back = (src, sport, dst, dport), (dst, dport, src, sport)
    return [
        tcp(*out, SYN),
        tcp(*back, SYN | ACK),
        tcp(*out, PSH | ACK, request),
        tcp(*back, PSH | ACK, reply),
        tcp(*out, FIN | ACK),
        tcp(*back, FIN | ACK),
    ]


def dns_message(name, *, qtype=1, rcode=None, address=None):
    labels = name.split(b".") if isinstance(name, bytes) else name.encode().split(b".")
    flags = 0x0100 if rcode is None else 0x8180 | rcode
    message = struct.pack(">HHHHxxxx", 7, flags, 1, bool(address))
    message += b"".join(bytes([len(label)]) + label for label in labels)
    message += struct.pack(">xHH", qtype, 1)
    if address:
        packed = ipaddress.ip_address(address).packed
        message += struct.pack(">HHHIH", 0xC00C, qtype, 1, 60, len(packed)) + packed
    return message


def client_hello(name):
    server_name = struct.pack(">HHHxH", 0, len(name) + 5, len(name) + 3, len(name)) + name.encode()
    extensions = struct.pack(">HHH", 43, 2, 0x0304) + server_name
    body = b"\3\3" + bytes(32) + b"\0" + b"\0\2\x13\1" + b"\1\0"
    body += struct.pack(">H", len(extensions)) + extensions
    return b"\x16\3\1" + struct.pack(">HBxH", len(body) + 4, 1, len(body)) + body


def ethertype(packet):
    return b"\x86\xdd" if packet[0] >> 4 == 6 else b"\x08\x00"


def ethernet(packet):
    return bytes(12) + ethertype(packet) + packet


def timed(packets, gap=0.01):
    return [(START + number * gap, packet) for number, packet in enumerate(packets)]


def pcap(frames, *, link=101, order="<", nanoseconds=False, snap=65535):
    magic, ticks = (0xA1B23C4D, 10**9) if nanoseconds else (0xA1B2C3D4, 10**6)
    records = [struct.pack(f"{order}IHHiIII", magic, 2, 4, 0, 0, snap, link)]
    for ts, frame in frames:
        kept, fraction = frame[:snap], int(ts % 1 * ticks)
        records.append(struct.pack(f"{order}IIII", int(ts), fraction, len(kept), len(frame)) + kept)
    return b"".join(records)


def forged_flood(count):
    """A capture of SYNs to one server, all in one second and each from another address."""
    one = pcap([(START, tcp("11.0.0.0", 50000, SERVER, 80, SYN))])
    records = np.tile(np.frombuffer(one[24:], ">u4"), (count, 1))
    records[:, 7] += np.arange(count, dtype=np.uint32)
    return one[:24] + records.astype(">u4").tobytes()


def block(kind, body, order="<"):
    body += bytes(-len(body) % 4)
    size = struct.pack(f"{order}I", len(body) + 12)
    return struct.pack(f"{order}I", kind) + size + body + size


def pcapng(frames, *, link=101, order="<", digits=6):
    resolution = struct.pack(f"{order}HHBxxx", 9, 1, digits) + bytes(4)
    blocks = [
        block(0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1), order),
        block(1, struct.pack(f"{order}HxxI", link, 0) + resolution, order),
    ]
    for ts, frame in frames:
        high, low = divmod(round(ts * 10**digits), 1 << 32)
        header = struct.pack(f"{order}5I", 0, high, low, len(frame), len(frame))
        blocks.append(block(6, header + frame, order))
    return b"".join(blocks)


@dataclass
class Flow:
    """By default, an ordinary web request. Bytes are of payload."""

    at: float = 0.0
    src: str = CLIENT
    dst: str = OUTSIDE
    dport: int = 443
    sent: int = 900
    received: int = 4000
    state: str = "SF"
    proto: str = "tcp"
    duration: float = 0.3
    src_pkts: int = 10
    dst_pkts: int = 9
    sport: int | None = None
    service: str = "-"


def probe(at=0.0, state="S0", **fields):
    answered = int(state not in ("S0", "SH", "OTH"))
    empty = {"sent": 0, "received": 0, "duration": 0, "src_pkts": 1, "dst_pkts": answered}
    return Flow(at, state=state, **empty | fields)


def conn_records(flows):
    for number, flow in enumerate(flows):
        header = 40 if flow.proto == "tcp" else 28
        yield {
            "ts": round(START + flow.at, 6),
            "id.orig_h": flow.src,
            "id.orig_p": 32768 + number % 28000 if flow.sport is None else flow.sport,
            "id.resp_h": flow.dst,
            "id.resp_p": flow.dport,
            "proto": flow.proto,
            "service": flow.service,
            "duration": flow.duration,
            "orig_bytes": flow.sent,
            "resp_bytes": flow.received,
            "conn_state": flow.state,
            "orig_pkts": flow.src_pkts,
            "orig_ip_bytes": flow.sent + header * flow.src_pkts,
            "resp_pkts": flow.dst_pkts,
            "resp_ip_bytes": flow.received + header * flow.dst_pkts,
        }


def event(at, src=CLIENT, dst=SERVER, dport=53, sport=40000, **fields):
    ends = {"id.orig_h": src, "id.orig_p": sport, "id.resp_h": dst, "id.resp_p": dport}
    return {"ts": START + at, **ends, **fields}


def lookup(at, query, qtype=1, rcode=0, answer=None, **ends):
    return event(at, query=query, qtype=qtype, rcode=rcode, answers=[answer or "-"], **ends)


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def zeek_tsv(records):
    records = list(records)
    lines = ["#separator \\x09", "#fields\t" + "\t".join(records[0])]
    for record in records:
        cells = (",".join(v) if isinstance(v, list) else str(v) for v in record.values())
        lines.append("\t".join(cells))
    return "\n".join([*lines, "#close\t2023-11-14-23-00-00", ""]).encode()


def log(items):
    """One stream of Zeek's JSON, from flows and other records."""
    flows = [item for item in items if isinstance(item, Flow)]
    return json_lines([*conn_records(flows), *(item for item in items if isinstance(item, dict))])


def named(data):
    """Each host that a scan names, with its category."""
    result = tellwhy.scan(data if isinstance(data, bytes) else log(data))
    assert result.kind == "traffic" and result.verdict != "unscanned", result.error
    return {child.name: child.category for child in result.children}


def traffic_in(data):
    (artifact,) = read_input(data)
    assert artifact.error is None
    return artifact.content


def flows_in(data, *columns):
    rows = traffic_in(data).flows.sort("ts").select(columns).to_dicts()
    return [
        tuple(address_text(v) if name in ("src", "dst") else v for name, v in row.items())
        for row in rows
    ]


def strangers(count, seed=0):
    """Addresses from all over the Internet."""
    numbers = random.Random(seed).sample(range(11 << 24, 99 << 24), count)
    return [str(ipaddress.ip_address(number)) for number in numbers]


def letters(chance, count, alphabet="abcdefghijklmnopqrstuvwxyz234567"):
    return "".join(chance.choices(alphabet, k=count))


def beats(count, gap, jitter=0.0, seed=0):
    chance, at = random.Random(seed), 0.0
    return [at := at + gap * chance.uniform(1 - jitter, 1 + jitter) for _ in range(count)]


def arrivals(count, mean_gap, seed=0):
    chance, at = random.Random(seed), 0.0
    return [at := at + chance.expovariate(1 / mean_gap) for _ in range(count)]
