"""Honest traffic that resembles each behaviour names nobody."""

import random

import pytest

import tellwhy
from tellwhy.detect.network import detector
from tests.commands import run
from tests.network.builders import (
    CLIENT,
    OUTSIDE,
    SERVER,
    Flow,
    arrivals,
    beats,
    event,
    letters,
    log,
    lookup,
    named,
    probe,
    strangers,
)

chance = random.Random(2)
OFFICE = [f"10.0.1.{n}" for n in range(1, 41)]
PEERS = strangers(400)


def some(low, high):
    return chance.randrange(low, high)


def one_way(at, **fields):
    return Flow(at, received=0, dst_pkts=0, **{"state": "S0"} | fields)


def question(at, **fields):
    usual = {"proto": "udp", "dport": 53, "sent": some(28, 60), "received": 120, "duration": 0.02}
    return Flow(at, src_pkts=1, **{"dst_pkts": 1} | usual | fields)


NOISE = [
    probe(some(0, 80_000), src=src, dst=SERVER, dport=some(1, 65536))
    for number, src in enumerate(PEERS)
    for _ in range(1 if number % 40 else 150)
]

HONEST = {
    "browsing": [
        Flow(n / 3, dst=dst, sent=some(500, 3000)) if n % 5 else probe(n / 3, "SF", dst=dst)
        for n, dst in enumerate(PEERS)
    ],
    "a content network's subnet": [Flow(n, dst=f"203.0.113.{n}") for n in range(1, 200)],
    "browsing with the way out blocked": [probe(n, dst=dst) for n, dst in enumerate(PEERS[:150])],
    "file sharing": [
        Flow(n, dst=dst, dport=some(10_000, 60_000), sent=some(100, 9_000_000), src_pkts=7000)
        if n % 3 == 0
        else probe(n, dst=dst, dport=chance.choice([6881, 40001, some(10_000, 60_000)]))
        for n, dst in enumerate(PEERS)
    ]
    + [probe(at, dport=40000) for at in beats(25, 60)],
    "a resolver": [question(n / 9, dst=dst) for n, dst in enumerate(PEERS)],
    "a resolver, outbound only": [
        question(n / 9, dst=dst, dst_pkts=0, received=0) for n, dst in enumerate(PEERS)
    ],
    "a resolver, inbound only": [
        probe(n / 90, src=PEERS[n % 400], dst=SERVER, proto="udp", sport=53, sent=some(60, 400))
        for n in range(2000)
    ],
    "late DNS replies": [
        probe(n, src=SERVER, dst=CLIENT, proto="udp", sport=53, dport=40000 + n, sent=90)
        for n in range(200)
    ],
    "traceroute": [probe(n / 9, proto="udp", dport=33434 + n, sent=32) for n in range(90)],
    "passive FTP": [
        flow
        for at in beats(60, 5, 0.3)
        for flow in (
            Flow(at, dst=SERVER, dport=21, sent=120, received=400),
            Flow(at, dst=SERVER, dport=some(50_000, 60_000), sent=some(9000, 90_000), src_pkts=99),
        )
    ],
    "ping monitoring": [
        Flow(at, dst=dst, proto="icmp", sport=8, dport=0, src_pkts=1, dst_pkts=1, sent=56)
        for at in beats(10, 120)
        for dst in OFFICE
    ],
    "port monitoring": [
        Flow(at, dst=dst, dport=22, sent=20, received=40) for at in beats(30, 60) for dst in OFFICE
    ],
    "metrics scraping": [
        Flow(at, dst=dst, dport=9273) for at in beats(120, 15) for dst in OFFICE[:5]
    ],
    "a health check": [Flow(at, dst=SERVER, dport=8080, sent=90) for at in beats(300, 5)],
    "background noise": NOISE,
    "a busy server": [
        Flow(n / 400, src=PEERS[n % 400], dst=SERVER, sent=some(500, 3000))
        if n % 8
        else probe(n / 400, "S1", src=PEERS[n % 399], dst=SERVER)
        for n in range(4000)
    ],
    "a busy server, inbound only": [
        one_way(n / 300, src=PEERS[n % 400], dst=SERVER, state="SH") for n in range(2000)
    ],
    "a reverse proxy": [
        flow
        for n in range(1500)
        for flow in (
            Flow(n / 150, src=PEERS[n % 400], dst=CLIENT),
            Flow(n / 150, dst=SERVER, dport=8080, sent=some(300, 900), received=some(300, 90_000)),
        )
    ],
    "a download, outbound only": [one_way(0, state="SH", src_pkts=90_000, duration=9)],
    "a download, inbound only": [
        one_way(0, src=OUTSIDE, dst=CLIENT, sport=443, state="SH", sent=10**9, src_pkts=10**6)
    ],
    "a camera": [
        Flow(0, dst=SERVER, dport=554, duration=60),
        one_way(1, src=SERVER, dst=CLIENT, proto="udp", dport=6970, sent=9**8, src_pkts=50_000),
    ],
    "syslog": [
        one_way(0, src=src, dst=SERVER, proto="udp", dport=514, sent=9**6, src_pkts=4000)
        for src in OFFICE
    ],
    "a pool of database connections": [
        Flow(n / 9, dst=SERVER, dport=5432, sent=some(200, 9000), duration=900) for n in range(150)
    ],
    "time sync": [question(at, dport=123, sent=48, received=48) for at in beats(300, 64, 0.05)],
    "hourly update checks": [Flow(at, dport=80) for at in beats(48, 3600, 0.15)],
    "a keep-alive": [Flow(at, state="OTH", sent=31, received=27) for at in beats(200, 45)],
    "a NAT keep-alive": [
        question(at, dport=32100, sport=4000, sent=4, received=20) for at in beats(200, 90)
    ],
    "a long poll": [Flow(at, duration=59.5) for at in beats(200, 60)],
    "mail polling": [Flow(at, dport=993) for at in beats(200, 120)],
    "discovery": [
        one_way(at, dst="239.255.255.250", proto="udp", dport=9999) for at in beats(200, 30, 0.2)
    ],
    "a well-known service's heartbeat": [
        lookup(0, "api.dropbox.com", answer=OUTSIDE),
        *(Flow(at) for at in beats(200, 60)),
    ],
    "the whole office's agent": [Flow(at, src=src) for src in OFFICE[:6] for at in beats(120, 60)],
    "frequent visits at random": [Flow(at) for at in arrivals(2000, 4)],
    "a scheduled copy over SSH": [Flow(at, dst=SERVER, dport=22) for at in beats(200, 60)],
    "configuration management": [
        Flow(n * 3 + k, dst=dst, dport=22, sent=some(3000, 200_000), src_pkts=200)
        for n, dst in enumerate(OFFICE)
        for k in range(3)
    ],
    "an application's database": [
        Flow(at, dst=SERVER, dport=3306, sent=some(200, 2000), received=some(300, 20_000))
        for at in arrivals(900, 0.3)
    ],
    "a challenge before each web login": [
        event(n, dport=80, status_code=200 if n % 3 == 2 else 401) for n in range(300)
    ],
    "block-list lookups": [
        lookup(n, f"{peer}.{letters(chance, 26)}.zen.qzx-lists.org", qtype=16, rcode=3)
        for n, peer in enumerate(PEERS)
    ],
    "reverse lookups": [
        lookup(n, f"{peer}.in-addr.arpa", qtype=12, rcode=3) for n, peer in enumerate(PEERS)
    ],
    "an antivirus's lookups": [
        lookup(n, f"{letters(chance, 60)}.sophosxl.net") for n in range(200)
    ],
    "a content network's names": [
        item
        for n, peer in enumerate(PEERS[:90])
        for item in (
            lookup(n, f"{letters(chance, 36)}.qzx-cdn.net", answer=peer),
            Flow(n, dst=peer),
        )
    ],
    "hosted sites": [lookup(n, f"d{letters(chance, 13)}.cloudfront.net") for n in range(200)],
    "a browser's probes for hijacking": [
        lookup(n, letters(chance, some(7, 16)) + suffix, rcode=3)
        for n in range(150)
        for suffix in ("", ".corp.qzx-works.com")
    ],
    "a mail server's checks": [
        lookup(n, f"{letters(chance, 12)}.com", qtype=15, rcode=3) for n in range(200)
    ],
    "a backup inside": [Flow(dst=SERVER, dport=445, sent=9**10, src_pkts=9**7, duration=3000)],
    "a backup to a well-known service": [
        lookup(0, "content.dropbox.com", answer=OUTSIDE),
        Flow(sent=9**10, src_pkts=9**7, duration=3000),
    ],
    "a video call": [Flow(proto="udp", dport=19305, sent=9**9, src_pkts=400_000, duration=3000)],
}


@pytest.mark.parametrize("name", HONEST)
def test_names_nobody(name):
    assert named(HONEST[name]) == {}


def test_a_worker_with_one_share_knows_what_clears_a_host_in_the_others(monkeypatch):
    monkeypatch.setattr(detector, "FEWEST_FLOWS_TO_SHARE", 0)
    traffic = log(HONEST["a reverse proxy"] + HONEST["a camera"])
    run("scan", "-", "--jobs", 2, stdin=traffic, status=0)


def test_amid_background_noise_only_a_loud_outsider_or_an_insider_is_listed():
    loud = [probe(n / 9, src=OUTSIDE, dst=SERVER, dport=n + 1) for n in range(900)]
    insider = [probe(n * 60, dst=SERVER, dport=n + 1) for n in range(150)]
    result = tellwhy.scan(log(NOISE + loud + insider))
    verdicts = {host.name: host.verdict for host in result.children}
    assert verdicts == {CLIENT: "malicious", OUTSIDE: "suspicious"}
    assert any("background probing" in what for what in result.details["left_out"])
