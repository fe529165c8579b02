"""Reading Zeek, Suricata, Argus, nfdump, CICFlowMeter and plain flow tables."""

import gzip
import io
import json
import re
from datetime import UTC, datetime

import polars as pl
import pytest

import tellwhy
from tellwhy.read import log_text
from tellwhy.read.network import rows
from tests.commands import run
from tests.network.builders import (
    CLIENT,
    SERVER,
    START,
    Flow,
    conn_records,
    flows_in,
    json_lines,
    lookup,
    named,
    probe,
    traffic_in,
    zeek_tsv,
)

COLUMNS = ("ts", "src", "sport", "dst", "dport", "proto", "duration", "src_pkts", "dst_pkts")
FLOW = (START, CLIENT, 50000, SERVER, 80, 6, 2.0, 10, 8)
RECORD = next(conn_records([Flow(0, dst=SERVER, dport=80, sport=50000, duration=2, dst_pkts=8)]))
RECORD_WITHOUT_ENDS = {name: v for name, v in RECORD.items() if not name.startswith("id.")}
SCAN = [probe(n / 10, "REJ", dport=n + 1) for n in range(120)]
ENDS = f'"src_ip":"{CLIENT}","src_port":50000,"dest_ip":"{SERVER}","dest_port":80,"proto":"TCP"'
WEB_REQUEST = {"ts": START, "id.orig_h": CLIENT, "id.resp_h": SERVER, "host": "a.example"}
PLAIN = (
    "ts,src,sport,dst,dport,proto,duration,src_bytes,dst_bytes,src_pkts,dst_pkts,state,service\n"
    f"2023-11-14 22:13:20,{CLIENT},50000,{SERVER},80,tcp,2.0,1420,4416,10,8,SF,http\n"
)
EVE = (
    f'{{"timestamp":"2023-11-14T23:59:00.000000+0100","event_type":"flow",{ENDS},'
    '"flow":{"pkts_toserver":10,"pkts_toclient":8,"bytes_toserver":1560,"bytes_toclient":4528,'
    '"start":"2023-11-14T23:13:20.000000+0100","end":"2023-11-14T23:13:22.000000+0100"},'
    '"tcp":{"tcp_flags_ts":"1b","tcp_flags_tc":"1b"}}\n'
).encode()


def parquet(text):
    file = io.BytesIO()
    pl.read_csv(text.encode(), try_parse_dates=True).write_parquet(file)
    return file.getvalue()


SAME_FLOW = {
    "Zeek TSV": zeek_tsv([RECORD]),
    "Zeek JSON": json_lines([RECORD]),
    "Zeek JSON with ISO times": json_lines([RECORD | {"ts": "2023-11-14T22:13:20.000000Z"}]),
    "Zeek JSON as an array": b"[" + json_lines([RECORD]) + b"]",
    "Zeek JSON as an indented array": json.dumps([RECORD], indent=2).encode(),
    "Zeek JSON with nested ends": json_lines(
        [RECORD_WITHOUT_ENDS | {"id": {k[3:]: v for k, v in RECORD.items() if k[:3] == "id."}}]
    ),
    "Zeek with marks of the sensor's choosing": zeek_tsv([RECORD | {"query": "NULL"}])
    .replace(b"\\x09\n", b"|\n#unset_field|NULL\n")
    .replace(b"\t", b"|"),
    "Zeek as CSV": pl.DataFrame([RECORD]).write_csv().encode(),
    "eve": EVE,
    "eve with its numbers in quotes": re.sub(rb"(?<=\":)(\d+)", rb'"\1"', EVE),
    "seconds with a decimal comma": PLAIN.replace(",", ";")
    .replace("2023-11-14 22:13:20", "1.700.000.000,000")
    .encode(),
    "Argus": (
        "StartTime,Dur,Proto,SrcAddr,Sport,Dir,DstAddr,Dport,State,TotPkts,TotBytes,SrcBytes,"
        "SrcPkts\n"
        "2023/11/14 22:13:19.000000,0,man,0,0,,0,0,STA,0,0,0,0\n"
        f"2023/11/14 22:13:20.000000,2,tcp,{CLIENT},50000, ->,{SERVER},80,FSPA_FSPA,18,6088,1560,"
        "10\n"
    ).encode(),
    "nfdump": (
        "ts,te,td,sa,da,sp,dp,pr,flg,ipkt,ibyt,opkt,obyt\n"
        f"2023-11-14 22:13:20,,2.0,{SERVER},{CLIENT},80,50000,TCP,...AP.SF,8,4416,0,0\n"
        f"2023-11-14 22:13:20,,2.0,{CLIENT},{SERVER},50000,80,TCP,...AP.SF,10,1420,0,0\n"
        "Summary\nflows,bytes,packets,avg_bps,avg_pps,avg_bpp\n2,5836,18,0,0,0"
    ).encode(),
    "newer nfdump": (
        "firstSeen,duration,proto,srcAddr,srcPort,dstAddr,dstPort,packets,bytes,flows\n"
        f"2023-11-14 22:13:20.000,2.000,6,{CLIENT},50000,{SERVER},80,10,1420,1\n"
        f"2023-11-14 22:13:20.010,1.500,6,{SERVER},80,{CLIENT},50000,8,4416,1\n"
    ).encode(),
    "CICFlowMeter": (
        "Flow ID, Source IP, Source Port, Destination IP, Destination Port, Protocol, Timestamp,"
        " Flow Duration, Total Fwd Packets, Total Backward Packets,Total Length of Fwd Packets,"
        " Total Length of Bwd Packets\n"
        f"x,{CLIENT},50000,{SERVER},80,6,14/11/2023 10:13:20 PM,2000000,10,8,900,4000\n"
    ).encode(),
    "plain CSV": PLAIN.encode(),
    "plain Parquet": parquet(PLAIN),
    "days and thousands marks": PLAIN.replace("2023-11-14 22:13:20", "45244.92592592593")
    .replace("50000", '"50,000"')
    .encode(),
    "gzip": gzip.compress(PLAIN.encode()),
    "a spreadsheet's": (
        "Flows at the gateway\r\n\r\n"
        + PLAIN.upper().replace(",", ";").replace("2.0", "2,0").replace("\n", "\r\n")
    )
    .replace("2023-11-14", "14.11.2023")
    .encode("utf-16"),
}


