import csv
import hashlib
import io
import json

import pytest

from tellwhy.detect.mail.history import Visit
from tellwhy.site.history import Sorted, note_senders
from tellwhy.site.home import Home
from tellwhy.site.store.decisions import decide
from tellwhy.site.store.entry import Entry
from tellwhy.site.store.recording import record
from tests.commands import run
from tests.review.builders import EXAMPLES, FRAUD, LURE, PHISH, RECEIPT, arrive, mail, scanned

ON_A_NAMED_HOST = PHISH.replace(b"192.0.2.7", b"login.paypa1-secure.example")


def export(*options):
    return run("export", *options, status=0).stdout


def rows(*options):
    return list(csv.DictReader(io.StringIO(export(*options))))


def values(*options):
    return {(row["type"], row["value"]) for row in rows(*options)}


def confirm(store, raw):
    decide(store, arrive(store, raw, reported=True), "unwanted", "ana")


def test_malicious_mail_gives_its_link(sqlite):
    arrive(sqlite, days_ago=9), arrive(sqlite), arrive(sqlite, RECEIPT)
    assert values() == {("url", LURE.partition("?")[0])}
    assert {(row["sightings"], row["confirmed"]) for row in rows()} == {("2", "false")}
    assert {row["sightings"] for row in rows("--days", "7")} == {"1"}
    assert rows("--confirmed") == []


def test_confirmed_mail_gives_its_addresses(sqlite):
    confirm(sqlite, FRAUD)
    addresses = {"md.office.desk41@freemail.example", "director.private@inbox-mail.example"}
    assert values("--confirmed") == {("email", address) for address in addresses}


def test_a_whole_host_is_given_only_once_confirmed(sqlite):
    host = ("domain", "login.paypa1-secure.example")
    arrive(sqlite, ON_A_NAMED_HOST)
    assert host not in values()
    confirm(sqlite, ON_A_NAMED_HOST)
    assert host in values()


def test_a_flagged_attachment_gives_its_hash(sqlite):
    script = b"WScript.Echo(1)"
    confirm(sqlite, mail(files=[("invoice.pdf.js", script), ("notes.txt", b"Minutes.")]))
    assert values() == {
        ("email", "a@sender.example"),
        ("sha256", hashlib.sha256(script).hexdigest()),
    }


def test_what_is_also_in_legitimate_mail_is_left_out(sqlite):
    arrive(sqlite)
    decide(sqlite, arrive(sqlite), "legitimate", "ana")
    assert rows() == []


def test_forged_and_reporting_senders_are_left_out(sqlite, home):
    (home / "settings.toml").write_text(
        'own_domains = ["corp.example"]\n[allow]\nsenders = ["a@ally.example"]'
    )
    for sender in ("ceo@hq.corp.example", "service@paypal.com", "a@ally.example", "x@gmail.com"):
        confirm(sqlite, mail(sender=sender))
    confirm(sqlite, (EXAMPLES / "reported-by-a-colleague.eml").read_bytes())
    assert {value for type, value in values() if type == "email"} == {"x@gmail.com"}


@pytest.mark.parametrize(
    ("link", "shared"),
    [
        ("http://lure.example:81/a?to=757365#user@example.org", ["http://lure.example:81/a"]),
        ("http://user%40example.org@lure.example/a", ["http://lure.example/a"]),
        ("http://lure.example/user@example.org", []),
        ("https://drive.google.com/uc?id=1a", ["https://drive.google.com/uc?id=1a"]),
        ("https://drive.google.com/uc?id=1a&to=user%40example.org", []),
        ("https://www.google.com/", []),
    ],
)
def test_a_link_names_no_recipient_and_blocks_no_well_known_site(sqlite, link, shared):
    pasted = Entry(scanned(link), link.encode(), "page", reported=True)
    record(sqlite, [pasted])
    decide(sqlite, pasted.id, "unwanted", "ana")
    assert [value for _, value in values() if value != "lure.example"] == shared


def test_a_sender_with_a_legitimate_history_is_left_out(sqlite, home):
    visit = Visit("a@sender.example", "", (), "", True, True, None)
    note_senders(Home(home), sqlite, [Sorted("digest", False, visit)])
    confirm(sqlite, mail(sender="a@sender.example"))
    assert rows() == []


def test_a_spreadsheet_finds_no_formula(sqlite):
    confirm(sqlite, mail(sender="=1+1@evil.example"))
    assert values() == {("email", "'=1+1@evil.example")}


@pytest.mark.full
def test_the_reference_library_accepts_the_bundle(sqlite):
    import stix2

    assert "objects" not in stix2.parse(export("--format", "stix"), version="2.1")
    confirm(sqlite, PHISH.replace(b"verify.php", b"it's.php"))
    confirm(sqlite, ON_A_NAMED_HOST)
    confirm(sqlite, mail(files=[("invoice.pdf.js", b"WScript.Echo(1)")]))
    patterns = [found.pattern for found in stix2.parse(export("--format", "stix")).objects]
    assert "[url:value = 'http://192.0.2.7/paypal/signin/it\\'s.php']" in patterns
    assert len({pattern.partition(":")[0] for pattern in patterns}) == 4


def test_an_indicator_keeps_its_stix_id(sqlite):
    def ids():
        return [found["id"] for found in json.loads(export("--format", "stix"))["objects"]]

    arrive(sqlite)
    first = ids()
    arrive(sqlite)
    assert ids() == first


def test_a_site_without_a_database_is_told_so_and_gets_none(home):
    outcome = run("export")
    assert (outcome.exit_code, home.exists()) == (2, False)
    assert "has no database" in outcome.output
