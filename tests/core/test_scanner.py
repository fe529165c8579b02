import dataclasses
import gc
import gzip
import math
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import tellwhy
from tellwhy.core.artifact import Artifact
from tellwhy.core.signal import Batch
from tellwhy.detect.mail import message
from tellwhy.read.inputs import read_input
from tellwhy.read.links import link_artifact
from tellwhy.read.texts import text_artifact
from tellwhy.scanner.tree import TreeScanner, batches
from tellwhy.site.home import Home

EXAMPLES = Path(__file__).parents[2] / "examples"
PHISH = EXAMPLES / "mail" / "account-on-hold.eml"
RECEIPT = EXAMPLES / "mail" / "receipt.eml"


def everything(scanner):
    return [
        *scanner.scan_all([EXAMPLES / "mail"]),
        *scanner.scan_all([EXAMPLES / "links.txt"], kind="url"),
        *scanner.scan_all([EXAMPLES / "texts.txt"], kind="text"),
    ]


def test_the_reasons_add_up_to_the_models_score():
    results = [r for top in everything(tellwhy.Scanner(explain=True)) for r in top.walk()]
    scored = [result for result in results if result.model_score is not None]
    assert {result.kind for result in scored} == {"mail", "url", "text"}
    for result in scored:
        total = result.base + sum(reason.weight for reason in result.reasons if not reason.rule)
        assert 1 / (1 + math.exp(-total)) == pytest.approx(result.model_score, abs=1e-4)
        sizes = [abs(reason.weight) for reason in result.reasons]
        assert sizes == sorted(sizes, reverse=True)


def test_an_item_gets_the_same_result_alone_as_in_a_batch():
    scanner = tellwhy.Scanner()
    paths = sorted((EXAMPLES / "mail").glob("*.eml"))
    assert list(scanner.scan_all(paths)) == [scanner.scan(path) for path in paths]


def test_paths_bytes_streams_and_gzip_agree():
    data = PHISH.read_bytes()
    with PHISH.open("rb") as stream:
        items = [PHISH, str(PHISH), data, stream, gzip.compress(data)]
        assert len({tellwhy.scan(item).score for item in items}) == 1


def test_a_cut_off_gzip_is_never_complete():
    result = tellwhy.scan(gzip.compress(RECEIPT.read_bytes())[:-40])
    assert not result.complete
    assert any("gzip" in reason.text for reason in result.reasons)


def test_a_mistyped_name_and_a_whole_mailbox_are_errors():
    with pytest.raises(tellwhy.TellwhyError, match="no file"):
        tellwhy.scan("invoice.zip")
    with pytest.raises(tellwhy.TellwhyError, match="scan_all"):
        tellwhy.scan(EXAMPLES / "mail" / "inbox.mbox")


def test_a_failing_detector_costs_one_item(monkeypatch):
    read_wordings = message.read_wordings

    def fail_on_the_receipt(texts):
        if any("has shipped" in text for text in texts):
            raise RuntimeError("broken")
        return read_wordings(texts)

    monkeypatch.setattr(message, "read_wordings", fail_on_the_receipt)
    before, failed, after = tellwhy.Scanner().scan_all([PHISH, RECEIPT, PHISH])
    assert (failed.verdict, failed.score, failed.complete) == ("unscanned", None, False)
    assert "broken" in failed.error
    assert before == after
    assert before.flagged


def test_scanning_opens_no_socket_and_writes_nothing(monkeypatch, home):
    opened = []
    monkeypatch.setattr(socket, "socket", lambda *arguments, **options: opened.append(arguments))
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda *arguments, **options: opened.append(arguments)
    )
    assert all(result.verdict != "unscanned" for result in everything(tellwhy.Scanner()))
    assert opened == []
    assert not home.exists()


def test_scanning_mail_loads_no_heavy_library():
    script = "import sys, tellwhy; tellwhy.scan(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, PHISH], text=True).split()
    assert not {"sklearn", "lightgbm", "numba", "scipy", "torch", "polars", "PIL"} & set(loaded)


def test_wrong_settings_are_named(home):
    home.mkdir()
    (home / "settings.toml").write_text('authentication_server = "mx.example.org"')
    with pytest.raises(tellwhy.TellwhyError, match=r"settings\.toml.*authentication_server"):
        tellwhy.Scanner()


def test_a_damaged_model_ends_a_scan_unless_failures_are_taken_over(home):
    (home / "models").mkdir(parents=True)
    (home / "models" / "text.tellwhy").write_bytes(b"cut short")
    with pytest.raises(tellwhy.TellwhyError, match="damaged"):
        tellwhy.Scanner().scan("See you at five", kind="text")
    scanner = TreeScanner(Home().knowledge(), on_failure=lambda error: "ask the admin")
    text, link = scanner.judge([text_artifact("Hello"), link_artifact("https://example.com/")])
    assert (text.verdict, text.error, link.verdict) == ("unscanned", "ask the admin", "benign")


def test_an_item_on_which_even_the_rules_fail_is_unscanned():
    class BrokenLists:
        def check(self, *arguments):
            raise RuntimeError("broken")

    knowledge = dataclasses.replace(Home().knowledge(), file_lists=BrokenLists())
    artifacts = [*read_input(RECEIPT), link_artifact("https://example.com/")]
    mail, link = TreeScanner(knowledge).judge(artifacts)
    assert (mail.verdict, mail.complete, link.verdict) == ("unscanned", False, "benign")
    assert "broken" in mail.error


@pytest.mark.parametrize(
    ("inputs", "kind"), [("mail", None), ("links.txt", "url"), ("texts.txt", "text")]
)
def test_a_batch_is_freed_without_the_garbage_collector(inputs, kind):
    scanner = tellwhy.Scanner(explain=True)
    gc.collect()
    gc.disable()
    try:
        before = sum(type(held) is Batch for held in gc.get_objects())
        assert list(scanner.scan_all([EXAMPLES / inputs], kind=kind))
        assert sum(type(held) is Batch for held in gc.get_objects()) == before
    finally:
        gc.enable()


def test_a_scan_keeps_no_compiled_code(monkeypatch):
    from tellwhy.learn.predictors import compiling

    kept, read_wordings = [], message.read_wordings
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(compiling, "njit", lambda kernel, cache, **options: kept.append(cache))
    monkeypatch.setattr(
        message, "read_wordings", lambda texts: compiling.compiled(math.exp) or read_wordings(texts)
    )
    tellwhy.scan(RECEIPT)
    compiling.compiled(math.exp)
    assert kept == [False, True]


def test_many_parts_unread_for_one_cause_do_not_crowd_out_another():
    parts = [Artifact("file", f"{number}.class", error="cannot be opened") for number in range(20)]
    parts.append(Artifact("file", "secret.doc", error="it is encrypted"))
    (link := link_artifact("https://example.com/")).children = parts
    (result,) = tellwhy.Scanner().judge([link])
    unread = [reason.evidence for reason in result.reasons if reason.id == "unread"]
    assert (result.complete, unread) == (False, ["0.class", "1.class", "2.class", "secret.doc"])


@pytest.mark.parametrize("read", [link_artifact, text_artifact])
def test_a_batch_of_long_lines_stays_short(read):
    artifact = read("https://example.com/" + "a" * 90_000)
    assert max(map(len, batches([artifact] * 1000))) < 50
