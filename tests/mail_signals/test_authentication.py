import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tellwhy.detect.mail.authentication import receiver_checks
from tellwhy.read.mail.headers import Headers
from tests.mail_signals.builders import signals

HOP = "Received: from shop.example (shop.example [203.0.113.5]) by mx1.example.org (Postfix)\n"
PASS = "dkim=pass header.d=shop.example; spf=pass smtp.mailfrom=shop.example; dmarc=pass"
FAIL = "dkim=none; spf=fail smtp.mailfrom=shop.example; dmarc=fail header.from=shop.example"


def checks(headers):
    return {id for id in signals(headers + "From: <news@shop.example>\n") if id.startswith("auth.")}


def results(server, outcome):
    return f"Authentication-Results: {server}; {outcome}\n"


@pytest.mark.parametrize(
    "headers",
    [
        results("mx1.example.org", PASS) + HOP,
        HOP + results("EXAMPLE.org 1", PASS),
        "Received: by 2002:ac0::1 with SMTP\n" + HOP + results("mx.example.org", PASS),
        "Received: from A.PROD.OUTLOOK.COM by B.PROD.OUTLOOK.COM\n"
        + f"Authentication-Results: {PASS}\n",
    ],
)
def test_the_receivers_own_pass_is_believed(headers):
    assert checks(headers) == {"auth.verified"}


@pytest.mark.parametrize(
    "headers",
    [
        "",
        results("mx1.example.org", PASS),
        HOP + results("mx.forger.example", PASS),
        HOP + "Received: from a by mx.forger.example\n" + results("mx.forger.example", PASS),
        HOP + f"Authentication-Results: {PASS}\n",
        "Received: from x ([203.0.113.5]) by localhost\nReceived: by mx.forger.example\n"
        + results("mx.forger.example", PASS),
    ],
)
def test_a_header_that_is_not_the_receivers_is_unknown(headers):
    assert checks(headers) == set()


def test_a_forged_pass_under_the_receivers_failure_is_ignored():
    found = checks(results("mx1.example.org", FAIL) + HOP + results("mx1.example.org", PASS))
    assert found == {"auth.unverified", "auth.dmarc_fail", "auth.spf_fail"}


@pytest.mark.parametrize(
    "smuggled",
    [
        'spf=none smtp.mailfrom="a;dmarc=pass header.from=shop.example "@forger.example',
        "spf=none (domain of a; dmarc=pass header.from=shop.example (b)) smtp.mailfrom=x.example",
    ],
)
def test_a_pass_inside_a_quoted_address_or_a_comment_is_no_pass(smuggled):
    assert "auth.verified" not in checks(results("mx1.example.org", smuggled) + HOP)


def test_a_pass_for_another_domain_does_not_verify_the_sender():
    other = "dkim=pass header.d=bulk.example; spf=pass smtp.mailfrom=bulk.example; dmarc=none"
    assert checks(results("mx1.example.org", other) + HOP) == {
        "auth.unverified",
        "auth.other_signer",
    }


def test_with_a_configured_server_only_its_headers_count(home):
    home.mkdir()
    (home / "settings.toml").write_text('authentication_servers = ["gate.example.net"]')
    assert checks(results("mx1.example.org", PASS) + HOP) == set()
    split = results("gate.example.net", "dmarc=fail") + results("gate.example.net", "spf=fail")
    forged = HOP + results("gate.example.net", PASS)
    assert checks(split + forged) == {"auth.unverified", "auth.dmarc_fail", "auth.spf_fail"}


def test_a_pass_inside_an_enclosed_mail_earns_no_trust():
    inner = results("mx1.example.org", PASS) + HOP + "From: <news@shop.example>\n\nHello\n"
    found = signals("From: <a@example.org>\nContent-Type: message/rfc822\n", inner, enclosed=True)
    assert not {id for id in found if id.startswith("auth.")}


@pytest.mark.parametrize("depth", range(6))
def test_a_result_inside_nested_comments_is_no_result(depth):
    comment = f"(helo; {PASS}; {'(' * depth}{')' * depth})"
    assert "auth.verified" not in checks(results("mx1.example.org", f"spf=none {comment}") + HOP)


def read(field, hop="from a (a [203.0.113.5]) by mx.example.org"):
    headers = Headers([("received", hop), ("authentication-results", field)])
    return ", ".join(map(str, receiver_checks(headers, ())))


