"""Reading pcap and pcapng."""

import gzip
import json
import struct
import subprocess
import sys

import pytest

import tellwhy
from tellwhy.read.network.addresses import address_text
from tests.network.builders import (
    ACK,
    CLIENT,
    FIN,
    OUTSIDE,
    PSH,
    RST,
    SERVER,
    START,
    SYN,
    block,
    client_hello,
    datagram,
    dns_message,
    ethernet,
    ethertype,
    flows_in,
    ip,
    pcap,
    pcapng,
    segment,
    session,
    tcp,
    timed,
    traffic_in,
    udp,
)
from tests.network.captures import COLUMNS, SCAN, TWO_FLOWS, TWO_SESSIONS, in_small_batches


def mirrored(proto, header):
    return lambda packet: ip("192.0.2.1", "192.0.2.2", proto, header(ethernet(packet)))


LINKS = {
    "Ethernet": (1, lambda packet: ethernet(packet).ljust(60, b"\0")),
    "two VLAN tags": (1, lambda p: bytes(12) + b"\x88\xa8\0\1\x81\0\0\2" + ethertype(p) + p),
    "MPLS": (1, lambda p: bytes(12) + b"\x88\x47\0\1\0\x40\0\2\1\x40" + p),
    "PPPoE": (1, lambda p: bytes(12) + b"\x88\x64\x11\0\0\1\0\0\0\x21" + p),
    "Linux cooked": (113, lambda p: bytes(14) + ethertype(p) + p),
    "Linux cooked v2": (276, lambda p: ethertype(p) + bytes(18) + p),
    "loopback": (0, lambda packet: b"\2\0\0\0" + packet),
    "OpenBSD loopback": (108, lambda packet: b"\0\0\0\2" + packet),
    "raw IP": (101, lambda packet: packet),
    "VXLAN": (101, mirrored(17, lambda frame: datagram(9, 4789, b"\x08" + bytes(7) + frame))),
    "Cisco HDLC": (104, lambda p: b"\x0f\0" + ethertype(p) + p),
    "IP in IP": (101, lambda p: ip("192.0.2.1", "192.0.2.2", 41 if p[0] >> 4 == 6 else 4, p)),
    "VXLAN with a group": (101, mirrored(17, lambda f: datagram(9, 4789, b"\x88" + bytes(7) + f))),
    "Geneve": (101, mirrored(17, lambda f: datagram(9, 6081, b"\2\0\x65\x58" + bytes(12) + f))),
    "ERSPAN III with a subheader": (
        101,
        mirrored(47, lambda frame: b"\x10\0\x22\xeb" + bytes(15) + b"\1" + bytes(8) + frame),
    ),
    "ERSPAN": (101, mirrored(47, lambda frame: b"\x10\0\x88\xbe" + bytes(12) + frame)),
}


@pytest.mark.parametrize("name", LINKS)
def test_every_link_type_gives_the_same_flows(name):
    link, wrap = LINKS[name]
    assert flows_in(pcap(timed(map(wrap, TWO_SESSIONS)), link=link), *COLUMNS) == TWO_FLOWS


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("write", "options"),
    [(pcap, {}), (pcap, {"nanoseconds": True}), (pcapng, {}), (pcapng, {"digits": 9})],
)
def test_every_container_gives_the_same_flows_and_times(write, options, order):
    capture = write(timed(TWO_SESSIONS, gap=0.25), order=order, **options)
    assert flows_in(capture, *COLUMNS) == TWO_FLOWS
    times = [time for flow in flows_in(capture, "ts", "duration") for time in flow]
    assert times == pytest.approx([START, 1.25, START + 1.5, 1.25], abs=1e-5)


def test_joined_pcapng_sections_keep_their_own_byte_order_and_interfaces():
    first, second = timed(TWO_SESSIONS)[:6], timed(map(ethernet, TWO_SESSIONS))[6:]
    capture = pcapng(first) + block(5, bytes(12)) + pcapng(second, link=1, order=">", digits=3)
    assert flows_in(capture, *COLUMNS) == TWO_FLOWS


