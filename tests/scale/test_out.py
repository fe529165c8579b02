"""`--out`: Parquet, and runs that stop."""

import json
import subprocess
import sys
from itertools import islice

import polars as pl
import pytest

from tellwhy.cli import scan as command
from tellwhy.cluster import resuming
from tests.scale.samples import EXAMPLES, records, write_links, write_mailbox, write_traffic

KILLED_AT_A_RENAME = """
import os, sys
from tellwhy.cli.main import main
from tellwhy.cluster import resuming
from tellwhy.read import items

def die(event, paths):
    if event == "os.rename" and str(paths[1]).endswith(sys.argv[1]):
        os._exit(9)

sys.addaudithook(die)
resuming.PART_SECONDS, items.RUN_BYTES = 0, 10_000
main(sys.argv[2:])
"""


@pytest.fixture
def stopped(tellwhy, monkeypatch):
    """Runs a scan that is interrupted after so many tasks."""

    def run(tasks, *arguments, stdin=None):
        scan = command.scan_shared

        def cut_short(*arguments):
            yield from islice(scan(*arguments), tasks)
            raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(command, "scan_shared", cut_short)
            patch.setattr(resuming, "PART_SECONDS", 0)
            done = tellwhy("scan", *arguments, stdin=stdin)
        assert done.exit_code == 130 and "same command" in done.stderr

    return run


@pytest.mark.parametrize("format", ["text", "jsonl", "csv", "html"])
def test_a_file_gets_what_standard_output_would(tellwhy, tmp_path, format):
    out = tmp_path / "new" / f"results.{format}"
    written = tellwhy("scan", EXAMPLES / "mail", "--out", out)
    assert (written.exit_code, written.stdout) == (1, "")
    assert out.read_bytes() == tellwhy("scan", EXAMPLES / "mail", "--format", format).stdout_bytes
    assert list(out.parent.iterdir()) == [out]


def test_parquet_holds_what_json_does(tellwhy, tmp_path):
    (tmp_path / "empty.eml").touch()
    inputs = [EXAMPLES / "mail", write_traffic(tmp_path / "conn.log"), tmp_path / "empty.eml"]
    tellwhy("scan", *inputs, "--format", "parquet", "--out", tmp_path / "results")
    rows = pl.read_parquet(tmp_path / "results").to_dicts()
    expected = records(tellwhy("scan", *inputs, "--format", "jsonl").stdout)
    for row, result in zip(rows, expected, strict=True):
        row |= {name: json.loads(row[name] or "null") for name in ("children", "details")}
        for kept, reason in zip(row.pop("reasons"), result.pop("reasons"), strict=True):
            assert reason.items() <= kept.items()
        assert result.items() <= row.items()


def test_no_results_are_still_a_table(tellwhy, tmp_path):
    tellwhy("scan", "--kind", "url", "-", "--out", tmp_path / "none.parquet", stdin="\n")
    table = pl.read_parquet(tmp_path / "none.parquet")
    assert table.is_empty() and "verdict" in table.columns


@pytest.mark.parametrize("format", ["jsonl", "csv", "text", "html"])
def test_a_stopped_run_goes_on_where_it_was(tellwhy, stopped, tmp_path, format):
    scan = [write_mailbox(tmp_path / "a.mbox"), EXAMPLES / "mail", "--format", format]
    out = tmp_path / "results"
    for _ in range(2):
        stopped(3, *scan, "--out", out)
    assert not out.exists()
    resumed = tellwhy("scan", *scan, "--out", out)
    assert "Resuming after" in resumed.stderr
    assert out.read_bytes() == tellwhy("scan", *scan).stdout_bytes
    assert not (tmp_path / "results.parts").exists()


def test_what_was_found_before_the_stop_still_sets_the_status(tellwhy, stopped, tmp_path):
    clean = tmp_path / "clean.txt"
    clean.write_text("https://www.wikipedia.org/\n" * 1000)
    scan = ["--kind", "url", EXAMPLES / "links.txt", clean, "--out", tmp_path / "out.jsonl"]
    stopped(2, *scan)
    assert (tellwhy("scan", *scan).exit_code, tellwhy("scan", *scan[:2], clean).exit_code) == (1, 0)


