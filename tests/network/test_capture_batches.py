"""Captures that span many batches, pass a limit or are damaged."""

import tracemalloc

import dpkt
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tellwhy
from tellwhy.read.inputs import read_input
from tellwhy.read.network import assembly, frames
from tests.network.builders import (
    ACK,
    CLIENT,
    FIN,
    OUTSIDE,
    PSH,
    RST,
    SERVER,
    SYN,
    client_hello,
    dns_message,
    flows_in,
    pcap,
    pcapng,
    session,
    tcp,
    timed,
    traffic_in,
    udp,
)
from tests.network.captures import COLUMNS, SCAN, TWO_SESSIONS, in_small_batches

PACKETS = st.lists(
    st.tuples(
        st.booleans(),
        st.integers(50000, 50003),
        st.sampled_from([SYN, SYN | ACK, ACK, PSH | ACK, FIN | ACK, RST]),
        st.integers(0, 50),
    ),
    min_size=1,
    max_size=25,
)


def built(packets):
    return [
        tcp(*(CLIENT, port, SERVER, 80) if out else (SERVER, 80, CLIENT, port), flags, bytes(size))
        for out, port, flags, size in packets
    ]


@settings(max_examples=10)
@given(PACKETS, st.sampled_from([pcap, pcapng]))
def test_counts_agree_with_dpkt_however_the_stream_is_cut_into_batches(packets, write):
    packets = built(packets)
    with pytest.MonkeyPatch.context() as patch:
        in_small_batches(patch, 333)
        patch.setattr(assembly, "MOST_OPEN", 2)
        flows = traffic_in(write(timed(packets))).flows
    assert (flows["src_pkts"] + flows["dst_pkts"]).sum() == len(packets)
    payload = sum(len(dpkt.ip.IP(packet).data.data) for packet in packets)
    assert (flows["src_bytes"] + flows["dst_bytes"]).sum() == payload


@pytest.mark.parametrize("batch_bytes", [100, 10**6])
def test_a_lookup_or_a_request_is_new_after_a_pause_though_its_id_and_port_are_not(
    monkeypatch, batch_bytes
):
    monkeypatch.setattr(frames, "BATCH_BYTES", batch_bytes)
    question = udp(CLIENT, 4000, SERVER, 53, dns_message("a.example"))
    answer = udp(SERVER, 53, CLIENT, 4000, dns_message("a.example", rcode=0, address=OUTSIDE))
    hello = tcp(CLIENT, 4004, OUTSIDE, 443, PSH | ACK, client_hello("tls.example"))
    visit = timed([question, question, answer, hello, hello])
    traffic = traffic_in(pcap([(ts + 600 * n, frame) for n in range(3) for ts, frame in visit]))
    assert traffic.queries.select("query", "rcode").rows() == [("a.example", 0)] * 3
    assert traffic.requests["name"].to_list() == ["tls.example"] * 3


def test_ten_times_the_packets_of_the_same_conversations_take_no_more_memory(monkeypatch):
    monkeypatch.setattr(frames, "BATCH_BYTES", 100_000)
    monkeypatch.setattr(assembly, "_FEWEST_TO_MERGE", 0)
    talk = pcap([(0, udp(CLIENT, 20_000 + n, SERVER, 5000, b"hello")) for n in range(2000)])

    def peak(rounds):
        capture = talk + talk[24:] * rounds
        tracemalloc.start()
        flows, most = traffic_in(capture).flows, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert flows["src_pkts"].to_list() == [rounds + 1] * 2000
        return most

    usual = peak(10)
    assert peak(100) < usual + 500_000


def test_sections_that_keep_changing_their_byte_order_are_read_up_to_a_limit():
    both = pcapng(SCAN[:1]) + pcapng(SCAN[:1], order=">")
    assert tellwhy.scan(both * 50).complete
    result = tellwhy.scan(both * 60)
    assert (result.details["read"]["packets"], result.complete) == (101, False)


def test_flows_that_span_batches_stay_whole(monkeypatch):
    sessions = [session(CLIENT, 50000 + n, SERVER, 80) for n in range(4)]
    capture = pcap(timed([packet for step in zip(*sessions, strict=True) for packet in step]))
    whole = flows_in(capture, *COLUMNS)
    in_small_batches(monkeypatch, 200)
    monkeypatch.setattr(assembly, "MOST_OPEN", 4)
    assert flows_in(capture, *COLUMNS) == whole and len(whole) == 4


def test_past_the_limit_on_open_flows_the_quietest_end_early_and_no_packet_is_lost(monkeypatch):
    first, *rest = session(CLIENT, 50000, OUTSIDE, 443)
    others = [frame for _, frame in SCAN]
    in_small_batches(monkeypatch, 2000)
    monkeypatch.setattr(assembly, "MOST_OPEN", 20)
    capture = pcap(timed([first, *others, *rest]))
    flows = flows_in(capture, "dst", "src_pkts", "dst_pkts")
    assert [flow for flow in flows if flow[0] == OUTSIDE] == [(OUTSIDE, 1, 0), (OUTSIDE, 2, 3)]
    assert flows.count((SERVER, 1, 0)) == len(others)
    assert [host.category for host in tellwhy.scan(capture).children] == ["scan"]


@settings(max_examples=60)
@given(st.sampled_from([pcap, pcapng]), st.data())
def test_damage_is_never_an_internal_error(write, data):
    reply = udp(SERVER, 53, CLIENT, 4000, dns_message("a.example", rcode=0, address=OUTSIDE))
    hello = tcp(CLIENT, 4004, OUTSIDE, 443, PSH | ACK, client_hello("tls.example"))
    capture = bytearray(write(timed([reply, hello, TWO_SESSIONS[8]])))
    places = st.integers(12, len(capture) - 1)
    for at, byte in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), max_size=12)):
        capture[at] = byte
    (artifact,) = read_input(bytes(capture[: data.draw(places) + 1]))
    assert "could not be read" not in (artifact.error or "")
