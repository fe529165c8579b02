import random
import string
import time

import pytest
from fastapi.testclient import TestClient
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser

from tellwhy.core.errors import TellwhyError
from tellwhy.serve.review.sessions import COOKIE, new_cookie
from tellwhy.site.history import noted
from tellwhy.site.store.entry import Entry
from tellwhy.site.store.recording import record
from tests.review.builders import (
    EXAMPLES,
    FRAUD,
    LURE,
    PHISH,
    RECEIPT,
    TOKEN,
    arrive,
    mail,
    queued,
    scanned,
    stored,
)  # fmt: skip
from tests.serve.stored import decided


class Analyst:
    def __init__(self, app):
        self.client = TestClient(app)
        self.sign_in(TOKEN)
        self.csrf = self.open("").css_first("main").attrs["data-csrf"]

    def sign_in(self, token, **form):
        return self.client.post("/review/sign-in", data={"token": token, "name": "Ana", **form})

    def open(self, path):
        response = self.client.get(f"/review{path}")
        assert response.status_code == 200, response.text
        return LexborHTMLParser(response.text)

    def post(self, path):
        return self.client.post(f"/review{path}", data={"csrf": self.csrf})

    def check(self, data, **query):
        headers = {"content-type": "application/octet-stream", "x-csrf-token": self.csrf}
        response = self.client.post("/review/check", params=query, content=data, headers=headers)
        return LexborHTMLParser(response.text)


@pytest.fixture
def ana(app):
    return Analyst(app)


def texts(page, selector):
    return [" ".join(node.text().split()) for node in page.css(selector)]


def test_every_address_wants_a_session_and_every_action_the_csrf_token(app, ana, sqlite, relay):
    id = arrive(sqlite, quarantined=True)
    stranger = TestClient(app, follow_redirects=False)
    for path in ("", "/search", "/trends", "/audit", "/model", "/check", f"/items/{id}/original"):
        assert stranger.get(f"/review{path}").headers["location"].startswith("/review/sign-in")
    actions = [f"/items/{id}/release", f"/items/{id}/decide/legitimate", "/check", "/sign-out"]
    another_session = Analyst(app)
    for path in [*actions, "/model/retrain", "/model/roll-back"]:
        assert stranger.post(f"/review{path}", data={"csrf": ana.csrf}).status_code == 401
        for form in ({}, {"csrf": another_session.csrf}, {"csrf": "é"}):
            assert ana.client.post(f"/review{path}", data=form).status_code == 403
    assert relay == [] == list(decided(sqlite))


def test_a_wrong_token_is_refused_and_logged(ana):
    refusal = ana.sign_in("wröng")
    assert (refusal.status_code, "set-cookie" in refusal.headers) == (401, False)
    assert texts(ana.open("/audit"), "td b") == ["gave a wrong token", "signed in"]


def test_the_cookie_is_closed_to_scripts_and_other_sites(ana):
    cookie = ana.sign_in(TOKEN).history[0].headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and TOKEN not in cookie


@pytest.mark.parametrize("then", ["//example.net", "https://example.net/review", "/review/trends"])
def test_signing_in_leads_only_to_this_page(ana, then):
    location = ana.sign_in(TOKEN, then=then).history[0].headers["location"]
    assert location == (then if then == "/review/trends" else "/review")


def test_forged_expired_and_signed_out_cookies_open_nothing(app, ana, monkeypatch):
    def opens(cookie):
        return TestClient(app, cookies={COOKIE: cookie}).get("/review").url.path == "/review"

    signed_out, fresh = ana.client.cookies[COOKIE], new_cookie(TOKEN, "")
    ana.post("/sign-out")
    assert opens(fresh)
    assert not any(map(opens, [signed_out, new_cookie("another", ""), f"0{fresh}", "a.b"]))
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert not opens(fresh)


@pytest.mark.parametrize("path", ["", "/sign-in", "/items/00", "/items/zz", "/trends?days=0"])
def test_pages_and_errors_allow_nothing_inline_or_outside(ana, path):
    response = ana.client.get(f"/review{path}")
    policy = response.headers["content-security-policy"]
    assert {word for rule in policy.split(";") for word in rule.split()[1:]} == {"'none'", "'self'"}
    assert response.headers["cache-control"] == "no-store"
    assert response.status_code < 500


def test_an_item_shows_its_marked_words_its_links_and_its_weights(ana, sqlite):
    arrive(sqlite)
    page = ana.open("")
    assert {"PayPal <help@paypa1.example>", "verify your identity"} <= set(texts(page, "mark"))
    assert "leads to hxxp://192[.]0[.]2[.]7/" in texts(page, ".parts li")[0]
    assert "garden recipe" in texts(page, ".letter details")[0]
    weights = {f"{reason.weight:+.2f}" for reason in scanned(PHISH).reasons}
    assert weights <= set(texts(page, ".reasons .number"))


def test_an_enclosed_mail_is_shown_too(ana, sqlite):
    arrive(sqlite, (EXAMPLES / "reported-by-a-colleague.eml").read_bytes())
    assert texts(ana.open(""), ".letter h2") == ["The message", "Enclosed in it"]


def test_markup_in_a_mail_stays_text(ana, sqlite):
    markup = '<i id="planted">'
    html = f'{markup}<img src="https://a.example/"><a href="https://b.example/">&lt;i id=planted>'
    raw = mail(markup, "\"<i id='planted'>\" <a@example.net>", html, [(markup, b"text")])
    id = arrive(sqlite, raw, to=markup, reported=True)
    pages = [ana.open(f"/items/{id}"), ana.open(f"/search?q={markup}"), ana.check(raw, name=markup)]
    for page in pages:
        assert markup in page.text()
        assert not page.css("#planted, img, [href*='.example']")


