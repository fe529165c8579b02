from typing import Literal

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tellwhy
from tellwhy.site.home import Home
from tests.site.builders import SITE, enclosing, mail, scan, site_reasons

LURE = "Your account is suspended. Buy four gift cards today, scratch them and send me the codes."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_are_read_as_people_type_them(configure, encoding):
    configure(
        'Own-Domains = "Northwind.Example, @bücher.example"\r\n'
        'executives = "Lee, Ann"\r\nfalse_alarm_budget = "0,5 %"\r\nretention_days = "30"\r\n'
        '[BLOCK]\r\nSenders = ["Bad <X@Evil.example>", "*@junk.example"]\r\n'
        'links = "hxxps://www.Evil[.]example/Path/"',
        encoding,
    )
    read = Home().settings()
    assert read.own_domains == {"northwind.example", "xn--bcher-kva.example"}
    assert read.executives == ("Lee, Ann",)
    assert (read.false_alarm_budget, read.retention_days) == (0.005, 30)
    assert read.block.senders == {"x@evil.example", "junk.example"}
    assert read.block.links == {"evil.example/path"}


@pytest.mark.parametrize("name", ["Settings.TOML", "settings.toml.txt"])
def test_settings_are_found_under_the_name_that_an_editor_gave_them(tmp_path, name):
    (tmp_path / name).write_text('own_domains = "a.example"')
    (tmp_path / "settings.toml.bak").write_text('own_domains = "old.example"')
    assert Home(tmp_path).settings().own_domains == {"a.example"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('own_domain = "a.example"', "did you mean own_domains"),
        ("own_domains = “a.example”", "line 1, column 15.*left double quotation mark"),
        ('\rown_domains =\xa0"a.example"', "line 2.*no-break space"),
        ("own_domains = a.example", 'name = "text"'),
        ('own_domains = "northwind"', "own_domains holds 'northwind'"),
        ('[allow]\ndomains = "co.uk"', "anyone can have a domain"),
        ('[allow]\nlinks = "pages.dev"', "anyone can have a domain"),
        ('[block]\ndomains = "evil.example/page"', "not a domain"),
        ("[block]\nsenders = 3", r"block.senders\[0\]: Expected `str`"),
        ('[policy]\nown_domains = "a.example"', "belongs above the first table"),
        ('[block]\nexecutives = "Ann Lee"', "belongs above the first table"),
        ('executives = "ann@northwind.example"', "Name <address>"),
        ("false_alarm_budget = 1", "1%"),
        ("own_domains = a.example", "line 1"),
    ],
)
def test_a_wrong_setting_is_named(configure, text, message):
    configure(text)
    with pytest.raises(tellwhy.TellwhyError, match=f"settings.toml.*{message}"):
        tellwhy.Scanner()


def test_a_table_of_the_server_is_as_forgiving(configure):
    class Policy(msgspec.Struct):
        malicious: tuple[Literal["tag_subject", "reject"], ...] = ()

    configure('[Policy]\nMalicious = "Tag-Subject"')
    assert Home().section("policy", Policy).malicious == ("tag_subject",)
    configure('[policy]\nmalicious = "burn"')
    with pytest.raises(tellwhy.TellwhyError, match="the choices are reject, tag_subject"):
        Home().section("policy", Policy)


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(["senders", "domains", "links"]), st.text("aé.@*/:[]<> ,-1", max_size=14))
def test_any_entry_is_accepted_or_named(configure, key, entry):
    configure(f"[block]\n{key} = '{entry}'")
    try:
        listed = getattr(Home().settings().block, key)
    except tellwhy.TellwhyError as error:
        assert f"block.{key} holds" in str(error)
    else:
        assert all(listed)


@pytest.mark.parametrize(
    ("sender", "more", "verdict"),
    [
        ("<Bad@Shop.example>", "", "malicious"),
        ("<bad+1@shop.example>", "", "malicious"),
        ("<a@mail.junk.example>", "", "malicious"),
        ("<a@bücher.example>", "", "malicious"),
        ("<good@shop.example>", "Reply-To: <bad@shop.example>\n", "malicious"),
        ("<good@shop.example>", "", "benign"),
        ("<a@nojunk.example>", "", "benign"),
    ],
)
def test_a_blocked_sender_convicts(configure, sender, more, verdict):
    configure('[block]\nsenders = "bad@shop.example"\ndomains = "junk.example bücher.example"')
    assert scan(mail(sender, more=more)).verdict == verdict


@pytest.mark.parametrize(
    ("link", "is_blocked"),
    [
        ("https://a.junk.example/", True),
        ("http://www.files.example/bad/page?x=1", True),
        ("https://www.google.com/url?q=https://junk.example/", True),
        ("https://files.example/redirect?url=https://junk.example/", True),
        ("https://junk.example/redirect?url=https://files.example/", True),
        ("https://files.example/badge", False),
        ("https://junk.example.org/", False),
    ],
)
def test_a_blocked_link_convicts_its_mail_even_from_an_allowed_sender(configure, link, is_blocked):
    lists = (
        '[block]\nlinks = ["junk.example", "files.example/bad"]\n[allow]\nsenders = "shop.example"'
    )
    configure(SITE + lists)
    verdict = scan(mail("<a@shop.example>", f"See {link}")).verdict
    assert verdict == ("malicious" if is_blocked else "benign")


def test_an_allowed_link_is_benign_but_not_where_it_redirects_to(configure):
    configure('[allow]\nlinks = "paypal.com.test.example"')
    assert scan("https://www.paypal.com@paypal.com.test.example/login.php").verdict == "benign"
    assert scan("https://paypal.com.test.example@www.paypal.com@evil.example/").flagged
    assert scan("https://paypal.com.test.example/redirect?url=https://a.com@evil.example/").flagged


def test_an_allowed_sender_must_be_proved_by_the_configured_server(configure):
    allow, sender = '[allow]\nsenders = "bob@shop.example"', "<bob@shop.example>"
    configure(SITE + allow)
    result = scan(mail(sender, LURE))
    assert (result.verdict, result.decided_by) == ("benign", "site.allowed")
    for other in (
        mail(sender, LURE, checks="fail"),
        mail(sender, LURE, checks=None),
        mail(sender, LURE, by="mx.evil.example"),
        mail(sender, LURE, more="From: <eve@evil.example>\n"),
        mail(sender, LURE).replace(b"=shop.example", b"=evil.example"),
        mail('"bob@shop.example" <eve@evil.example>', LURE),
    ):
        assert "site.allowed" not in site_reasons(scan(other))
    (inner,) = scan(enclosing(mail(sender, LURE))).children
    assert "site.allowed" not in site_reasons(inner)
    configure(allow)
    assert "site.allowed" not in site_reasons(scan(mail(sender, LURE)))