@pytest.mark.parametrize("name", SAME_FLOW)
def test_every_layout_gives_the_same_flow(name):
    assert flows_in(SAME_FLOW[name], *COLUMNS) == [FLOW]
    assert flows_in(SAME_FLOW[name], "src_bytes", "dst_bytes") == [(900, 4000)]
    assert tellwhy.scan(SAME_FLOW[name]).complete


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", ["Zeek JSON", "eve"])
def test_a_json_array_is_read_as_its_lines_are_and_up_to_a_cut(name, indent):
    array = json.dumps([json.loads(SAME_FLOW[name])] * 3, indent=indent).encode()
    assert flows_in(array, *COLUMNS) == [FLOW] * 3
    result = tellwhy.scan(array[:-30])
    assert (result.details["read"]["flows"], result.complete) == (2, False)


@pytest.mark.parametrize(
    ("written", "service"),
    [("quic,ssl", "ssl"), ("HTTP2", "http"), ("ftp-data", None), ("tftp", None), ("-ssl", None)],
)
def test_a_service_is_known_by_its_whole_name(written, service):
    assert flows_in(json_lines([RECORD | {"service": written}]), "service") == [(service,)]


def test_eve_gives_grouped_answers_and_quic_names_after_other_events():
    answer = {"type": "answer", "rrname": "a.example", "grouped": {"A": [SERVER], "AAAA": ["::7"]}}
    ends = json.loads(f'{{"timestamp":"2023-11-14T22:13:20.1+0000","flow_id":1,{ENDS}}}')
    events = [{"event_type": "smb"}] * 200
    events += [
        {"event_type": "dns", "dns": answer},
        {"event_type": "quic", "quic": {"sni": "b.io"}},
    ]
    traffic = traffic_in(json_lines(ends | event for event in events))
    assert traffic.answers["name"].to_list() == ["a.example"] * 2
    assert traffic.requests["name"].to_list() == ["b.io"]


def test_the_lines_before_one_that_is_too_long_are_kept(monkeypatch):
    monkeypatch.setattr(rows, "BATCH_LETTERS", 2000)
    monkeypatch.setattr(log_text, "LONGEST_RECORD", 1000)
    result = tellwhy.scan(json_lines([RECORD, RECORD, {"note": "x" * 5000}]))
    assert (result.details["read"]["flows"], result.complete) == (2, False)


def test_workers_report_damaged_rotations_as_one_process_does(tmp_path, monkeypatch):
    records, undated = list(conn_records(SCAN)), json_lines([RECORD | {"ts": "soon"}] * 20)
    monkeypatch.setattr(rows, "BATCH_LETTERS", len(undated) - 1)
    (tmp_path / "conn.0.log").write_bytes(undated + json_lines(records[:60]))
    (tmp_path / "conn.1.log.gz").write_bytes(gzip.compress(zeek_tsv(records[60:]))[:-4])
    (tmp_path / "conn.2.log").write_bytes(json_lines([RECORD]) + b"oops\n{")
    alone, shared = (run("scan", tmp_path, "--format=jsonl", "--jobs", n).stdout for n in (1, 2))
    assert shared == alone
    result = json.loads(shared)
    assert (result["details"]["read"]["flows"], result["complete"]) == (121, False)
    for cause in ("conn.0.log: the time “soon”", "conn.1.log: the gzip", "conn.2.log: it is cut"):
        assert cause in str(result["reasons"])


