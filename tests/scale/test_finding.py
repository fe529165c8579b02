"""How files are found and opened, by one process and by several."""

import json
import os
import subprocess
import sys

import pytest

from tests.scale.samples import MAILS, records, write_links, write_mailbox, write_traffic

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs pipes and symbolic links")


def scanned(tellwhy, *arguments):
    """The results, which `--jobs` must not change."""
    alone, shared = (tellwhy("scan", *arguments, "--format=jsonl", "--jobs", n) for n in (1, 2))
    assert (shared.exit_code, shared.stdout_bytes) == (alone.exit_code, alone.stdout_bytes)
    return records(alone.stdout)


@posix
def test_odd_entries_cost_only_themselves(tellwhy, tmp_path):
    for name in ("a.eml", "n" * 250, "z.eml"):
        (tmp_path / name).write_bytes(MAILS[0] + b"\n" * 9000)
    os.mkfifo(tmp_path / "fifo")
    for name, target in {"up": ".", "dangling": "nowhere", "self": "self"}.items():
        (tmp_path / name).symlink_to(target)
    found = {r["source"].rpartition("/")[2]: r["verdict"] for r in scanned(tellwhy, tmp_path)}
    assert found == {
        **dict.fromkeys(("a.eml", "n" * 250, "z.eml"), "malicious"),
        **dict.fromkeys(("fifo", "dangling", "self"), "unscanned"),
    }


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_no_text_is_shown_alike_in_a_file(tellwhy, tmp_path):
    mail = tmp_path / os.fsdecode(b"caf\xe9.eml")
    mail.write_bytes(MAILS[0])
    tellwhy("scan", mail, "--out", tmp_path / "out.txt")
    assert "caf<U+DCE9>.eml" in (tmp_path / "out.txt").read_text(encoding="utf-8")


def test_each_folders_logs_are_one_result_where_that_folder_ends(tellwhy, tmp_path):
    for day in ("monday", "monday/night", "tuesday"):
        (tmp_path / day).mkdir()
        write_traffic(tmp_path / day / "conn.log")
        (tmp_path / day / "z.eml").write_bytes(MAILS[0])
    found = [os.path.relpath(r["source"], tmp_path) for r in scanned(tellwhy, tmp_path)]
    expected = ["monday/night/z.eml", "monday/night", "monday/z.eml", "monday"]
    assert found == list(map(os.path.normpath, [*expected, "tuesday/z.eml", "tuesday"]))


def test_a_list_in_a_windows_code_page_is_read_alike_throughout(tellwhy, tmp_path):
    path = tmp_path / "texts.txt"
    path.write_text("The café will cost £5, see you there\n" * 400, encoding="cp1252")
    results = scanned(tellwhy, "--kind", "text", path)
    assert len(results) == 400 and "£5" in results[-1]["name"]


def test_long_text_output_is_the_same_from_workers(tellwhy, tmp_path):
    scan = ["scan", "--kind", "url", write_links(tmp_path / "links.txt")]
    alone = tellwhy(*scan).stdout
    assert alone.count("paypa1-login") >= 6 and "Scanned 2,990 items" in alone
    assert tellwhy(*scan, "--jobs", 2).stdout == alone


@pytest.mark.parametrize("name", [r"C:\mail\a.eml", "C:/mail/a.eml", r"\\server\share\a.eml"])
def test_a_mistyped_windows_path_is_no_link(tellwhy, name):
    refused = tellwhy("scan", name)
    assert (refused.exit_code, refused.stdout) == (2, "") and "no file" in refused.stderr


@posix
def test_workers_read_the_callers_standard_input_and_not_their_own(tmp_path):
    scan = [sys.executable, "-m", "tellwhy", "scan", "--format=jsonl", "--jobs=2"]
    (tmp_path / "zeros").write_bytes(bytes(4_000_000))  # So that there is work to share.
    with write_mailbox(tmp_path / "a.mbox", 20).open("rb") as mail:
        done = subprocess.run([*scan, "/dev/stdin", tmp_path], stdin=mail, capture_output=True)
    sources = [json.loads(line)["source"] for line in done.stdout.splitlines()]
    assert sources[:20] == [f"/dev/stdin#{number}" for number in range(1, 21)]
