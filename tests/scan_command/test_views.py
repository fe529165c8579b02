import csv
import io
import json
import sys
import unicodedata

import click
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from tellwhy.core.result import Event, Reason, Result
from tellwhy.report import html as html_report
from tellwhy.report import progress
from tellwhy.report.records import csv_rows, json_lines
from tellwhy.report.safe import defanged
from tellwhy.report.tally import Tally
from tellwhy.report.terminal import terminal_view

HOSTILE = st.lists(
    st.sampled_from(
        [
            *("<script>x()</script>", "<a href=//x>", '"><img src=x>', "{{ 7 }}", "=1+1", "@SUM("),
            *("\x1b[2J", "\x9b", "\r", "\n", "\x85", "\u2028", "\u202e", "\t", " ", ";", '"'),
            *("HTTP://evil.example/", "?to=https://evil.example", "word"),
        ]
    ),
    min_size=1,
    max_size=6,
).map("".join)


def result(name="Subject", kind="mail", verdict="malicious", reasons=(), children=(), **more):
    category = None if verdict == "benign" else "phishing"
    return Result(
        kind, name, name, verdict, category, 0.9, 0.9, "model", True, reasons, children, **more
    )


def full_of(text):
    reasons = (Reason("id", 2.0, text + "!", text, (text,)),)
    return result(
        text,
        reasons=reasons,
        children=(result(text, "url", reasons=reasons), result(text, "file", "benign")),
        details={"claims_to_be": text},
        timeline=(Event("", "", text, text),),
        excerpt=text,
    )


def counted(results):
    tally = Tally()
    tally.add(results)
    return tally


def terminal(*results):
    return click.unstyle("".join(terminal_view([list(results)], counted(results), 100)))


def page(*results):
    return LexborHTMLParser(b"".join(html_report.html_view([list(results)], counted(results))))


def steers(text):
    return any(unicodedata.category(c) in ("Cc", "Cf", "Zl") for c in text.replace("\n", ""))


@given(HOSTILE)
def test_scanned_text_cannot_steer_a_terminal_or_be_clicked(text):
    shown = terminal(full_of(text))
    assert not steers(shown)
    assert "\x1b[2J" not in "".join(terminal_view([[full_of(text)]], Tally(), 100))
    assert "http" not in shown.lower()


@settings(max_examples=50)
@given(HOSTILE)
def test_scanned_text_stays_text_in_a_page(text):
    tree = page(full_of(text))
    assert not tree.css("script, a, img, link, iframe, form, [src], [href]")
    assert not steers(tree.body.text())
    assert "http" not in tree.body.text().lower()


@given(HOSTILE)
def test_scanned_text_is_no_formula(text):
    (row,) = csv.reader(io.StringIO(csv_rows([full_of(text)]).decode()))
    assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) or steers(cell) for cell in row)


@given(HOSTILE)
def test_json_keeps_scanned_text_exactly_and_on_one_line(text):
    (line,) = json_lines([full_of(text)]).decode().splitlines()
    assert json.loads(line)["name"] == text
    assert not steers(line)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("See https://a.example/x.php.", "See hxxps://a[.]example/x.php."),
        ("hxxp://half.example[.]com", "hxxp://half[.]example[.]com"),
        ("At http://a.example.", "At hxxp://a[.]example."),
        ("www.a.example or a.example/pay", "www[.]a[.]example or a[.]example/pay"),
        ("file://192.0.2.7/share", "file://192[.]0[.]2[.]7/share"),
        ("mail/invoice.eml/forwarded", "mail/invoice.eml/forwarded"),
        ("invoice\u202efdp.exe", "invoice<U+202E>fdp.exe"),
    ],
)
def test_defanging(text, shown):
    assert defanged(text) == shown


def test_the_terminal_shows_at_most_five_reasons_and_labels_one_that_disagrees():
    against = tuple(Reason(f"r{n}", 9.0 - n, "", f"Sign {n}.") for n in range(8))
    favour = Reason("f", -1.0, "", "It is signed.")
    assert terminal(result(reasons=(*against, favour))).count("•") == 5
    assert terminal(result(reasons=(against[0], against[0]))).count("•") == 1
    assert "In its favour: It is signed." in terminal(result(reasons=(*against[:2], favour)))