def test_a_folder_of_one_sensors_logs_is_one_result(tmp_path):
    records = list(conn_records(SCAN))
    for hour in range(12):
        rotation = gzip.compress(zeek_tsv(records[hour::12]))
        (tmp_path / f"conn.{hour:02}.log.gz").write_bytes(rotation)
    (tmp_path / "dns.log").write_bytes(zeek_tsv([lookup(0, "a.example")]))
    (tmp_path / "x509.log").write_bytes(json_lines([{"ts": START, "fingerprint": "ab"}] * 3))
    (tmp_path / "conn-summary.22-00-00-23-00-00.log").write_text(">== Total === 2023-11-14\n")
    (result,) = tellwhy.Scanner().scan_all([tmp_path])
    assert [(host.name, host.verdict) for host in result.children] == [(CLIENT, "malicious")]
    assert result.details["read"] == {"files": 15, "records": 124, "flows": 120, "dns_queries": 1}
    assert list(result.details["left_out"].values()) == [1, 3]
    assert result.complete


def test_zeek_logs_joined_into_one_file_keep_their_own_columns():
    traffic = traffic_in(zeek_tsv([RECORD]) + zeek_tsv([lookup(0, "a.example", answer=SERVER)]))
    assert (traffic.flows.height, traffic.queries.height, traffic.answers.height) == (1, 1, 1)


@pytest.mark.parametrize(
    "events",
    [
        ['"type":"query","id":1,"rrname":"A.example","rrtype":"TXT"'],
        [
            '"type":"request","id":1,"rcode":"NOERROR","queries":[{"rrname":"a.example","rrtype":"TXT"}]'
        ],
    ],
)
def test_eve_pairs_a_question_with_its_answer(events):
    answer = '"type":"answer","id":1,"rrname":"a.example","rrtype":"TXT","rcode":"NXDOMAIN"'
    lines = [
        f'{{"timestamp":"2023-11-14T22:13:20.1+0000","event_type":"dns",{ENDS},"dns":{{{dns}}}}}\n'
        for dns in (events[0].replace("A.", "a."), answer)
    ]
    queries = traffic_in("".join(lines).encode()).queries
    assert queries.select("query", "qtype", "rcode").rows() == [("a.example", 16, 3)]


@pytest.mark.parametrize(
    "write", [zeek_tsv, json_lines, lambda records: pl.DataFrame(records).write_csv().encode()]
)
def test_a_cut_off_log_is_read_up_to_the_cut_and_says_so(write):
    result = tellwhy.scan(write(list(conn_records(SCAN)))[:-60])
    assert (result.verdict, result.complete) == ("malicious", False)
    assert result.details["read"]["flows"] == 119
    assert "cut off" in result.reasons[-1].text


@pytest.mark.parametrize(
    ("data", "what"),
    [
        (
            json_lines([RECORD]) + b'{"ts": 1, "id\n' + json_lines([RECORD]),
            "not JSON objects",
        ),
        (zeek_tsv([RECORD, RECORD | {"id.resp_h": "10.0.0.999"}, RECORD]), "no readable time or"),
        ((PLAIN + "oops\n" + PLAIN).encode(), "no readable time or"),
    ],
)
def test_a_bad_line_is_counted_and_the_rest_is_read(data, what):
    result = tellwhy.scan(data)
    assert (result.details["read"]["flows"], result.complete) == (2, False)
    ((lost, count),) = result.details["left_out"].items()
    assert what in lost and count == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"ts,src,sport,dst,dport,proto\n1,10.0.0.1,1,10.0.0.2,2,tcp\n", "lacks src_bytes"),
        (parquet("name,age\nx,1\n"), "name, age"),
        (parquet(PLAIN)[:-20], "cut off or damaged"),
        (zeek_tsv([{"ts": START, "name": "bad_checksum"}]), "holds no flows"),
        (zeek_tsv([WEB_REQUEST]), "only web requests"),
        (PLAIN.replace("2023-11-14", "03/04/2023").encode(), "day or the month first"),
        (PLAIN.replace("2023-11-14 ", "").encode(), "not a date"),
        (PLAIN.replace("tcp", "").encode(), "no known protocol"),
        (b"Date first seen     Duration Proto   Src IP Addr:Port\n", "nfdump -o csv"),
        (b"22:13:20.000001 IP 10.0.0.5.50000 > 10.0.0.9.80: Flags [S]\n", "tcpdump's text"),
        (PLAIN.splitlines()[0].encode(), "holds no traffic"),
    ],
)
def test_an_unknown_layout_is_unscanned_and_named(data, cause):
    result = tellwhy.scan(data)
    assert (result.kind, result.verdict) == ("traffic", "unscanned")
    assert cause in result.error


def test_times_to_the_minute_do_not_make_a_flood_of_retries():
    minute = datetime.fromtimestamp(START, UTC).strftime("%Y-%m-%d %H:%M")
    lines = [f"{minute},{CLIENT},{40000 + n},{SERVER},80,tcp,0,60,0,1,0,S0," for n in range(600)]
    assert named("\n".join([PLAIN.splitlines()[0], *lines]).encode()) == {}
