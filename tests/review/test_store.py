import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import tellwhy
from tellwhy.core.errors import TellwhyError
from tellwhy.core.times import DAY
from tellwhy.site.store import audit, browsing
from tellwhy.site.store.decisions import decide
from tellwhy.site.store.entry import Entry
from tellwhy.site.store.kept import fetch
from tellwhy.site.store.quarantine import release
from tellwhy.site.store.recording import record
from tellwhy.site.store.retention import purge
from tests.programs.builders import program
from tests.review.builders import (
    FRAUD,
    LURE,
    PHISH,
    RECEIPT,
    arrive,
    entry,
    mail,
    queued,
    scanned,
    stored,
)
from tests.serve.stored import decided
from tests.site.builders import SITE, site_reasons
from tests.site.builders import mail as delivered

ON_HOLD, URGENT = "Your account is on hold", "Re: Urgent request"
FROM_ANOTHER = PHISH.replace(b"help@paypa1.example", b"care@other.example")


def test_flagged_mail_is_kept_as_it_came(store):
    kept = fetch(store, arrive(store))
    assert (kept.original, kept.result) == (PHISH, scanned(PHISH))
    assert kept.envelope.recipients == ("user@example.org",)


def test_no_file_holds_the_subject_or_text_of_benign_mail(sqlite, home):
    assert fetch(sqlite, arrive(sqlite, RECEIPT)) is None
    written = b"".join(path.read_bytes() for path in home.iterdir())
    assert b"orders@example.com" in written
    assert b"shipped" not in written


@pytest.mark.parametrize("cause", ["changed", "quarantined", "reported"])
def test_benign_mail_is_kept_for_a_cause(sqlite, cause):
    assert fetch(sqlite, arrive(sqlite, RECEIPT, **{cause: True})).original == RECEIPT


@pytest.mark.parametrize(("origin", "is_allowed"), [("milter", True), ("report", False)])
def test_reported_mail_unlocks_no_allow_list_when_it_is_scanned_again(
    sqlite, home, origin, is_allowed
):
    raw = delivered("<bo@fabrikam.example>")
    arrival = Entry(scanned(raw), raw, origin, reported=True)
    record(sqlite, [arrival])
    (home / "settings.toml").write_text(f'{SITE}[allow]\nsenders = "fabrikam.example"')
    [result] = tellwhy.Scanner(explain=True).judge([fetch(sqlite, arrival.id).artifact()])
    assert ("site.allowed" in site_reasons(result)) == is_allowed


def test_mail_that_was_read_in_part_is_kept_and_not_counted_as_benign(sqlite):
    record(sqlite, [Entry(replace(scanned(RECEIPT), complete=False), RECEIPT, "milter")])
    [row] = stored(sqlite, only="unread")
    assert fetch(sqlite, row.id).original == RECEIPT
    assert [count.outcome for count in browsing.daily_counts(sqlite, 2)] == ["incomplete"]


@settings(max_examples=20)
@given(
    st.text(st.characters(codec=None) | st.sampled_from("\0\ud800%_'"), max_size=20), st.binary()
)
def test_any_text_can_be_stored_and_searched_for(store, text, original):
    arrival = Entry(replace(scanned(PHISH), name=text), original, "api", sender=text)
    record(store, [arrival])
    assert fetch(store, arrival.id).original == original
    assert arrival.id in [row.id for row in stored(store, text)]


def test_search_needs_every_word_in_any_case_and_takes_wildcards_as_text(store):
    phish, receipt = arrive(store), arrive(store, RECEIPT, to="Zoë@example.org")
    found = {
        words: [row.id for row in stored(store, *words.split())]
        for words in ("HOLD paypa1", "192.0.2.7", "ZOË", "example", "hold orders", "%", "shipped")
    }
    assert list(found.values()) == [[phish], [phish], [receipt], [receipt, phish], [], [], []]


def test_the_queue_groups_copies_and_leads_with_the_highest_priority(store):
    for raw, priority in ((PHISH, 0.1), (FRAUD, 0.5), (RECEIPT, 1.0), (PHISH, 0.2)):
        arrive(store, raw, priority=priority)
    assert queued(store) == [(URGENT, 1), (ON_HOLD, 2)]


def test_copies_share_a_campaign_whatever_is_personal_in_them():
    def copy(name, number, raw=PHISH):
        raw = raw.replace(b"Subject: ", f"Subject: {name}, case #{number}: ".encode())
        return entry(raw.replace(b"88213", b"%d" % number), to=f"{name.lower()}.x@example.org")

    assert copy("Ana", 1).campaign == copy("Bo", 22, FROM_ANOTHER).campaign
    assert copy("Ana", 1).campaign != copy("Ana", 1, PHISH.replace(b".2.7/", b".2.9/")).campaign


