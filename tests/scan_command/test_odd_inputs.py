import binascii
import gzip
import io
import os
import subprocess
import sys

import pytest

import tellwhy
from tests.attachments.containers import zip_of
from tests.mail_reading.builders import message

BAD_LINK = "http://192.0.2.7/paypal/signin/verify.php"


@pytest.mark.parametrize("name", ["download", "invoice.pdf", "saved.eml", "notes.txt"])
@pytest.mark.parametrize("data", [b"", gzip.compress(b"")])
def test_an_empty_file_gets_no_verdict(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    result = tellwhy.scan(tmp_path / name)
    assert (result.verdict, result.error) == ("unscanned", "the file is empty")


def test_an_empty_file_in_an_archive_is_ordinary():
    result = tellwhy.scan(zip_of({"package/__init__.py": b""}))
    assert (result.verdict, result.complete) == ("benign", True)


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zip_of({"inner.zip": data})])
def test_deep_nesting_names_the_limit_once(pack):
    data = b"hello"
    for _ in range(20):
        data = pack(data)
    error = tellwhy.scan(data).error.removeprefix("nothing in it could be read: ")
    assert error == "nested deeper than the limit of 12 levels"


def test_a_file_uuencoded_in_the_text_is_an_attachment():
    line = binascii.b2a_uu(b"echo hello").decode()
    result = tellwhy.scan(message(f"See this.\n\nbegin 644 invoice.pdf.bat\n{line}`\nend\n"))
    assert [(child.name, child.flagged) for child in result.children] == [("invoice.pdf.bat", True)]
    assert not tellwhy.scan(message("We begin 700 metres up,\nand end at the lake.")).children


@pytest.mark.parametrize("content_type", ["message/partial; number=2", "message/external-body"])
def test_mail_whose_content_is_elsewhere_is_incomplete(content_type):
    assert not tellwhy.scan(message("AAAA", content_type=content_type)).complete


@pytest.mark.parametrize("name", ["links.json", "links.list", "notes.md"])
def test_links_count_in_any_text_that_is_given_on_its_own(tmp_path, name):
    (tmp_path / name).write_text(f'["{BAD_LINK}"]')
    assert tellwhy.scan(tmp_path / name).flagged
    assert not tellwhy.scan(zip_of({name: f'["{BAD_LINK}"]'})).flagged


@pytest.mark.parametrize("name", ["firewall.csv", "flows.txt", "events.jsonl"])
def test_traffic_in_an_unknown_layout_is_not_called_benign(tmp_path, name):
    rows = "When,From,To,Port\n" + "".join(f"10:00,10.0.0.5,10.0.0.9,{n}\n" for n in range(20))
    (tmp_path / name).write_text(rows)
    assert "unknown layout, which starts “When,From" in tellwhy.scan(tmp_path / name).error
    assert tellwhy.scan(zip_of({name: rows.encode()})).complete


@pytest.mark.parametrize("item", [None, io.StringIO("Subject: Hello")])
def test_python_is_told_what_can_be_scanned(item):
    with pytest.raises(tellwhy.TellwhyError, match="open in binary mode"):
        tellwhy.scan(item)


def test_a_list_of_links_needs_no_schemes():
    result = tellwhy.scan(b"example.com\npaypa1-secure.example/account/login\n")
    assert [(child.kind, child.flagged) for child in result.children] == [
        ("url", False),
        ("url", True),
    ]


@pytest.mark.parametrize("padding", [0, 200])
def test_a_body_pasted_without_headers_is_judged_on_its_wording(padding):
    scam = b"I am a barrister. My late client left millions, and you are his next of kin."
    scam += b"\nThis message is for its addressee." * padding
    assert tellwhy.scan(scam).category == "fraud"
    assert tellwhy.scan(bytearray(b"Running late, order me a coffee")).verdict == "benign"


def test_a_list_of_links_is_flagged_without_its_kind_but_not_as_an_attachment():
    good = "".join(f"https://www.example.com/{n}\nhttps://site{n}.example/\n" for n in "abcd")
    listed = f"{good}{BAD_LINK}\n".encode()
    assert "--kind url" in tellwhy.scan(listed).reasons[0].text
    assert not tellwhy.scan(b"https://www.example.com/\nhttps://www.example.org/").flagged
    assert not tellwhy.scan(zip_of({"blocked.txt": listed})).flagged


def test_a_disguised_name_is_seen_in_an_ascii_locale(tmp_path):
    (tmp_path / "report\u202efdp.bat").write_text("echo hello")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "tellwhy", "scan", tmp_path]
    run = subprocess.run(command, env=os.environ | ascii_only, capture_output=True, check=False)
    assert (run.returncode, b"<U+202E>" in run.stdout) == (1, True)
