import shutil
from contextlib import closing
from pathlib import Path

import pytest

import tellwhy
from tellwhy.core.scores import log_odds
from tellwhy.learn.copies import group_copies
from tellwhy.site.history import learn_senders
from tellwhy.site.home import Home
from tellwhy.site.priority import priority
from tellwhy.site.store.browsing import waiting
from tellwhy.site.store.decisions import decide
from tellwhy.site.store.entry import Entry
from tellwhy.site.store.recording import record
from tellwhy.site.store.retention import purge
from tests.commands import run
from tests.review.postgres import Postgres
from tests.site.builders import JUNK, SITE, WORK, about, flagged, folder, mail, scan, site_reasons

NEW_WORK, NEW_JUNK = about(WORK, 20, seed=1), about(JUNK, 20, seed=1)
LURE = mail(
    "PayPal <service@paypa1-secure.xyz>",
    "Your account is suspended. Verify your password within 24 hours: http://192.0.2.7/login",
    checks="fail",
)


@pytest.fixture
def adapt(tmp_path):
    def on(legitimate, unwanted):
        place = tmp_path / str(len(list(tmp_path.iterdir())))
        good, bad = folder(place / "inbox", legitimate), folder(place / "junk", unwanted)
        return run("adapt", "--legitimate", *good.iterdir(), f"--unwanted={bad}")

    return on


@pytest.fixture(scope="module")
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.full)])
def store(configure, request):
    database = request.param == "postgres" and request.getfixturevalue("postgres").new_database()
    configure(f'{SITE}database = "{database}"' if database else SITE)
    with closing(Home().store()) as opened:
        yield opened


def hand_in(store, messages, label=None, origin="page"):
    results = tellwhy.Scanner().scan_all(messages)
    entries = [
        Entry(result, message, origin, reported=True)
        for result, message in zip(results, messages, strict=True)
    ]
    record(store, entries)
    for entry in entries if label else ():
        decide(store, entry.id, label, "tester")
    return [entry.id for entry in entries]


def test_adapting_learns_the_sites_junk_explains_it_and_can_be_undone(adapt):
    assert flagged(NEW_JUNK) <= 2
    done = adapt(about(WORK, 40), about(JUNK, 40))
    assert done.exit_code == 0
    assert "Before" in done.output and "is now in use" in done.output
    assert (flagged(NEW_WORK), flagged(NEW_JUNK), flagged([LURE])) == (0, 20, 1)
    result = scan(NEW_JUNK[0])
    assert result.reasons[0].id == "site.words"
    assert set(" ".join(result.reasons[0].marks).split()) <= set(JUNK)
    total = result.base + sum(reason.weight for reason in result.reasons if not reason.rule)
    assert total == pytest.approx(log_odds(result.model_score), abs=0.01)

    assert "shipped mail model is in use again" in run("retrain", "--roll-back").output
    assert flagged(NEW_JUNK) <= 2
    assert run("retrain", "--roll-back").exit_code == 2


def test_labels_without_a_pattern_show_no_gain_even_when_copied(adapt):
    messages = about(WORK, 40)
    copies = [m.replace(b"<1@", b"<%d@" % n) for m in messages for n in range(3)]
    output = adapt(copies[:60], copies[60:]).output
    missed = int(output.partition("After")[2].split("%)")[1].split()[0])
    assert missed > 40


def test_a_worse_model_is_not_put_to_use(adapt, home):
    adapt(about(WORK, 60), about(JUNK, 60))
    good = (home / "models" / "mail.tellwhy").read_bytes()
    # Each of these has words of its own, so only the model in use can know the others.
    few = [about(JUNK[start : start + 4], 1, seed=2)[0] for start in range(0, 24, 4)]
    assert "not put to use" in adapt(about(WORK, 6, seed=2), few).output
    assert (home / "models" / "mail.tellwhy").read_bytes() == good


def test_adapting_replaces_a_damaged_model(adapt, home):
    (home / "models").mkdir(parents=True)
    (home / "models" / "mail.tellwhy").write_bytes(b"cut off")
    assert "is now in use" in adapt(about(WORK, 12), about(JUNK, 12)).output
    assert flagged([LURE]) == 1


def test_a_larger_budget_lowers_the_threshold(adapt, configure):
    scores = []
    for budget in ("1%", "15%"):
        configure(f'false_alarm_budget = "{budget}"')
        assert "is now in use" in adapt(about(WORK, 40), about(JUNK, 40)).output
        scores.append(scan(NEW_WORK[0]).score)
    assert scores[1] > scores[0]


def test_a_junk_folder_inside_the_inbox_is_not_legitimate(tmp_path):
    inbox = folder(tmp_path / "Maildir", about(WORK, 3))
    junk = folder(inbox / ".Junk", about(JUNK, 2))
    (inbox / "notes.txt").write_text("milk")
    output = run("adapt", "--legitimate", inbox, "--unwanted", junk).output
    assert "Read 3 legitimate and 2 unwanted" in output
    assert "notes.txt: not mail" in output and "The model was kept" in output


