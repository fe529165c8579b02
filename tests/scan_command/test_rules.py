import json

import pytest

from tellwhy.site.home import Home

RULE = """
id: site.blocked
kind: url
when: {link.host: {under: blocked.example}}
floor: malicious
text: This site is blocked.
examples:
  match: ["https://www.blocked.example/"]
  no_match: ["https://www.example.com/"]
"""


@pytest.fixture
def own_rule(home):
    path = home / "rules" / "own.yaml"
    path.parent.mkdir(parents=True)
    path.write_text(RULE)
    return path


def test_the_list_tells_own_rules_from_built_in_ones(tellwhy, own_rule):
    lines = tellwhy("rules").stdout.splitlines()
    assert [line.split()[0] for line in lines if "this site's" in line] == ["site.blocked"]
    assert "site.blocked" not in tellwhy("rules", "list", "--kind", "program").stdout


def test_an_own_rule_decides_a_scan(tellwhy, own_rule):
    record = json.loads(tellwhy("scan", "https://blocked.example/", "--format", "jsonl").stdout)
    assert record["verdict"] == "malicious"
    assert "This site is blocked." in [reason["text"] for reason in record["reasons"]]


def test_a_shown_rule_can_be_saved_and_tested(tellwhy, own_rule, tmp_path):
    copy = tmp_path / "copy.yaml"
    copy.write_text(tellwhy("rules", "show", "site.blocked").stdout)
    run = tellwhy("rules", "test", copy)
    assert (run.exit_code, run.stdout) == (0, "1 rule tested, none failed.\n")


def test_an_example_mail_is_shown_line_by_line(tellwhy):
    shown = tellwhy("rules", "show", "mail.password_box").stdout
    assert "  - |\n    From: <desk@example.com>\n    Subject: Sign in\n" in shown


def test_a_rule_that_notepad_saved_is_in_force(tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "own.yaml.txt").write_text(RULE)
    assert [rule.id for rule in Home(tmp_path).rules()] == ["site.blocked"]


def test_a_mistyped_id_gets_a_suggestion(tellwhy, own_rule):
    run = tellwhy("rules", "show", "site.bloked")
    assert (run.exit_code, "Did you mean site.blocked?" in run.stderr) == (2, True)


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [
        (RULE.replace("www.blocked", "www.other"), "should match"),
        (RULE.replace("link.host", "link.hots"), "Did you mean link.host?"),
        (RULE.partition("examples:")[0], "no examples"),
    ],
)
def test_a_faulty_rule_fails_its_test(tellwhy, own_rule, rule, complaint):
    own_rule.write_text(rule)
    run = tellwhy("rules", "test", own_rule.parent)
    assert (run.exit_code, complaint in run.stdout) == (1, True)


def test_signals_are_listed_with_their_form(tellwhy):
    rows = [line.split()[:2] for line in tellwhy("rules", "signals", "url").stdout.splitlines()]
    assert ["link.host", "text"] in rows
