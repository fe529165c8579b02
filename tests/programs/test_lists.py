import gzip
import hashlib
import sys
from email.message import EmailMessage

import pytest

import tellwhy
from tellwhy.core.errors import TellwhyError
from tellwhy.site import file_lists
from tests.attachments.containers import zip_of
from tests.programs.builders import program

NOTE = b"An ordinary note with the word PINEAPPLE in it.\n"
MD5, SHA1, SHA256 = (hashlib.new(name, NOTE).hexdigest() for name in ("md5", "sha1", "sha256"))
RULE = 'rule Fruit { meta: description = "A test." strings: $a = "PINEAPPLE" condition: $a }'


def scanner_with(home, name, content):
    path = home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return tellwhy.Scanner()


@pytest.mark.parametrize(
    "saved",
    [
        MD5,
        f"# feed\r\n\r\n{SHA1.upper()}\r\n",
        f"{SHA256} *note.txt\n",
        f"SHA256 (note.txt) = {SHA256}\n",
        f'Bad files\nseen;hash;name\n"2024-01-01";"{SHA256}";"Café"\n'.encode("cp1252"),
        f"Algorithm Hash Path\r\nSHA256 {SHA256.upper()} C:\\note.txt\r\n".encode("utf-16"),
        f"{MD5}\r{'0' * 32}\r".encode("utf-8-sig"),
        f"{MD5}:{len(NOTE)}:Test.Note\n",
        f"\x1b[01;31m{MD5}\x1b[m note.txt\n",
    ],
)
def test_a_listed_hash_convicts_however_the_list_was_saved(home, saved):
    scanner = scanner_with(home, "hashes/feed.txt", saved)
    result = scanner.scan(NOTE)
    assert (result.verdict, result.category) == ("malicious", "malware")
    assert result.decided_by == "lists.hash"
    assert "feed.txt" in result.reasons[0].text
    assert scanner.scan(NOTE + b".").verdict == "benign"


@pytest.mark.parametrize(
    "data",
    [
        program(),
        b"\x7fELF" + bytes(99),
        bytes(range(256)),
        zip_of({"note.txt": NOTE}),
        gzip.compress(NOTE),
    ],
    ids=["program", "elf", "unknown", "zip", "gzip"],
)
def test_lists_apply_to_every_file(home, data):
    scanner = scanner_with(home, "hashes/feed", hashlib.sha256(data).hexdigest())
    assert scanner.scan(data).verdict == "malicious"


def test_a_listed_file_convicts_the_mail_that_holds_it(home):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "a@example.com", "b@example.com", "Notes"
    mail.set_content("The notes are attached.")
    mail.add_attachment(
        zip_of({"note.txt": NOTE}), maintype="application", subtype="zip", filename="notes.zip"
    )
    result = scanner_with(home, "hashes/feed.txt", MD5).scan(mail.as_bytes())
    assert (result.kind, result.verdict) == ("mail", "malicious")


@pytest.mark.parametrize("saved", [f"# {MD5}\n", "", "first_seen,sha256\n"])
def test_a_list_may_be_empty(home, saved):
    assert scanner_with(home, "hashes/feed.txt", saved).scan(NOTE).verdict == "benign"


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (f"{MD5}\n{SHA256[:-1]}\n", "Line 2 of .* has a hash of 63 digits"),
        ("evil.example\n", "holds no MD5, SHA-1 or SHA-256 hash"),
        (zip_of({"note.txt": MD5}), "is not text"),
    ],
    ids=["short", "none", "zipped"],
)
def test_a_faulty_list_is_an_error(home, saved, cause):
    with pytest.raises(TellwhyError, match=cause):
        scanner_with(home, "hashes/feed.txt", saved)


def test_yara_rules_without_the_extra_are_an_error(home, monkeypatch):
    monkeypatch.setitem(sys.modules, "yara_x", None)
    with pytest.raises(TellwhyError, match=r"tellwhy\[yara\]"):
        scanner_with(home, "yara/fruit.yar", RULE)


@pytest.mark.full
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_yara_rule_convicts_inside_an_archive(home, encoding):
    scanner = scanner_with(home, "yara/pack/fruit.YARA", RULE.encode(encoding))
    result = scanner.scan(zip_of({"note.txt": NOTE}))
    assert result.verdict == "malicious"
    assert "YARA rule Fruit (A test)" in result.children[0].reasons[0].text
    assert scanner.scan(program()).verdict == "benign"


@pytest.mark.full
def test_a_yara_rule_can_use_modules_and_the_name_and_only_raise_suspicion(home, tmp_path):
    rule = """import "pe" rule Fruit { meta: verdict = "suspicious"
              condition: pe.imports("kernel32.dll", "ReadFile") and extension == ".scr" }"""
    scanner_with(home, "yara/first.yar", RULE)
    scanner = scanner_with(home, "yara/second.yar", rule)
    for name, verdict in (("saver.SCR", "suspicious"), ("tool.exe", "benign")):
        (tmp_path / name).write_bytes(program())
        assert scanner.scan(tmp_path / name).verdict == verdict


@pytest.mark.full
def test_a_faulty_yara_rule_is_named(home):
    with pytest.raises(TellwhyError, match=r"broken\.yar, line 2: unknown identifier"):
        scanner_with(home, "yara/broken.yar", "rule Broken {\n condition: nonsense }")


@pytest.mark.full
def test_a_yara_rule_that_never_ends_is_stopped(home, monkeypatch):
    monkeypatch.setattr(file_lists, "YARA_SECONDS", 1)
    rule = "rule Slow { condition: for any i in (0..filesize * 10000000000) : (uint8(i) == 255) }"
    result = scanner_with(home, "yara/slow.yar", rule).scan(NOTE)
    assert not result.complete
    assert "limit of 1 seconds" in " ".join(reason.text for reason in result.reasons)