def test_a_copy_with_a_harmful_file_is_not_cleared_with_the_sound_one(sqlite):
    link = f'<a href="{LURE}">Pay</a>'
    harmful, sound = (
        arrive(sqlite, mail(html=link, files=[file]), quarantined=True)
        for file in (("bill-1.pdf.exe", program()), ("bill-2.txt", b"Total: 12"))
    )
    decide(sqlite, sound, "legitimate", "ana", copies=True)
    assert {row.id: row.label for row in stored(sqlite)} == {harmful: None, sound: "legitimate"}


def test_a_forgery_is_no_copy_of_the_mail_whose_flagged_link_it_borrows():
    real, forged = (
        entry(delivered("<bo@fabrikam.com>", LURE, checks=outcome)) for outcome in ("pass", "fail")
    )
    assert real.result.children[0].flagged and real.campaign != forged.campaign


def test_different_pages_on_a_shared_host_are_different_campaigns():
    links = [f'<a href="https://docs.google.com/document/d/{page}">Open</a>' for page in "ab"]
    assert len({entry(mail(html=link)).campaign for link in links}) == 2


def test_strangers_at_one_free_provider_are_different_campaigns():
    senders = ("ana@gmail.com", "bo@gmail.com", "ana@firm.example", "bo@firm.example")
    assert len({entry(mail(sender=sender)).campaign for sender in senders}) == 3


def test_a_decision_covers_the_copies_that_had_come_and_teaches_once(store):
    _, seen, _ = arrive(store, FROM_ANOTHER), arrive(store), arrive(store)
    assert decide(store, seen, "unwanted", "ana", copies=True) == 2
    assert queued(store) == [(ON_HOLD, 1)]
    assert [(d.id, d.label, d.original) for d in decided(store)] == [(seen, "unwanted", PHISH)]
    assert [(row.actor, row.action) for row in audit.entries(store, limit=5)] == [
        ("ana", "decided")
    ]


def test_changing_to_legitimate_covers_only_the_same_sender(store):
    other, same, seen = arrive(store, FROM_ANOTHER), arrive(store), arrive(store)
    decide(store, seen, "unwanted", "ana", copies=True)
    decide(store, seen, "legitimate", "ana", copies=True)
    labels = {row.id: row.label for row in stored(store)}
    assert labels == {other: None, same: "legitimate", seen: "legitimate"}
    assert [row.id for row in browsing.waiting(store, 5)] == [other]


def test_mail_that_was_not_kept_cannot_be_decided(store):
    with pytest.raises(TellwhyError, match="No kept item"):
        decide(store, arrive(store, RECEIPT), "unwanted", "ana")


def test_a_message_is_released_once_and_stays_held_if_sending_fails(store, relay):
    id = arrive(store, quarantined=True)
    relay.failure = OSError("no relay")
    with pytest.raises(OSError, match="no relay"):
        release(store, id, relay.deliver, "ana")
    relay.failure = None

    def deliver_while_another_tries(message):
        with pytest.raises(TellwhyError, match="being released"):
            release(store, id, relay.deliver, "bo")
        relay.deliver(message)

    release(store, id, deliver_while_another_tries, "ana")
    with pytest.raises(TellwhyError, match="not in quarantine"):
        release(store, id, relay.deliver, "ana")
    assert [message.original for message in relay] == [PHISH]


def test_a_release_that_died_can_be_made_again_later(sqlite, relay, monkeypatch):
    id = arrive(sqlite, quarantined=True)
    relay.failure = SystemExit()
    with pytest.raises(SystemExit):
        release(sqlite, id, relay.deliver, "ana")
    relay.failure, later = None, time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    release(sqlite, id, relay.deliver, "ana")
    assert len(relay) == 1


def test_retention_spares_held_mail_until_it_is_called_unwanted(store, relay, monkeypatch):
    arrive(store, RECEIPT, days_ago=40), arrive(store, days_ago=40)
    unreviewed, wanted, unwanted, released = (
        arrive(store, days_ago=40, quarantined=True) for _ in range(4)
    )
    young = arrive(store, FRAUD)
    decide(store, wanted, "legitimate", "ana"), decide(store, unwanted, "unwanted", "ana")
    release(store, released, relay.deliver, "ana")

    assert purge(store, 30) == 3
    assert {row.id for row in stored(store)} == {unreviewed, wanted, unwanted, young}
    assert sorted(queued(store)) == [(URGENT, 1), (ON_HOLD, 1)]

    later = time.time() + 31 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    assert purge(store, 30) == 2
    assert {row.id for row in stored(store)} == {unreviewed, wanted}
    assert queued(store) == [(ON_HOLD, 1)]
    assert sum(row.number for row in browsing.daily_counts(store, 100)) == 7


def test_a_retention_longer_than_the_calendar_purges_nothing(store):
    arrive(store, days_ago=4000)
    assert purge(store, 100_000) == 0


def test_purged_text_is_gone_from_the_files(sqlite, home):
    arrive(sqlite, days_ago=2)
    purge(sqlite, 1)
    sqlite.close()
    assert b"unusual activity" not in b"".join(path.read_bytes() for path in home.iterdir())
