import csv
import gzip
import io
import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.mail_reading.builders import mailbox, message, multipart, part

EXAMPLES = Path(__file__).parents[2] / "examples"
PHISH = EXAMPLES / "mail" / "account-on-hold.eml"
RECEIPT = EXAMPLES / "mail" / "receipt.eml"
SEALED = message("MIIB", content_type="application/pkcs7-mime")
COMMAND = [sys.executable, "-m", "tellwhy", "scan"]


def records(run):
    return [json.loads(line) for line in run.stdout.splitlines()]


def flagged(run):
    return [record["verdict"] != "benign" for record in records(run)]


def test_the_example_mail_is_judged_as_it_was_written(tellwhy):
    found = records(tellwhy("scan", EXAMPLES / "mail", "--format", "jsonl"))
    benign = [Path(record["source"]).name for record in found if record["verdict"] == "benign"]
    assert (len(found), benign) == (9, ["inbox.mbox#1", "inbox.mbox#2", "receipt.eml"])


@pytest.mark.parametrize(("kind", "file"), [("url", "links.txt"), ("text", "texts.txt")])
def test_each_example_list_has_three_good_lines_and_then_bad_ones(tellwhy, kind, file):
    verdicts = flagged(tellwhy("scan", "--kind", kind, EXAMPLES / file, "--format", "jsonl"))
    assert verdicts == [False] * 3 + [True] * (len(verdicts) - 3)


def test_a_record_has_the_fields_that_scripts_rely_on(tellwhy):
    (record,) = records(tellwhy("scan", PHISH, "--format", "jsonl"))
    assert (record["kind"], record["source"], record["name"]) == (
        "mail",
        str(PHISH),
        "Your account is on hold",
    )
    assert {"category", "score", "model_score", "decided_by", "complete"} <= record.keys()
    assert {"id", "weight", "evidence", "text"} <= record["reasons"][0].keys()
    assert record["children"][0]["name"].startswith("http://192.0.2.7/")


@pytest.mark.parametrize(
    ("inputs", "status"),
    [
        ([RECEIPT], 0),
        ([PHISH, RECEIPT], 1),
        ([RECEIPT, "-"], 2),
        ([PHISH, "-"], 1),
        ([RECEIPT, "missing.zip"], 2),
        ([PHISH, "missing.zip"], 1),
        ([RECEIPT, "--jobs", "0"], 2),
        ([RECEIPT, "--model", RECEIPT], 2),
    ],
)
def test_exit_status(tellwhy, inputs, status):
    assert tellwhy("scan", *inputs, stdin=SEALED).exit_code == status


def test_a_mistyped_file_gets_no_verdict_and_the_rest_is_scanned(tellwhy):
    run = tellwhy("scan", "invoice.zip", RECEIPT, "--format", "jsonl")
    assert "--kind url" in run.stderr
    assert [record["source"] for record in records(run)] == [str(RECEIPT)]


@pytest.mark.parametrize("arguments", [["hxxp://example[.]com/"], ["--kind", "url", "example.com"]])
def test_an_argument_can_be_a_link(tellwhy, arguments):
    (record,) = records(tellwhy("scan", *arguments, "--format", "jsonl"))
    assert (record["kind"], record["name"]) == ("url", "http://example.com/")


def test_with_no_argument_standard_input_is_read(tellwhy):
    assert flagged(tellwhy("scan", "--format", "jsonl", stdin=PHISH.read_bytes())) == [True]


def test_an_empty_folder_says_so(tellwhy, tmp_path):
    run = tellwhy("scan", tmp_path)
    assert (run.exit_code, run.stdout, run.stderr) == (0, "", "There was nothing to scan.\n")


def test_explain_gives_reasons_for_benign_items(tellwhy):
    assert "•" not in tellwhy("scan", RECEIPT).stdout
    assert "•" in tellwhy("scan", RECEIPT, "--explain").stdout


