"""What a site adds: its allow-list, its baseline and its own model."""

import json
import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tellwhy
from tellwhy.core.errors import TellwhyError
from tellwhy.detect.network import scene
from tellwhy.detect.network.flow_features import features_of_table
from tests.commands import run
from tests.network.builders import (
    CLIENT,
    OUTSIDE,
    SERVER,
    Flow,
    arrivals,
    beats,
    conn_records,
    letters,
    log,
    lookup,
    named,
    probe,
    strangers,
)

SCAN = [probe(n / 10, "REJ", dst=SERVER, dport=n + 1) for n in range(120)]
BEACON = [lookup(0, "hub.qzx-agent.net", answer=OUTSIDE), *map(Flow, beats(60, 60, 0.2))]
TUNNEL = [lookup(n, f"{letters(random.Random(n), 50)}.qzx-agent.net") for n in range(30)]


def allowing(home, *entries):
    home.mkdir()
    (home / "settings.toml").write_text(f"allowed_hosts = {json.dumps(entries)}")


@pytest.mark.parametrize(
    ("entry", "traffic"),
    [
        (CLIENT, SCAN),
        ("10.0.0.0/29", SCAN),
        ("10.0.0.1 - 10.0.0.6", SCAN),
        ("scanner.corp.example", [*SCAN, lookup(0, "scanner.corp.example", answer=CLIENT)]),
        (OUTSIDE, BEACON),
        ("*.QZX-Agent.net", BEACON),
        ("qzx-agent.net", TUNNEL),
    ],
)
def test_the_allow_list_takes_addresses_ranges_and_names(home, entry, traffic):
    assert list(tellwhy.Scanner().scan(log(traffic)).children)
    allowing(home, entry)
    assert named(traffic) == {}


def test_an_attack_on_an_allowed_host_is_still_reported(home):
    allowing(home, SERVER, "agent.net")
    assert named(SCAN) == {CLIENT: "scan"}
    assert named(TUNNEL) == {CLIENT: "dns_tunnel"}


def test_a_wrong_allow_list_entry_is_named(home):
    allowing(home, "10.0.0.300")
    with pytest.raises(TellwhyError, match=r"10\.0\.0\.300"):
        tellwhy.scan(log(SCAN))


def test_judging_hosts_a_few_at_a_time_changes_nothing(monkeypatch):
    browsing = [Flow(n, src=f"10.0.2.{n % 50}", dst=dst) for n, dst in enumerate(strangers(300))]
    calls = [Flow(at, src="10.0.0.6") for at in beats(60, 60, 0.2)]
    traffic = log(SCAN + browsing + calls)
    at_once = tellwhy.scan(traffic)
    monkeypatch.setattr(scene, "SHARE_ROWS", 200)
    assert tellwhy.scan(traffic) == at_once and len(at_once.children) == 2


def test_a_flood_too_large_to_judge_at_once_is_still_one_finding(monkeypatch):
    flood = [probe(n / 900, src=src, dst=SERVER) for n, src in enumerate(strangers(2100))]
    monkeypatch.setattr(scene, "SHARE_ROWS", 700)
    (host,) = tellwhy.scan(log(flood)).children
    assert "at least 700 addresses flooded it with 2,100 fruitless" in host.reasons[0].text
    assert len(host.timeline) == 1


def office_day(seed):
    chance, sites = random.Random(seed), strangers(30)
    return [
        Flow(at, f"10.0.0.{host}", chance.choice(sites), sent=chance.randrange(500, 9000))
        for host in range(1, 9)
        for at in arrivals(250, 40, seed * 10 + host)
    ]