@pytest.mark.parametrize("moment", ["part", "whole"])
def test_a_run_killed_while_it_writes_leaves_nothing_behind(tellwhy, tmp_path, moment):
    out = tmp_path / "results" / "out.jsonl"
    scan = ["scan", "--kind", "url", write_links(tmp_path / "links.txt"), "--out", out]
    target = {"part": "00000003.part", "whole": out.name}[moment]
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_RENAME, target, *scan])
    assert killed.returncode == 9 and list(out.parent.rglob(f".{target}.*"))
    assert "Resuming after" in tellwhy(*scan).stderr
    assert out.read_bytes() == tellwhy(*scan[:4], "--format", "jsonl").stdout_bytes
    assert list(out.parent.iterdir()) == [out]


def test_what_is_not_yet_scanned_may_change(tellwhy, stopped, tmp_path):
    (tmp_path / "mail").mkdir()
    write_mailbox(tmp_path / "mail" / "2025.mbox")
    scan = [tmp_path / "mail", "--format", "csv"]
    stopped(3, *scan, "--out", tmp_path / "out")
    write_mailbox(tmp_path / "mail" / "2026.mbox", 20)
    assert "Resuming after" in tellwhy("scan", *scan, "--out", tmp_path / "out").stderr
    assert (tmp_path / "out").read_bytes() == tellwhy("scan", *scan).stdout_bytes


@pytest.mark.parametrize("change", ["input", "option", "settings", "part"])
def test_a_run_is_not_resumed_onto_anything_else(tellwhy, stopped, tmp_path, home, change):
    links = write_links(tmp_path / "links.txt")
    scan = ["--kind", "url", links, "--out", tmp_path / "out.jsonl"]
    stopped(3, *scan)
    if change == "input":
        links.write_text(links.read_text().replace("shop", "shoe"))
    elif change == "option":
        scan.append("--explain")
    elif change == "settings":
        home.mkdir()
        (home / "settings.toml").write_text('[block]\ndomains = ["example.org"]')
    else:
        (tmp_path / "out.jsonl.parts" / "00000001.part").unlink()
    refused = tellwhy("scan", *scan)
    assert refused.exit_code == 2 and "Cannot resume" in refused.stderr
    assert not (tmp_path / "out.jsonl").exists()


def test_what_is_piped_in_goes_on_only_if_it_is_the_same(tellwhy, stopped, tmp_path):
    mail, out = write_mailbox(tmp_path / "a.mbox").read_bytes(), tmp_path / "out.jsonl"
    stopped(3, "--out", out, stdin=mail)
    refused = tellwhy("scan", "--out", out, stdin=mail.replace(b"meeting", b"meetinG"))
    assert refused.exit_code == 2 and "not those that were scanned" in refused.stderr
    assert "Resuming after" in tellwhy("scan", "--out", out, stdin=mail).stderr
    assert out.read_bytes() == tellwhy("scan", "--format", "jsonl", stdin=mail).stdout_bytes


@pytest.mark.parametrize("out", ["mail/a.mbox", "mail/new/results.csv", "mail", "mail/a.mbox/x"])
def test_results_never_land_among_the_inputs(tellwhy, tmp_path, out):
    (tmp_path / "mail").mkdir()
    before = write_mailbox(tmp_path / "mail" / "a.mbox").read_bytes()
    assert tellwhy("scan", tmp_path / "mail", "--out", tmp_path / out).exit_code == 2
    assert [path.read_bytes() for path in (tmp_path / "mail").iterdir()] == [before]


def test_a_wrong_call_leaves_earlier_results_alone(tellwhy, tmp_path):
    out = tmp_path / "results.csv"
    out.write_text("earlier")
    assert tellwhy("scan", tmp_path / "missing.eml", "--out", out).exit_code == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
