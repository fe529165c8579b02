import subprocess
import sys

import pytest

import tellwhy
from tellwhy.cli.main import main
from tests.commands import run
from tests.site.builders import SITE, enclosing, folder, mail, scan, site_reasons, snapshot

SUPPLIER = "Rita Moreno <rita@fabrikam.example>"
COLLEAGUE = "Omar Haddad <omar@northwind.example>"
LIST = "spf=pass smtp.mailfrom=lists.example; dmarc=fail header.from=northwind.example"


def by_way_of_a_list(sender):
    return f"Authentication-Results: mx.northwind.example; {LIST}\n".encode() + mail(
        sender, checks=None
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A site that has learned its senders, and a scanner for it."""
    root = tmp_path_factory.mktemp("site")
    (root / "home").mkdir()
    executives = 'executives = ["Ann Lee", "Ann Lee <ann.lee@gmail.com>", "王小明"]'
    (root / "home" / "settings.toml").write_text(SITE + executives, "utf-8")
    inbox = [
        mail(SUPPLIER),
        mail(COLLEAGUE),
        mail("IT Support <it@northwind.example>"),
        mail("<news@contoso.example>", more="Reply-To: <desk@helpers.example>\n"),
        mail("<unchecked@litware.example>", checks=None),
        by_way_of_a_list("<poster@northwind.example>"),
    ]
    junk = [mail("<pest@junk.example>"), mail(SUPPLIER, "Pay me.", checks="fail")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TELLWHY_HOME", str(root / "home"))
        good, bad = folder(root / "inbox", inbox), folder(root / "junk", junk)
        main(["adapt", "--legitimate", str(good), "--unwanted", str(bad)], standalone_mode=False)
    return root / "home", tellwhy.Scanner(home=root / "home", explain=True)


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        (mail("Ann Lee <office77@gmail.com>"), "executive_name"),
        (mail('"LEE, Ann M. (CEO)" <a@other.example>'), "executive_name"),
        (mail("Аnn Lее <a@other.example>"), "executive_name"),
        (mail("王小明 <a@other.example>"), "executive_name"),
        (mail("Ann Lee via Docs <noreply@other.example>"), "executive_name"),
        (mail("Ann Lee <notifications@github.com>", checks="fail"), "executive_name"),
        (mail("Ann Lee <ann.lee@gmail.com>", checks="fail"), "executive_name"),
        (
            mail("Ann Lee <ann@northwind.example>", more="Reply-To: <a@gmail.com>\n"),
            "reply_changed",
        ),
        (mail("Omar Haddad <omar.h@gmail.com>"), "colleague_name"),
        (mail("<it@northwlnd.example>"), "own_lookalike"),
        (mail("<it@nortwind.example>"), "own_lookalike"),
        (mail("<it@north-wind.example>"), "own_lookalike"),
        (mail("<it@nоrthwind.example>"), "own_lookalike"),
        (mail("<it@northwind.test>"), "own_lookalike"),
        (mail("<it@northwind.example.evil.test>"), "own_lookalike"),
        (mail("<a@other.example>", more="Reply-To: <a@northwimd.example>\n"), "own_lookalike"),
        (mail("<rita@fabrikarn.example>"), "partner_lookalike"),
        (mail(COLLEAGUE, checks="fail"), "own_domain_forged"),
        (mail("<new@hr.northwind.example>", checks="softfail"), "own_domain_forged"),
        (mail("<poster@northwind.example>", checks="fail"), "own_domain_forged"),
        (mail(SUPPLIER, checks="fail"), "authentication_lost"),
        (mail("<billing@fabrikam.example>", checks="fail"), "authentication_lost"),
        (mail(SUPPLIER, more="Reply-To: <rita.moreno@gmail.com>\n"), "reply_changed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bland_spear_phishing_is_flagged(site, message, rule):
    result = site[1].scan(message)
    assert result.flagged
    assert f"site.{rule}" in site_reasons(result)
    assert "site.trusted" not in site_reasons(result)


@pytest.mark.parametrize(
    ("message", "reasons"),
    [
        (mail(SUPPLIER), {"trusted"}),
        (mail(SUPPLIER, more="Reply-To: <sales@fabrikam.example>\n"), {"trusted"}),
        (mail("<news@contoso.example>", more="Reply-To: <x@helpers.example>\n"), {"trusted"}),
        (mail(SUPPLIER, checks=None), set()),
        (mail(SUPPLIER, checks="temperror"), set()),
        (mail(COLLEAGUE, checks="none"), set()),
        (mail("<unchecked@litware.example>"), set()),
        (mail("<unchecked@litware.example>", checks="fail"), set()),
        (by_way_of_a_list("<poster@northwind.example>"), set()),
        (mail("Ann Lee <ann@northwind.example>"), set()),
        (mail("Ann Lee <Ann.Lee@gmail.com>"), set()),
        (mail("Ann Lee <notifications@github.com>"), set()),
        (mail("Web form <form@northwind.example>", more="Reply-To: <a@gmail.com>\n"), set()),
        (mail("Ann Leeson <a@other.example>"), set()),
        (mail("IT Support <it@other.example>"), set()),
        (mail("Rita Moreno <r.moreno@fabrikam.example>"), set()),
        (mail("Rita Moreno <rita@other.example>"), {"correspondent_name"}),
        (mail("<a@northwind-payroll.example>"), {"own_name_in_domain"}),
        (mail("<a@southwind.example>"), set()),
        (mail("<pest@junk.example>"), {"unwanted_sender"}),
    ],
    ids=lambda _: "",
)
def test_what_the_history_makes_of_other_mail(site, message, reasons):
    assert site_reasons(site[1].scan(message)) == {f"site.{reason}" for reason in reasons}


def test_an_enclosed_mail_is_never_trusted_but_can_be_an_impostor(site):
    (inner,) = site[1].scan(enclosing(mail(SUPPLIER))).children
    assert not site_reasons(inner)
    assert site[1].scan(enclosing(mail("Ann Lee <a@other.example>"))).flagged


def test_a_link_to_a_lookalike_of_our_domain_is_flagged(site):
    assert site[1].scan("https://portal.northvvind.example/").flagged
    reasons = site[1].scan("https://portal.northwind.example/").reasons
    assert "link.own_lookalike" not in {reason.id for reason in reasons}


def test_scanning_changes_nothing_and_needs_no_database(site):
    home, before = site[0], snapshot(site[0])
    script = (
        "import sys, tellwhy; result = tellwhy.Scanner(home=sys.argv[1]).scan(sys.stdin.buffer);"
        "print(result.decided_by, {'sqlalchemy', 'scipy', 'polars'} & set(sys.modules))"
    )
    message = mail("Omar Haddad <omar@other.example>")
    done = subprocess.run([sys.executable, "-c", script, home], input=message, capture_output=True)
    assert done.stdout.split() == [b"site.colleague_name", b"set()"]
    assert snapshot(home) == before


def test_without_settings_colleagues_are_told_by_where_the_mail_went(tmp_path):
    output = run("adapt", "--legitimate", folder(tmp_path / "inbox", [mail(COLLEAGUE)])).output
    assert "0 earned trust" in output
    assert not site_reasons(scan(mail(COLLEAGUE)))
    assert "site.colleague_name" in site_reasons(scan(mail("Omar Haddad <o@other.example>")))