def test_pcapng_times_follow_each_interfaces_resolution_and_offset():
    packet, section = TWO_SESSIONS[0], pcapng([])
    options = struct.pack("<HHBxxxHHq", 9, 1, 0x80 | 10, 14, 8, int(START))
    past_the_end = bytes(4) + struct.pack("<HHBxxx", 9, 1, 0)
    second = block(1, struct.pack("<HxxI", 101, 0) + options + past_the_end)
    obsolete = block(2, struct.pack("<HH4I", 1, 7, 0, 1536, len(packet), len(packet)) + packet)
    assert flows_in(section + second + obsolete, "ts") == [(START + 1.5,)]


@pytest.mark.parametrize(
    ("extra", "what"),
    [
        (block(3, struct.pack("<I", 40) + TWO_SESSIONS[0]), "with no time"),
        # The next section's interface is not this one's.
        (block(6, struct.pack("<5I", 1, 0, 0, 40, 40) + TWO_SESSIONS[0]), "undeclared"),
        (pcapng(timed([bytes(12) + b"\x81\0\0\1" * 9 + bytes(42)]), link=1), "more than 8 tags"),
        (pcapng(timed([ip("::1", "::2", 60, (b"\x3c" + bytes(7)) * 9)])), "or extension headers"),
    ],
)
def test_a_packet_that_cannot_be_placed_leaves_the_result_incomplete(extra, what):
    result = tellwhy.scan(pcapng([]) + extra + pcapng(timed(TWO_SESSIONS)))
    assert (result.details["read"]["flows"], result.complete) == (2, False)
    ((lost, count),) = result.details["left_out"].items()
    assert what in lost and count == 1


def test_a_snap_length_does_not_shorten_the_counts():
    packets = session(CLIENT, 50000, SERVER, 80, bytes(1000), bytes(1400))
    assert flows_in(pcap(timed(packets), snap=40), "src_bytes", "dst_bytes") == [(1000, 1400)]


def test_ipv6_extension_headers_are_passed():
    hop_by_hop, options = b"\x3c\0" + bytes(6), b"\x06\1" + bytes(14)
    packet = ip("fd00::5", "fd00::9", 0, hop_by_hop + options + segment(50000, 22, SYN))
    assert flows_in(pcap(timed([packet])), "dport", "src_bytes", "state") == [(22, 0, "S0")]


def test_fragments_join_the_flow_of_their_first():
    whole = datagram(53, 4000, bytes(2000))
    ipv4 = [
        ip(OUTSIDE, CLIENT, 17, whole[1000:], identity=7, fragment=125),
        ip(OUTSIDE, CLIENT, 17, whole[:1000], identity=7, fragment=0x2000),
    ]
    ipv6 = [
        ip("fd00::9", "fd00::5", 44, struct.pack(">BxHI", 17, offset, 7) + part)
        for offset, part in ((1, whole[:1000]), (1000, whole[1000:]))
    ]
    found = flows_in(pcap(timed(ipv4 + ipv6)), "sport", "dport", "src_bytes", "src_pkts")
    assert found == [(53, 4000, 2000, 2)] * 2


def test_a_fragment_finds_its_first_in_an_earlier_batch_and_no_other_packet(monkeypatch):
    whole = datagram(4000, 53, dns_message("a.example") + bytes(1000))
    packets = [
        ip(CLIENT, SERVER, 17, whole[:200], identity=7, fragment=0x2000),
        ip(CLIENT, SERVER, 17, datagram(5, 6, bytes(200)), identity=7),
        ip(CLIENT, SERVER, 17, whole[200:], identity=7, fragment=25),
    ]
    in_small_batches(monkeypatch, 100)
    capture = pcap(timed(packets))
    assert flows_in(capture, "dport", "src_pkts") == [(53, 2), (6, 1)]
    assert tellwhy.scan(capture).complete


@pytest.mark.parametrize(
    ("sent", "answered", "state"),
    [
        ([SYN, SYN], [], "S0"),
        ([SYN], [RST | ACK], "REJ"),
        ([SYN, ACK], [SYN | ACK], "S1"),
        ([SYN, RST], [SYN | ACK], "RSTO"),
        ([SYN, FIN | ACK], [SYN | ACK], "S2"),
        ([PSH | ACK], [ACK], "OTH"),
    ],
)
def test_states(sent, answered, state):
    packets = [tcp(CLIENT, 50000, SERVER, 80, flags) for flags in sent]
    packets[1:1] = [tcp(SERVER, 80, CLIENT, 50000, flags) for flags in answered]
    assert flows_in(pcap(timed(packets)), "src", "state") == [(CLIENT, state)]