def test_the_terminal_gives_a_verdict_its_reasons_and_what_to_do(tellwhy):
    lines = tellwhy("scan", PHISH).stdout.splitlines()
    assert lines[0].endswith("phishing  Your account is on hold")
    assert 3 <= sum(line.startswith("  • ") for line in lines) <= 5
    assert any("What to do:" in line for line in lines)
    assert any("hxxp://192[.]0[.]2[.]7/" in line for line in lines)
    assert not any("http" in line for line in lines)


@pytest.mark.parametrize("format", ["text", "html"])
def test_an_item_read_in_part_is_not_presented_as_safe(tellwhy, format):
    raw = RECEIPT.read_bytes().replace(b"--receipt--", b"--receipt\n" + SEALED)
    shown = tellwhy("scan", "-", "--format", format, stdin=raw).stdout
    assert "nothing found in what could be read" in shown
    assert "encrypted" in shown


def test_a_long_run_shows_what_was_found_and_counts_the_rest(tellwhy):
    raw = mailbox(*[RECEIPT.read_bytes()] * 40, PHISH.read_bytes())
    shown = tellwhy("scan", "-", stdin=raw).stdout
    assert "Your account is on hold" in shown
    assert "has shipped" not in shown
    assert "Scanned 41 items" in shown
    assert "40 nothing found" in shown


def test_csv_has_a_row_for_each_item(tellwhy):
    run = tellwhy("scan", PHISH, RECEIPT, "--format", "csv")
    phish, receipt = csv.DictReader(io.StringIO(run.stdout))
    assert float(phish["score"]) > float(receipt["score"])
    assert phish["reasons"]
    assert phish["flagged_children"].startswith("http://192.0.2.7/")
    assert (receipt["verdict"], receipt["complete"], receipt["reasons"]) == ("benign", "true", "")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("format", ["text", "jsonl", "csv", "html"])
def test_a_file_name_that_is_not_text_loses_nothing(tellwhy, tmp_path, format):
    (tmp_path / os.fsdecode(b"caf\xe9.eml")).write_bytes(PHISH.read_bytes())
    assert "Your account is on hold" in tellwhy("scan", tmp_path, "--format", format).stdout


def test_several_processes_give_the_same_output(tellwhy, tmp_path):
    padded = multipart(part("Hi."), part("x " * 200_000, "text/plain; name=a.txt"))
    stored = mailbox(*[PHISH.read_bytes(), padded, RECEIPT.read_bytes()] * 4)
    (tmp_path / "cut.mbox.gz").write_bytes(gzip.compress(stored)[:-20])
    arguments = [
        "scan",
        EXAMPLES / "mail",
        "http://example.com/",
        tmp_path,
        "-",
        "--format",
        "jsonl",
    ]
    alone, shared = (tellwhy(*arguments, "--jobs", jobs, stdin=SEALED) for jobs in (1, 2))
    assert len(records(alone)) > 20
    assert (shared.exit_code, shared.stdout) == (alone.exit_code, alone.stdout)


def started(tmp_path, **options):
    """A scan that has written its first line, and has more to write than a pipe holds."""
    links = tmp_path / "links.txt"
    links.write_text("https://www.example.com/\n" * 10_000)
    arguments = [*COMMAND, "--kind", "url", links, "--format", "jsonl"]
    process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
    process.stdout.readline()
    return process


def test_a_reader_that_stops_early_ends_the_scan_quietly(tmp_path):
    with started(tmp_path) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 2)


@pytest.mark.skipif(sys.platform == "win32", reason="needs preexec_fn")
@pytest.mark.parametrize(("closed", "path", "status"), [(0, "-", 2), (1, PHISH, 1)])
def test_a_closed_standard_stream_still_gives_the_exit_status(closed, path, status):
    close = partial(os.close, closed)
    run = subprocess.run([*COMMAND, path], preexec_fn=close, stderr=subprocess.PIPE)
    assert (run.returncode, b"Traceback" in run.stderr) == (status, False)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_an_interrupted_scan_does_not_claim_a_finding(tmp_path):
    # A shell's background job inherits an ignored SIGINT.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with started(tmp_path, preexec_fn=listen) as process:
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)
