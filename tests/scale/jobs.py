"""Jobs whose output must not depend on who does them."""

import hashlib
import json

from tellwhy.detect.network import detector, scene
from tellwhy.read.network import rows, zeek
from tests.scale import samples


def scan_with_the_callers_site(tellwhy, folder, home, monkeypatch, *workers):
    inputs = samples.write_mixed_folder(folder / "in")
    (inputs / "listed.txt").write_text("Nothing odd here.")
    (home / "hashes").mkdir(parents=True)
    (home / "hashes" / "bad.txt").write_text(hashlib.sha256(b"Nothing odd here.").hexdigest())
    (home / "settings.toml").write_text('[block]\nsenders = ["orders@shop.example"]')
    scan = ["scan", inputs, "--format", "jsonl", "--explain"]
    shared = tellwhy(*scan, *workers)
    assert shared.stdout == tellwhy(*scan).stdout
    results = samples.records(shared.stdout)
    blocked = [r for r in results if r["name"] in ("Hello", "listed.txt")]
    assert len(blocked) > 100 and {r["verdict"] for r in blocked} == {"malicious"}


def scan_traffic_by_host(tellwhy, folder, home, monkeypatch, *workers):
    scan = ["scan", samples.write_traffic(folder / "conn.log"), "--format", "jsonl"]
    monkeypatch.setattr(scene, "SHARE_ROWS", 3200)
    monkeypatch.setattr(rows, "BATCH_LETTERS", 50_000)
    monkeypatch.setattr(detector, "FEWEST_FLOWS_TO_SHARE", 0)
    alone = tellwhy(*scan)
    # Only a worker can parse or search now.
    monkeypatch.setattr(zeek, "add_records", None)
    monkeypatch.setattr(detector, "find_uploads", None)
    shared = tellwhy(*scan, *workers)
    assert shared.stdout == alone.stdout
    (result,) = samples.records(shared.stdout)
    assert {host["category"] for host in result["children"]} == {"scan", "beacon", "dos"}


def select_and_tune(tellwhy, folder, home, monkeypatch, *workers):
    train = ["train", samples.write_table(folder / "rows.csv"), "--label", "label"]
    train += ["--select", "ga", "--budget", 40, "--model", "tree", "--search", "random"]
    for name, options in {"alone": (), "shared": workers}.items():
        assert tellwhy(*train, "--trials", 3, "--out", folder / name, *options).exit_code == 0
    assert (folder / "shared").read_bytes() == (folder / "alone").read_bytes()


def audit(tellwhy, folder, home, monkeypatch, *workers):
    command = ["audit", "text", samples.write_texts(folder / "texts.csv"), "--text", "body"]
    command += ["--encoder", "none", "--queries", 30, "--format", "json"]
    alone, shared = (json.loads(tellwhy(*command, *each).stdout) for each in ((), workers))
    assert alone | {"seconds": 0} == shared | {"seconds": 0}
    assert shared["mean_queries"] > 1


SCANS = [scan_with_the_callers_site, scan_traffic_by_host]
SEARCHES = [select_and_tune, audit]