OUTLOOK = "from a.example (203.0.113.5) by x.mail.protection.outlook.com (10.1.2.3) with SMTP"
MICROSOFTS = (
    "spf=fail (sender IP is 203.0.113.5) smtp.mailfrom=shop.example; dkim=none (message not "
    "signed) header.d=none;dmarc=fail action=none header.from=shop.example;compauth=fail reason=001"
)
WRITTEN = {
    "Google": (
        "mx.example.org; dkim=pass header.i=@shop.example header.s=a header.b=x/y+z; arc=pass (i=1 "
        "spf=pass dmarc=pass fromdomain=bank.example); spf=softfail (example.org: domain of "
        'transitioning "a=b@list.example" does not designate 203.0.113.5 as permitted sender) '
        'smtp.mailfrom="a=b@list.example"; dmarc=pass (p=NONE sp=NONE) header.from=shop.example',
        "dkim=pass for shop.example, spf=softfail for list.example, dmarc=pass for shop.example",
    ),
    "OpenDKIM, with its job's id": (
        'mx.example.org/4F2A1; dkim=fail reason="bad; dmarc=pass" (2048-bit key; unprotected) '
        'header.d=shop.example header.b="ry+J"; dkim=pass header.d=bulk.example; dkim-atps=neutral',
        "dkim=fail for shop.example, dkim=pass for bulk.example",
    ),
    "rspamd": (
        'mx.example.org;\n\tdkim=none;\n\tspf=none ("mx.example.org: domain of a@shop.example has '
        'no SPF policy") smtp.mailfrom=a@shop.example;\n\tdmarc=fail reason="No valid SPF, No valid'
        ' DKIM" header.from=shop.example (policy=reject)',
        "dkim=none, spf=none for shop.example, dmarc=fail for shop.example",
    ),
    "Amazon SES": (
        "mx.example.org; spf=pass (spfCheck: yes) client-ip=203.0.113.5; "
        "envelope-from=a@shop.example; helo=out.shop.example;",
        "spf=pass for shop.example",
    ),
    "Yahoo": (
        "mx.example.org; dmarc=pass(p=REJECT) header.from=shop.example;",
        "dmarc=pass for shop.example",
    ),
    "comments everywhere": (
        '(a) "mx.example.org" (b) 1 (c); dkim (d \\) e) / 1 (f) = (g) pass header (h) . d = '
        "shop.example",
        "dkim=pass for shop.example",
    ),
    "no result": ("mx.example.org 1; none", ""),
    "a later version": ("mx.example.org 2; dmarc=pass", ""),
    "an older word": (
        "mx.example.org; spf=hardfail smtp.mail=a@x.example",
        "spf=fail for x.example",
    ),
    "a greeting that passed": ("mx.example.org; spf=pass smtp.helo=shop.example", "spf=pass"),
}


@pytest.mark.parametrize("style", WRITTEN)
def test_results_are_read_as_servers_write_them(style):
    field, expected = WRITTEN[style]
    assert read(field) == expected


@pytest.mark.parametrize(
    "field",
    [
        MICROSOFTS,
        f"mx.microsoft.com 1; {MICROSOFTS}",
        f"=?utf-8?B?{base64.b64encode(MICROSOFTS.encode()).decode()}?=",
    ],
)
def test_microsofts_forms(field):
    assert (
        read(field, OUTLOOK) == "spf=fail for shop.example, dkim=none, dmarc=fail for shop.example"
    )
    assert read(field) == ""


def test_a_seal_of_an_earlier_server_is_not_the_receivers_result():
    assert checks(f"ARC-Authentication-Results: i=1; mx1.example.org; {PASS}\n{HOP}") == set()


@pytest.mark.parametrize(
    "smuggled",
    [
        "dkim=pass header.d=shop.example(.forger.example",
        "dkim=pass header.d=shop.example.(.forger.example header.s=a)",
        "spf=pass smtp.mailfrom=@forger.example:a@shop.example",
        "spf=pass smtp.mailfrom=forger.example header.from=shop.example",
        "spf=pass header.from=shop.example",
        "spf=none smtp.mailfrom=a;dmarc=pass@forger.example",
        "spf=none smtp.helo=a;dmarc=pass header.from=shop.example",
        'spf=none (helo=") smtp.mailfrom="a;dkim=pass header.d=shop.example ;"@forger.example',
        'spf=none (domain of "a);dkim=pass header.d=shop.example ("@forger.example)',
        f"dkim=none header.s={'a' * 9000}",
    ],
)
def test_the_senders_text_gives_no_pass_and_hides_no_failure(smuggled):
    field = f"{smuggled}; dmarc=fail header.from=shop.example"
    found = checks(results("mx1.example.org", field) + HOP)
    assert "auth.dmarc_fail" in found
    assert "auth.verified" not in found


PIECES = ["(", ")", '"', "\\", ";", " ", "dkim=pass header.d=shop.example", "dmarc=pass"]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_no_quoted_address_changes_the_results(pieces):
    local = "".join(pieces).replace("\\", "\\\\").replace('"', '\\"')
    address = f'"{local}"@forger.example'
    found = read(
        f"mx.example.org; spf=none (domain of {address} is unknown) smtp.mailfrom={address}; "
        "dmarc=fail header.from=shop.example"
    )
    assert "pass" not in found
    assert found.endswith("dmarc=fail for shop.example")


@pytest.mark.parametrize(
    "hop",
    [
        "from by (unknown [203.0.113.5]) by mx.example.org",
        "from a by forger.example (unknown [203.0.113.5]) by mx.example.org",
        'from a ([203.0.113.5]) by mx.example.org (TLS (256 bits) by a.example) for <"x by y"@z>',
    ],
)
def test_a_greeting_does_not_hide_the_receiver(hop):
    assert read("mx.example.org; dmarc=fail", hop) == "dmarc=fail"


@pytest.mark.parametrize("address", ["169.254.0.1", "IPv6:fd00::1", "::ffff:10.0.0.1", "IPv6:::1"])
def test_hops_inside_the_receivers_network_are_passed(address):
    inside = f"Received: from mx1 ([{address}]) by store.corp\n"
    assert checks(inside + results("mx1.example.org", PASS) + HOP) == {"auth.verified"}


def test_a_greeting_does_not_pass_for_a_login():
    hop = "Received: from authenticated (unknown [203.0.113.5]) by mx1.example.org with ESMTP\n"
    assert "route.nameless_server" in signals(hop + "From: <a@shop.example>\n")


def test_a_comment_is_no_part_of_the_return_path():
    assert "route.impossible_return" not in signals("Return-Path: <a@shop.example> (bounces)\n")
    assert "route.impossible_return" in signals("Return-Path: <www@localhost>\n")


def test_a_sender_who_fails_dmarc_is_not_also_called_confirmed():
    failed = PASS.replace("dmarc=pass", "dmarc=fail")
    found = checks(results("mx1.example.org", failed) + HOP)
    assert "auth.dmarc_fail" in found
    assert "auth.verified" not in found
