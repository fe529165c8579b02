import math

import pytest

import tellwhy
from tellwhy.detect import DETECTORS
from tellwhy.rules.rulebook import builtin_rules, with_builtin
from tellwhy.scanner.rule_examples import failures

NOTE = (
    b"From: Stores <stores@supplier.example>\nSubject: Shelves\n\nThe shelves came today, thanks.\n"
)
LURE = (
    b"From: PayPal <help@paypa1.example>\nSubject: Your account is on hold\n\n"
    b"Dear customer, verify your account within 24 hours or it will be suspended:\n"
    b"http://192.0.2.7/paypal/login.php\n"
)


@pytest.fixture
def scanner(home):
    def with_rules(rules, **options):
        (home / "rules").mkdir(parents=True, exist_ok=True)
        (home / "rules" / "own.yaml").write_text(rules)
        return tellwhy.Scanner(**options)

    return with_rules


def log_odds(score):
    return math.log(score / (1 - score))


@pytest.mark.parametrize("rule", builtin_rules(), ids=lambda rule: rule.id)
def test_every_builtin_rule_has_examples_and_passes_them(rule):
    assert rule.examples.match
    assert rule.examples.no_match
    assert failures(rule, tellwhy.Scanner()) == []


def test_a_floor_overrides_the_model_and_is_named(scanner):
    result = scanner(
        "{id: own.block, kind: mail, when: {sender.domain: {under: SUPPLIER.example}},"
        " floor: malicious, category: fraud, text: 'We have cut off {evidence}.'}"
    ).scan(NOTE)
    assert (result.verdict, result.category, result.decided_by) == (
        "malicious",
        "fraud",
        "own.block",
    )
    assert result.reasons[0].text == "We have cut off supplier.example."
    assert result.model_score < 0.5 < result.score


def test_a_weight_is_added_in_log_odds(scanner):
    rule = "{id: own.nudge, kind: mail, when: {mail.subject: {contains: shelves}}, weight: 0.25}"
    result = scanner(rule).scan(NOTE)
    assert log_odds(result.score) - log_odds(result.model_score) == pytest.approx(0.25)
    assert result.decided_by == "model"


def test_an_allowance_clears_a_flag_but_not_a_conviction(scanner):
    allow = (
        "- {id: own.drill, kind: mail, when: {sender.domain: {equals: paypa1.example}},"
        " allow: true}\n"
    )
    cleared = scanner(allow).scan(LURE)
    assert (cleared.verdict, cleared.category, cleared.decided_by) == ("benign", None, "own.drill")
    assert cleared.score < 0.5 < cleared.model_score
    convict = "- {id: own.brand, kind: mail, when: {sender.brand_mismatch: true}, floor: malicious}"
    assert scanner(allow + convict).scan(LURE).verdict == "malicious"


def test_a_convicted_link_convicts_its_message(scanner):
    rule = (
        "{id: own.listed, kind: url, when: {link.host: {under: listed.example}}, floor: malicious}"
    )
    result = scanner(rule).scan(NOTE + b"See https://www.listed.example/shelves\n")
    assert (result.verdict, result.decided_by) == ("malicious", "child.malicious")


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (
            "{id: a, kind: mail, when: {sender.brand_mismach: true}, weight: 1}",
            "Did you mean sender.brand_mismatch",
        ),
        ("{id: a, kind: letter, when: {x: true}, weight: 1}", "the kinds are mail"),
        (
            "{id: a, kind: mail, when: {sender.domain: {at_least: 1}}, weight: 1}",
            "equals, contains",
        ),
        ("{id: a, kind: mail, when: {sender.lookalike: true}}", "exactly one of"),
        ("{id: a, kind: mail, weight: 1}", "needs `when`"),
        ("{id: a, kind: mail, when: {sender.lookalike: true}, wieght: 1}", "wieght"),
        ("{id: a, kind: mail, when: {sender.lookalike: true}, weight: 1, text: 'a {'}", "brace"),
        ("{id: a, kind: mail, when: {sender.lookalike: true}, weight: 1, text: '{a.b}'}", "brace"),
        ("- id: [", "own.yaml"),
    ],
)
def test_a_wrong_rule_is_named_before_anything_is_scanned(scanner, rule, message):
    with pytest.raises(tellwhy.TellwhyError, match=message):
        scanner(rule)


def test_a_ceiling_holds_back_the_model_but_no_conviction(scanner):
    ceiling = "- {id: own.cap, kind: mail, when: {mail.subject: true}, ceiling: suspicious}\n"
    held = scanner(ceiling).scan(LURE)
    assert (held.verdict, held.decided_by) == ("suspicious", "own.cap")
    assert 0.5 < held.score < held.model_score
    assert [reason.weight for reason in held.reasons if reason.id == "own.cap"] == [-1]

    untouched = scanner(ceiling, explain=True).scan(NOTE)
    assert untouched.verdict == "benign"
    assert "own.cap" not in [reason.id for reason in untouched.reasons]

    block = "- {id: own.block, kind: mail, when: {mail.subject: true}, floor: malicious}"
    assert scanner(ceiling + block).scan(LURE).verdict == "malicious"


@pytest.mark.parametrize("site", ["steamc0mmunity", "steamcommunlty", "www.paypal-secure-login"])
def test_a_resemblance_never_convicts_alone(site):
    assert tellwhy.scan(f"https://{site}.example/").verdict == "suspicious"
    assert tellwhy.scan(f"https://{site}.example/login/verify.php").verdict == "malicious"


@pytest.mark.parametrize("kind", [*DETECTORS, "any"])
def test_loading_the_rules_of_one_kind_misses_none(kind):
    assert with_builtin([], {kind}) == [rule for rule in builtin_rules() if kind in rule.kinds]


def test_a_conviction_gives_its_category_to_the_link_and_its_message(scanner):
    rule = "{id: own.loader, kind: url, when: {link.ip_host: true}, floor: malicious, %s}"
    result = scanner(rule % "category: malware").scan(LURE)
    assert (result.category, result.children[0].category) == ("malware", "malware")
    assert scanner(rule % "text: Listed.").scan(LURE).category == "phishing"


@pytest.mark.parametrize("domain", ["Shop.example", ".shop.example", "*.shop.example"])
def test_rules_are_read_as_people_write_them(scanner, home, domain):
    rule = "id: own.{}\nkind: url\nwhen: {{link.host: {{under: '{}'}}}}\nweight: 1\n"
    (home / "rules").mkdir(parents=True)
    (home / "rules" / "._own.yaml").write_bytes(b"\0\5\26\7")
    own = scanner(f"---\n{rule.format('a', domain)}---\n{rule.format('b', domain)}", explain=True)
    reasons = own.scan("https://www.shop.example/").reasons
    assert [reason.id for reason in reasons if reason.rule] == ["own.a", "own.b"]


def test_two_own_rules_with_one_id_are_refused(scanner):
    with pytest.raises(tellwhy.TellwhyError, match=r"Two rules have the id own\.a"):
        scanner("- {id: own.a, kind: url, when: {link.port: true}, weight: 1}\n" * 2)
