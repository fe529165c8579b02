"""Links are found in text, read as a browser reads them, and taken out of their wrappers."""

from base64 import urlsafe_b64encode
from urllib.parse import quote

import pytest
from ada_url import normalize_url
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from publicsuffixlist import PublicSuffixList

from tellwhy.read.links import find_links, has_scheme, link_artifacts, read_link
from tellwhy.read.links.address import parse_address
from tellwhy.read.links.hosts import split_host

TARGET = "https://shop.example/a_b/c-d?x=1&y=2"


def safe_link(address):
    return f"https://eur01.safelinks.protection.outlook.com/?url={quote(address, '')}&data=05"


def google(address):
    return f"https://www.google.com/url?sa=D&q={quote(address, '')}"


def redirect(address):
    return f"https://go.mailer.example/redirect?url={quote(address, '')}"


@pytest.mark.parametrize(
    ("written", "address"),
    [
        ("hxxps://evil[.]example/a", "https://evil.example/a"),
        ("hXXp[://]evil(dot)example", "http://evil.example/"),
        ("https://evil(.)example", "https://evil.example/"),
        ("HTTP://Shop.EXAMPLE:80/./a/../B", "http://shop.example/B"),
        ("http://0xC0.0.2.7/", "http://192.0.2.7/"),
        ("http://3221225991/x", "http://192.0.2.7/x"),
        ("https://evil.example\\@bank.example/", "https://evil.example/@bank.example/"),
        ("https://ｅｖｉｌ。example", "https://evil.example/"),
        ("shop.example:8080/cart", "http://shop.example:8080/cart"),
        ("//shop.example/cart", "http://shop.example/cart"),
        ("https://shop.example/list[.]txt", "https://shop.example/list[.]txt"),
    ],
)
def test_an_address_is_read_as_a_browser_reads_it(written, address):
    assert read_link(written).address == address


@pytest.mark.parametrize(
    "written", ["", "hello", "12345", "3.50", "ann@shop.example", "page.html", "http://", "# note"]
)
def test_what_is_no_link_is_not_read_as_one(written):
    assert read_link(written) is None


@pytest.mark.parametrize(
    ("host", "domain", "platform"),
    [
        ("a.b.shop.co.uk", "shop.co.uk", ""),
        ("www.ann.github.io", "ann.github.io", "github.io"),
        ("club.weebly.com", "club.weebly.com", "weebly.com"),
        ("www.weebly.com", "weebly.com", ""),
        ("www.city.kobe.jp", "city.kobe.jp", ""),
        ("shop.xn--55qx5d.cn", "shop.xn--55qx5d.cn", ""),
        ("192.0.2.7", "192.0.2.7", ""),
    ],
)
def test_the_registrable_domain(host, domain, platform):
    assert split_host(host) == (domain, platform)


SUFFIXES = PublicSuffixList(accept_encoded_idn=False)


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(["a", "b", "co", "city", "s3", "compute"]), min_size=2, max_size=4),
    st.sampled_from(["uk", "com", "kobe.jp", "ck", "amazonaws.com", "github.io", "com.br", "zz"]),
)
def test_domains_agree_with_the_suffix_list_s_own_parser(labels, ending):
    host = ".".join(["site", *labels, ending])
    assume(expected := SUFFIXES.privatesuffix(host))
    assert split_host(host)[0] == expected


@pytest.mark.parametrize(
    "wrapped",
    [
        safe_link(TARGET),
        google(TARGET),
        f"https://l.facebook.com/l.php?u={quote(TARGET, '')}&h=AT0",
        f"https://urldefense.proofpoint.com/v1/url?u={quote(TARGET, '')}&k=a",
        "https://urldefense.proofpoint.com/v2/url?u=https-3A__shop.example_a-5Fb_c-2Dd-3Fx-3D1-26y-3D2&d=D",
        "https://urldefense.com/v3/__https://shop.example/a*b/c-d?x**By=2__;Xz0xJg!!Ab!cd$",
        f"https://www.bing.com/ck/a?p=1&u=a1{urlsafe_b64encode(TARGET.encode()).decode().strip('=')}",
        f"https://x1.r.eu-west-1.awstrack.me/L0/{quote(TARGET, '')}/1/0102",
    ],
)
def test_a_known_wrapper_is_opened(wrapped):
    link = read_link(wrapped)
    assert (link.address, link.wrappers, link.detours) == (TARGET, (wrapped.split("/")[2],), ())


