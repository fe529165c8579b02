"""The shipped model and rules, through `tellwhy.scan`."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tellwhy
from tellwhy.detect.network.allow_list import INSIDE
from tellwhy.detect.url.listed import list_lines
from tellwhy.read.links.hosts import is_private_address

PHISHING = "https://paypal.com.secure-login.example/signin.php?e=ann@shop.example"


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    scanner = tellwhy.Scanner(home=tmp_path_factory.mktemp("home"), explain=True)
    return lambda *links: list(scanner.scan_all(["\n".join(links).encode()], kind="url"))


def flagged(results):
    return [result.name for result in results if result.verdict != "benign"]


def listed(name):
    return " ".join(list_lines(name)).split()


@pytest.mark.parametrize(
    ("link", "category", "reason"),
    [
        (PHISHING, "phishing", "link.brand_in_subdomain"),
        ("http://192.0.2.7/login", "phishing", "link.ip_host"),
        ("https://www.paypal.com@accounts.example/", "phishing", "link.false_host"),
        ("https://pаypal.example/", "phishing", "link.forged_name"),
        ("https://rnicrosoft.example/login", "phishing", "link.forged_name"),
        ("https://paypa1.example/login", "phishing", "link.lookalike"),
        ("data:text/html;base64,PGZvcm0+", "phishing", "link.script"),
        ("http://203.0.113.9:49152/bin.sh", "malware", "link.download_from_address"),
    ],
)
def test_a_threat_is_flagged_for_the_right_reason(scan, link, category, reason):
    (result,) = scan(link)
    assert result.category == category
    assert reason in [found.id for found in result.reasons if found.weight > 0]


def test_ordinary_links_of_mail_are_benign(scan):
    results = scan(
        "https://shop.example/account/login",
        "https://portal.lindenrow.example/reset-password?token=Zk3jQ9xT",
        "https://news.example/unsubscribe?email=ann@shop.example",
        "https://click.harbourbakery.example/ls/click?upn=u001.Ab3dEf9GhIjKlMnOpQrStUvWxYz",
        "https://login.microsoftonline.com/common/oauth2/v2.0/authorize?client_id=1",
        "https://contoso-my.sharepoint.com/:w:/g/personal/ann_contoso_com/EaB3dXy7AbC9dEfGh1",
        "https://docs.google.com/forms/d/e/1FAIpQLSdA8k2x9Q/viewform",
        "https://www.python.org/ftp/python/3.12.0/python-3.12.0-amd64.exe",
        "https://bücher.example/",
        "http://192.168.1.1/admin/login.php",
    )
    assert flagged(results) == []


def test_a_click_tracker_or_a_shortener_is_never_flagged_alone(scan):
    hosts = [*listed("click_trackers"), *listed("shorteners")]
    assert flagged(scan(*(f"https://{host}/Xy7AbC9" for host in hosts))) == []


def test_a_free_host_never_convicts_alone(scan):
    platforms = ["weebly.com", "pages.dev", "web.app", "duckdns.org", "github.io", "vercel.app"]
    names = ["gardenclub", "anna-baker", "recipes"]
    assert flagged(scan(*(f"https://{n}.{p}/" for n in names for p in platforms))) == []
    assert flagged(scan(*(f"https://{host}/" for host in listed("user_content")))) == []


def test_a_resemblance_never_convicts_alone(scan):
    lookalikes = ["paypa1.com", "amazom.com", "rnicrosoft.com", "netflx.com", "app1e.example"]
    assert "malicious" not in [result.verdict for result in scan(*lookalikes)]
    assert flagged(scan("apple-orchard-farm.com", "orangecounty.example")) == []


def test_a_popular_domain_never_acquits_alone(scan):
    links = [
        "https://www.bbc.co.uk/wp-admin/includes/paypal/signin/verify.php?email=a@b.example",
        "https://sites.google.com/view/paypal-account-verify-login",
        "https://paypal-login-verify.github.io/",
        "https://www.google.com/url?q=http://192.0.2.7/login",
        "https://www.bbc.co.uk/news?next=http://192.0.2.7/login",
    ]
    assert len(flagged(scan(*links))) == len(links)


@pytest.mark.parametrize("page", ["verify.php", "redirect.php"])
def test_naming_a_good_site_in_the_query_earns_nothing(scan, page):
    (result,) = scan(f"https://paypal-secure-login.example/{page}?url=https://www.google.com/")
    assert result.flagged


def test_a_line_that_is_no_link_is_unscanned(scan):
    results = scan("# my list", '"shop.example/cart",')
    assert [result.verdict for result in results] == ["unscanned", "benign"]


@pytest.mark.parametrize("saved", ['"{}"', "{};", "{},,", '"{}";;', "<{}>", "'{}',", '"{}"\t""'])
def test_a_link_saved_from_a_spreadsheet_is_judged_as_the_link(scan, saved):
    plain, line = scan("https://paypa1.example", saved.format("https://paypa1.example"))
    assert line.flagged
    assert (line.name, line.score) == (plain.name, plain.score)


@pytest.mark.parametrize("saved", ["{},phishing", "{};2026-01-05", "{}\tonline", '"{}/a","b"'])
def test_a_line_of_several_columns_is_never_cleared(scan, saved):
    (line,) = scan(saved.format("https://paypa1.example"))
    assert line.verdict == "unscanned"
    assert "several columns" in line.error


def test_reasons_add_up_and_point_into_the_link(scan):
    (result,) = scan(PHISHING)
    total = result.base + sum(reason.weight for reason in result.reasons if not reason.rule)
    assert 1 / (1 + math.exp(-total)) == pytest.approx(result.model_score, abs=1e-4)
    marks = [mark for reason in result.reasons for mark in reason.marks]
    assert "paypal" in marks
    assert all(mark in PHISHING for mark in marks)


HOSTS = [
    "shop.example",
    "paypa1.top",
    "bit.ly",
    "a.b.github.io",
    "192.0.2.7",
    "www.paypal.com",
    "é.fr",
    "[::1]",
]
PATHS = ["", "/", "/paypal/login.php?a=b", "/x.exe", "/" + "a" * 400, "/é?=&#"]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(HOSTS), st.sampled_from(PATHS)), min_size=2, max_size=5))
def test_a_link_s_result_does_not_depend_on_its_batch(scan, parts):
    links = [f"http://{host}{path}" for host, path in parts]
    for link, together in zip(links, scan(*links), strict=True):
        (alone,) = scan(link)
        assert together.score == pytest.approx(alone.score, rel=1e-4)
        assert [r.evidence for r in together.reasons] == [r.evidence for r in alone.reasons]


@pytest.mark.parametrize("network", [one for one in INSIDE if one.version == 4], ids=str)
def test_links_and_traffic_agree_on_which_addresses_are_private(network):
    edges = (network[0] - 1, network[0], network[-1], network[-1] + 1)
    assert [is_private_address(str(edge)) for edge in edges] == [False, True, True, False]