def test_a_reused_port_is_a_new_flow_and_a_server_seen_first_is_still_the_server():
    once = session(CLIENT, 50000, SERVER, 80)
    assert flows_in(pcap(timed(once[3:] + once + once)), "src", "state") == [
        (CLIENT, "OTH"),
        (CLIENT, "SF"),
        (CLIENT, "SF"),
    ]


def test_names_come_from_dns_tls_and_http():
    over_tcp = dns_message("b.example", qtype=16)
    packets = [
        udp(CLIENT, 4000, SERVER, 53, dns_message("A.Example")),
        udp(SERVER, 53, CLIENT, 4000, dns_message("A.Example", rcode=0, address=OUTSIDE)),
        udp(SERVER, 53, CLIENT, 4001, dns_message("v6.example", qtype=28, rcode=0, address="::7")),
        tcp(CLIENT, 4002, SERVER, 53, PSH | ACK, struct.pack(">H", len(over_tcp)) + over_tcp),
        udp(CLIENT, 4003, SERVER, 53, dns_message(b"\x1b[2J\n.example")),
        tcp(CLIENT, 4004, OUTSIDE, 443, PSH | ACK, client_hello("tls.example")),
        tcp(
            CLIENT, 4005, OUTSIDE, 80, PSH | ACK, b"GET / HTTP/1.1\r\nhost: web.example:80\r\n\r\n"
        ),
    ]
    traffic = traffic_in(pcap(timed(packets)))
    assert traffic.queries.select("query", "qtype", "rcode").rows() == [
        ("a.example", 1, 0),
        ("v6.example", 28, 0),
        ("b.example", 16, None),
        ("⠛[2j⠊.example", 1, None),
    ]
    answers = [(address_text(dst), name) for dst, name in traffic.answers.rows()]
    assert answers == [(OUTSIDE, "a.example"), ("::7", "v6.example")]
    assert traffic.requests["name"].to_list() == ["tls.example", "web.example"]


@pytest.mark.parametrize("write", [pcap, pcapng])
def test_a_cut_off_capture_is_read_up_to_the_cut_and_says_so(write):
    result = tellwhy.scan(write(SCAN)[:-9])
    assert (result.verdict, result.complete) == ("malicious", False)
    assert result.details["read"]["packets"] == 198
    assert "cut off in the middle of a packet" in result.reasons[-1].text


@pytest.mark.parametrize(
    ("capture", "cause"),
    [
        (pcap(SCAN, link=127), "link type 127 (IEEE 802.11 with radiotap)"),
        (pcapng(SCAN, link=999), "link type 999"),
        (pcap([]), "it holds no traffic"),
        (pcap(SCAN)[:20], "cut off in its header"),
        (pcap(SCAN, snap=22), "199 packets that are cut inside their headers"),
        (pcap(timed([bytes(12) + b"\x08\x06" + bytes(28)]), link=1), "not IP, such as ARP"),
        (b"\x0c\xa5\x01\x00" + bytes(99), "nfdump -o csv"),
    ],
)
def test_what_cannot_be_read_is_unscanned_and_named(capture, cause):
    result = tellwhy.scan(capture)
    assert (result.kind, result.verdict) == ("traffic", "unscanned")
    assert cause in result.error


def test_one_unknown_interface_leaves_the_result_incomplete():
    result = tellwhy.scan(pcapng(timed(TWO_SESSIONS)) + pcapng(SCAN, link=105))
    assert (result.verdict, result.complete) == ("benign", False)


def test_a_gzipped_capture_comes_through_a_pipe():
    command = [sys.executable, "-m", "tellwhy", "scan", "-", "--format", "jsonl"]
    done = subprocess.run(command, input=gzip.compress(pcap(SCAN)), capture_output=True)
    assert done.returncode == 1
    assert [host["name"] for host in json.loads(done.stdout)["children"]] == [CLIENT]