@settings(max_examples=30)
@given(st.lists(st.sampled_from([safe_link, google, redirect]), min_size=1, max_size=6))
def test_nested_wrappers_open_to_the_same_target(layers):
    layers = [layer for place, layer in enumerate(layers) if layer not in layers[place + 1 :]]
    address = TARGET
    for wrap in layers:
        address = wrap(address)
    link = read_link(address)
    assert link.address == TARGET
    assert len(link.wrappers) == len(layers)
    assert len(link.detours) == layers.count(redirect)


@pytest.mark.parametrize(
    "address",
    [
        "https://id.example/authorize?client_id=1&redirect_uri=https%3A%2F%2Fapp.example%2F",
        "https://id.example/login?continue=https%3A%2F%2Fapp.example%2F",
        "https://social.example/share?url=https%3A%2F%2Fnews.example%2F",
        "https://evil.example/page?url=https://www.google.com/",
        "https://safelinks.protection.outlook.com.evil.example/?url=https://www.google.com/",
    ],
)
def test_a_page_that_only_mentions_an_address_is_still_the_destination(address):
    assert read_link(address).address == address


def test_each_place_appears_once_with_every_way_to_it():
    addresses = [TARGET, safe_link(TARGET), redirect(TARGET), redirect(TARGET)]
    nowhere = ["mailto:a@shop.example", "tel:+1", "cid:logo", "#top", "javascript:void(0);"]
    (artifact,) = link_artifacts([*addresses, *nowhere, "data:image/png;base64,AAAA"])
    assert artifact.name == TARGET
    assert [child.name for child in artifact.children] == [redirect(TARGET)]


def test_too_many_wrappers_leave_the_link_unread():
    (artifact,) = link_artifacts(["https://href.li/?" * 40 + TARGET])
    assert artifact.unread


def test_links_are_found_without_the_sentence_around_them():
    text = (
        "See (https://a.example/x_(y)), www.b.example. Or [this](https://c.example/a)! "
        "<hxxp://d[.]example> e[.]example/x, not ann@www.f.example or g.example. "
        "こちらhttps://h.example/jpをクリック"
    )
    assert find_links(text) == [
        "https://a.example/x_(y)",
        "www.b.example",
        "https://c.example/a",
        "hxxp://d[.]example",
        "e[.]example/x",
        "https://h.example/jp",
    ]


def test_a_text_message_s_links_need_no_scheme():
    text = (
        "Parcel held:usps-help.top/x. See you.call me.in 5, pay 3.50 and/or ann@mail.shop.com. "
        "Wait...shop.com or j.vyed.today. Done.To go: notes.txt/x 请访问abc.top/x进行"
    )
    expected = ["usps-help.top/x", "shop.com", "j.vyed.today", "abc.top/x"]
    assert find_links(text, bare=True) == expected


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("hxxp://a[.]example", True),
        ("data:text/html,x", True),
        ("invoice.zip", False),
        ("C:\\a", False),
    ],
)
def test_has_scheme(argument, expected):
    assert has_scheme(argument) is expected


PIECES = [
    "http://",
    "hxxp",
    "www.",
    "a",
    ".",
    "com",
    "[.]",
    "xn--",
    "/",
    "@",
    "?url=",
    "%",
    ":",
    " ",
    "\ud800",
    "é",
    ")",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@example("https://urldefense.com/v3/__https://a.example/***__;!")
def test_whatever_is_found_is_in_the_text_and_reads_the_same_twice(text):
    found = find_links(text, bare=True)
    assert all(link in text for link in found)
    for artifact in link_artifacts([text, *found]):
        assert read_link(artifact.name).host == artifact.content.host


HOST_PIECES = ["a", "A", "0x7f", "1", "-", ".", "xn--", "com", ":80", "%41", "é"]
PATH_PIECES = ["a", "/", ".", "..", "%2e", "%2E", "%", "é", *" \t\\?#'\"`^|{}<>[]~!$&()*+,;=:@_-"]


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from(HOST_PIECES), max_size=2).map("".join),
    st.lists(st.sampled_from(PATH_PIECES), max_size=4).map("".join),
)
@example("", "a/.%2e")
@example("", "?'")
def test_an_address_is_always_in_the_parsers_normal_form(front, path):
    written = f"http://{front}shop.example/{path}"
    assume(link := parse_address(written))
    assert link.address == normalize_url(written)