def test_a_page_draws_weights_to_scale_and_marks_words():
    reasons = (
        Reason("a", 2.0, "", "Bad.", ("verify your", "evil.example")),
        Reason("b", -1.0, "", "Good.", ("order",)),
    )
    tree = page(result(reasons=reasons, excerpt="Verify  your order, border http://evil.example/"))
    bars = [[bar.attrs[name] for name in ("class", "x", "width")] for bar in tree.css("rect")]
    assert bars == [["against", "50.0%", "50.0%"], ["favour", "25.0%", "25.0%"]]
    assert [(mark.attrs["class"], mark.text()) for mark in tree.css("mark")] == [
        ("against", "Verify  your"),
        ("favour", "order"),
        ("against", "evil[.]example"),
    ]


def test_details_and_the_timeline_are_shown():
    events = (
        Event("2026-01-05T10:00:00Z", "2026-01-05T10:30:00Z", "192.0.2.1", "Scans ports."),
        Event("2026-01-05T10:30:00Z", "2026-01-05T11:00:00Z", "192.0.2.1", "Guesses passwords."),
    )
    traffic = result(kind="traffic", details={"packets_read": 12000}, timeline=events)
    assert "Packets read: 12,000" in terminal(traffic)
    assert "2026-01-05 10:00:00Z to 10:30:00Z  192.0.2.1  Scans ports." in terminal(traffic)
    assert [(bar.attrs["x"], bar.attrs["width"]) for bar in page(traffic).css(".track rect")] == [
        ("0.0%", "49.5%"),
        ("49.5%", "49.5%"),
    ]


def test_a_page_too_long_to_hold_everything_keeps_the_worst(monkeypatch):
    monkeypatch.setattr(html_report, "MOST_CARDS", 1)
    monkeypatch.setattr(html_report, "MOST_ROWS", 1)
    worst = result("Worst", reasons=(Reason("a", 2.0, "", "Bad."),))
    tree = page(*[result(verdict="benign")] * 4, worst)
    assert tree.css_first("h3").text() == "Worst"
    assert "3 more items" in tree.body.text()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_drawn_only_on_a_terminal(monkeypatch, is_terminal):
    stderr = io.StringIO()
    stderr.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stderr)
    monkeypatch.setenv("TERM", "xterm")
    with progress.ProgressBar("Scanning", lambda: 10, patience=0) as bar:
        bar.advance(5, "7 scanned")
    drawn = stderr.getvalue()
    assert ("50%" in drawn, "7 scanned" in drawn) == (is_terminal, is_terminal)


def test_the_terminal_says_each_thing_once():
    link = Reason("link", 3.0, "login", "The page's name is like those of phishing pages.")
    reasons = (
        Reason("held", 4.0, "", f"It holds a malicious link. {link.text}"),
        Reason("story", 3.0, "“on hold”, “act now”; “on hold”", "It tells a story of scams."),
        Reason("twin", 2.0, "“on hold”", "It tells a story of scams, again."),
        Reason("haste", 1.0, "“act now”", "It hurries the reader."),
    )
    shown = terminal(result(reasons=reasons, children=[result("a", "url", reasons=(link,))]))
    parts = (link.text, "It tells a story", "“on hold”", "“act now”", "It hurries", "It holds")
    assert [shown.count(part) for part in parts] == [1] * len(parts)


def test_slight_doubts_are_not_given_for_what_only_a_rule_flagged():
    reasons = (Reason("name", 3.0, "", "Disguised.", rule=True), Reason("size", 0.4, "", "Large."))
    flagged = result(reasons=reasons)
    assert "Large." in terminal(flagged)
    flagged.model_score = 0.04
    assert "Large." not in terminal(flagged)


def test_a_conviction_is_said_before_a_heavier_doubt():
    doubt = Reason("link.path", 9.0, "", "Its page looks odd.")
    listing = Reason("link.in_feed", 5.0, "", "A threat list names it.", rule=True, convicts=True)
    shown = terminal(result(children=(result(kind="url", reasons=(doubt, listing)),)))
    assert "A threat list names it." in shown


def test_a_name_that_is_not_text_leaves_its_neighbours_lines_alone():
    plain = result()
    plain.score = 8.47e-05
    assert json_lines([plain, result("\udcff")]).startswith(json_lines([plain]))