def test_an_export_in_an_archive_earns_trust_like_a_folder(configure, tmp_path):
    configure(SITE)
    export = shutil.make_archive(tmp_path / "export", "zip", folder(tmp_path / "a", about(WORK, 3)))
    assert "3 earned trust" in run("adapt", "--legitimate", export).output


def test_a_wrong_call_learns_nothing(tmp_path, home):
    inbox, empty = folder(tmp_path / "inbox", about(WORK, 2)), folder(tmp_path / "empty", [])
    for arguments, message in (
        ((), "Give --legitimate"),
        (("--legitimate", "--unwanted", inbox), "needs some mail"),
        (("--legitimate", inbox, "--unwanted", tmp_path / "typo"), "no file or folder named"),
        (("--legitimate", inbox, "--unwanted", empty), "no mail is in"),
        (("--legitimate", inbox, "--unwanted", inbox), "given as both"),
    ):
        done = run("adapt", *arguments)
        assert (done.exit_code, message in done.output) == (2, True)
    assert not (home / "history").exists()


def test_decisions_retrain_the_model_and_reorder_the_queue(store):
    assert "there are 0" in run("retrain").output
    hand_in(store, about(JUNK, 12), "unwanted")
    hand_in(store, about(WORK, 12), "legitimate")
    hand_in(store, NEW_WORK[:1])
    (before,) = waiting(store, 5)
    assert "learned 24 new decisions" in run("retrain").output
    assert flagged(NEW_WORK) == 0 and (caught := flagged(NEW_JUNK)) >= 15
    assert waiting(store, 5)[0].priority != before.priority
    assert "there are 0" in run("retrain").output

    score = scan(NEW_JUNK[0]).score
    hand_in(store, about(JUNK, 10, seed=3), "unwanted")
    assert "learned 10 new decisions" in run("retrain").output
    assert scan(NEW_JUNK[0]).score > score and flagged(NEW_JUNK) >= caught
    assert "previous mail model" in run("retrain", "--roll-back").output
    assert scan(NEW_JUNK[0]).score == score


def test_decisions_that_contradict_earlier_ones_do_not_replace_the_model(store, home):
    hand_in(store, about(JUNK, 12), "unwanted")
    hand_in(store, about(WORK, 40), "legitimate")
    run("retrain")
    good = (home / "models" / "mail.tellwhy").read_bytes()
    hand_in(store, about(WORK, 60, seed=4), "unwanted")
    assert "the old one stays" in run("retrain").output
    assert (home / "models" / "mail.tellwhy").read_bytes() == good


def test_decisions_that_call_phishing_legitimate_do_not_replace_the_model(store, home):
    lines = (
        (Path(__file__).parents[2] / "training/written_mail/unwanted_phishing.txt")
        .read_text("utf-8")
        .splitlines()
    )
    lures = [line.split(" | ")[-2:] for line in lines if " | " in line][::4]
    sender = "PayPal <service@paypa1-secure.xyz>"
    hand_in(store, [mail(sender, body, subject=subject) for subject, body in lures], "legitimate")
    assert "misjudged plain mail" in run("retrain").output
    assert not (home / "models").exists()


def test_only_a_decision_earns_trust_and_it_can_be_taken_back(store):
    def reasons():
        learn_senders(Home(), store)
        return site_reasons(scan(mail("<rita@fabrikam.example>", "Another matter.")))

    message = mail("<rita@fabrikam.example>")
    hand_in(store, [message], "legitimate", origin="report")
    (id,) = hand_in(store, [message.replace(b"<1@", b"<2@")])
    assert reasons() == set()
    decide(store, id, "legitimate", "tester")
    assert reasons() == {"site.trusted"}
    decide(store, id, "unwanted", "tester")
    assert reasons() == set()
    decide(store, id, "legitimate", "tester")
    assert reasons() == {"site.trusted"}
    assert purge(store, -1) == 2
    assert reasons() == {"site.trusted"}


def test_doubtful_mail_comes_before_what_is_plain(configure):
    configure('executives = "Ann Lee"')
    doubtful = scan(mail("Ann Lee <a@other.example>"))
    assert priority(doubtful) > max(priority(scan(LURE)), priority(scan(NEW_WORK[0])))


def test_near_copies_and_threads_share_a_group():
    text = " ".join(WORK)
    texts = [f"Dear Ann {text}", f"Dear Bob {text}", " ".join(JUNK), "Agreed.", "", ""]
    first, copy, other, reply, *blank = group_copies(texts, [*"abccde"])
    assert first == copy and other == reply
    assert len({first, other, *blank}) == 4