def test_a_baseline_flags_departures_and_says_from_what(tmp_path):
    copy = [Flow(900, dst=SERVER, dport=445, sent=80_000_000, src_pkts=60_000, duration=100)]
    assert not tellwhy.Scanner().scan(log(office_day(2) + copy)).flagged
    (tmp_path / "conn.log").write_bytes(log(office_day(1)))
    learned = run("baseline", tmp_path / "conn.log")
    assert learned.exit_code == 0 and "8 hosts" in learned.output

    assert named(office_day(2)) == {}
    (host,) = tellwhy.scan(log(office_day(2) + copy)).children
    assert (host.name, host.verdict, host.category) == (CLIENT, "suspicious", "anomaly")
    assert "data sent, 80 MB against its own peak of " in host.reasons[0].text


def test_a_short_baseline_of_uneven_traffic_keeps_its_budget(tmp_path):
    def hour(seed, hosts):
        chance = random.Random(seed)
        sizes = (
            (at, host, chance.lognormvariate(12, 1.5))
            for at in (0, 300, 600, 900)
            for host in hosts
        )
        return [
            Flow(at, f"10.0.0.{host}", SERVER, sent=int(size), src_pkts=9000)
            for at, host, size in sizes
        ]

    (tmp_path / "conn.log").write_bytes(log(hour(1, range(11, 15))))
    assert "vouch only for" in run("baseline", tmp_path / "conn.log").output
    assert sum(len(named(hour(seed, range(11, 15)))) for seed in range(2, 14)) == 0


def test_a_baseline_notices_a_new_service_on_a_new_host(tmp_path):
    (tmp_path / "conn.log").write_bytes(log(office_day(1)))
    run("baseline", tmp_path / "conn.log")
    (host,) = tellwhy.scan(log([Flow(n, "10.0.0.77", dport=5938) for n in range(9)])).children
    assert "ports that the site never used, 9 (such as port 5938)" in host.reasons[0].text


def test_nothing_to_learn_from_changes_no_baseline(tmp_path, home):
    (tmp_path / "notes.txt").write_text("Buy milk.")
    refused = run("baseline", tmp_path / "notes.txt")
    assert refused.exit_code == 2 and "nothing here to learn from" in refused.output
    assert not home.exists()


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.integers(0, 9), st.integers(1, 3), st.integers(1, 3), st.booleans()),
        min_size=1,
    )
)
def test_window_features_equal_a_plain_count(rows):
    flows = [
        probe(at + n / 1000, "REJ" if refused else "S0", dst=f"10.0.1.{host}", dport=port)
        for n, (at, host, port, refused) in enumerate(rows)
    ]
    features = features_of_table(pl.DataFrame(conn_records(flows))).to_dicts()
    for flow, found in zip(flows, features, strict=True):
        before = [other for other in flows if other.at <= flow.at]
        recent = [o for o in before if o.at >= flow.at - 2 and o.dst == flow.dst]
        assert found["count"] == len(recent)
        refused = sum(other.state == "REJ" for other in recent) / len(recent)
        assert found["rerror_rate"] == pytest.approx(refused, abs=0.0051)
        assert found["dst_host_srv_count"] == sum(other.dport == flow.dport for other in before)


def test_a_model_trained_on_labelled_flows_scans_traffic(tmp_path):
    attack = [probe(500 + n / 50, "REJ", src="10.0.0.66", dport=n + 1) for n in range(300)]
    normal = office_day(1)[::4]
    labels = ["benign"] * len(normal) + ["scan"] * len(attack)
    table = pl.DataFrame(conn_records(normal + attack)).with_columns(label=pl.Series(labels))
    table.write_csv(tmp_path / "flows.csv")
    model = tmp_path / "flows.tellwhy"
    trained = run(
        "train", tmp_path / "flows.csv", "--label", "label", "--model", "tree", "--out", model
    )
    assert trained.exit_code == 0, trained.output

    too_small_for_the_rules = [probe(n / 50, "REJ", src=SERVER, dport=n + 1) for n in range(12)]
    traffic = log(office_day(2) + too_small_for_the_rules)
    assert named(traffic) == {}
    (host,) = tellwhy.Scanner(models=[model]).scan(traffic).children
    assert (host.name, host.category) == (SERVER, "scan")
    assert "flows for “scan”" in host.reasons[0].text and " = " in host.reasons[0].text