def test_mail_that_was_cut_off_is_never_shown_as_clean(ana, sqlite):
    cut_off = replace(scanned(RECEIPT), verdict="unscanned", score=None, error="it is too large")
    record(sqlite, [Entry(cut_off, RECEIPT[:900], "milter")])
    page = ana.open("")
    assert texts(page, ".item .badge, .note") == ["not scanned", "It is too large."]


def test_legitimate_releases_the_held_copies_and_unwanted_none(ana, sqlite, relay):
    copies = [arrive(sqlite, quarantined=True) for _ in range(2)]
    fraud = arrive(sqlite, FRAUD, quarantined=True)
    assert "Marked 1 item unwanted." in ana.post(f"/items/{fraud}/decide/unwanted").text
    assert "legitimate, and released 2." in ana.post(f"/items/{copies[1]}/decide/legitimate").text
    assert [message.row.id for message in relay] == copies
    assert queued(sqlite) == []
    assert texts(ana.open("/audit"), "td bdi")[0] == "Ana at testclient"


def test_a_failed_release_says_why_and_leaves_the_mail_in_quarantine(ana, sqlite, relay):
    id = arrive(sqlite, quarantined=True)
    relay.failure = TellwhyError("The relay is down.")
    assert "still held. The relay is down." in ana.post(f"/items/{id}/decide/legitimate").text
    assert texts(ana.open("/search?only=held"), ".found a") == ["Your account is on hold"]


def test_the_original_is_a_download(ana, sqlite):
    response = ana.client.get(f"/review/items/{arrive(sqlite)}/original")
    assert response.content == PHISH
    assert response.headers["content-disposition"].startswith("attachment")


@pytest.mark.parametrize(
    ("data", "name", "titles"),
    [
        (PHISH, "saved.eml", ["Your account is on hold"]),
        (PHISH, "", ["Your account is on hold"]),
        (b" hxxp://example[.]com/a\r\n", "", ["hxxp://example[.]com/a"]),
        (b"example.com\n\nexample.net", "", ["2 items, worst first"]),
        (b"See you at noon.", "", ["See you at noon."]),
        ((EXAMPLES / "inbox.mbox").read_bytes(), "inbox.mbox", ["4 items, worst first"]),
        (b" ", "", ["That did not work"]),
        (b"example.com\n" * 201, "", ["That did not work"]),
    ],
    ids=["file", "mail", "link", "links", "text", "mailbox", "nothing", "too many"],
)
def test_checking_shows_a_result_and_stores_nothing(ana, sqlite, data, name, titles):
    assert texts(ana.check(data, name=name), "h1, h2")[:1] == titles
    assert stored(sqlite) == []


def test_a_dropped_file_is_judged_with_its_name(ana):
    assert "malware" in texts(ana.check(b"WScript.Echo(1)", name="invoice.pdf.js"), ".badge")[0]


def test_a_decision_on_what_was_checked_keeps_it(ana, sqlite):
    ana.check(RECEIPT, name="missed.eml", label="unwanted")
    ana.check(LURE.encode(), label="legitimate")
    made = list(decided(sqlite))
    assert [(d.kind, d.label) for d in made] == [("mail", "unwanted"), ("url", "legitimate")]
    assert texts(ana.open(f"/items/{made[1].id}"), "h1")[0].startswith("hxxp://192[.]0[.]2[.]7/")
    assert texts(ana.open("/trends"), ".card:last-child td.number") == ["0", "1", "1", "0"]


def test_a_decision_reaches_the_sender_history(ana, sqlite):
    ana.post(f"/items/{arrive(sqlite)}/decide/unwanted")
    assert [message.unwanted for message in noted(sqlite).values()] == [True]


def test_the_model_is_retrained_from_decisions_and_rolled_back(ana, home):
    assert "new decisions on mail; there are 0" in ana.post("/model/retrain").text
    chance = random.Random(0)
    for label, topic in [("unwanted", "Cheap gravel"), ("legitimate", "Team minutes")] * 12:
        words = ["".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(12)]
        raw = mail(f"{topic} {words[0]}", f"a@{words[1]}.example", " ".join(words))
        ana.check(raw, name="saved.eml", label=label)
    trial = LexborHTMLParser(ana.post("/model/retrain").text)
    assert texts(trial, ".note") == ["The model has learned 24 new decisions."]
    assert [figure.split(" of ")[1] for figure in texts(trial, "td.number")] == ["12"] * 4
    assert (home / "models" / "mail.tellwhy").exists()

    after = LexborHTMLParser(ana.post("/model/roll-back").text)
    assert texts(after, "td b") == ["rolled back", "retrained"]
    assert texts(after, "button[disabled]") == ["Roll back"]
    assert not (home / "models" / "mail.tellwhy").exists()


def test_search_takes_a_defanged_link_and_turns_pages(ana, sqlite):
    for _ in range(51):
        arrive(sqlite)
    arrive(sqlite, FRAUD)
    first = ana.open("/search?q=hxxp://192[.]0[.]2[.]7")
    second = ana.open("/search" + first.css_first("[rel=next]").attrs["href"])
    assert [len(page.css(".found a")) for page in (first, second)] == [50, 1]


def test_trends_count_the_days_asked_for(ana, sqlite):
    for raw, days_ago in ((PHISH, 0), (PHISH, 3), (RECEIPT, 3), (FRAUD, 20)):
        arrive(sqlite, raw, days_ago=days_ago)
    week = ana.open("/trends?days=7")
    assert texts(week, ".tile b") == ["2", "0", "0", "0", "1"]
    assert [block.attrs["y"] for block in week.css(".chart")[1].css("rect")] == ["1", "0", "1"]
