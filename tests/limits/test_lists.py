"""The limits on links and text messages, and the costliest lines within them, under the caps."""

from urllib.parse import quote

import pytest

from tests.limits.caps import scan_capped

pytestmark = pytest.mark.full

LAST = "https://www.example.com/"


@pytest.fixture
def scan_under_caps(tmp_path):
    def scan(kind, lines):
        path = tmp_path / "list.txt"
        path.write_text("\n".join([*lines, LAST]), "utf-8")
        *results, last = scan_capped(path, "--kind", kind, seconds=10, megabytes=300)
        assert (last["name"], last["complete"], len(results)) == (LAST, True, len(lines))
        return results

    return scan


def wrapped(address, times):
    for _ in range(times):
        address = f"https://www.google.com/url?q={quote(address, '')}"
    return address


@pytest.mark.parametrize(
    ("kind", "build", "limit"),
    [
        ("url", lambda: LAST + "a" * 20_000_000, "limit of 1 MB"),
        ("url", lambda: wrapped(LAST, 200), "more than 16"),
        ("text", lambda: "Call us at shop.example/a today. " * 30_000, "100,000 characters"),
    ],
)
def test_past_a_limit_only_that_line_is_left_unread(scan_under_caps, kind, build, limit):
    (result,) = scan_under_caps(kind, [build()])
    assert not result["complete"]
    assert any(limit in reason["text"] for reason in result["reasons"])


def test_costly_links_within_the_limits_are_judged(scan_under_caps):
    lines = [
        f"http://{'paypal.' * 140_000}example/",
        f"{LAST}?{'u=http://b.example&' * 16}{'=' * 1_000_000}",
        *(f"http://xn--80ak6aa92e.{'paypal.' * 2000}a{number}.example/" for number in range(50)),
    ]
    assert all(result["verdict"] != "unscanned" for result in scan_under_caps("url", lines))


def test_a_message_full_of_ways_to_one_page_is_judged(scan_under_caps):
    links = (f"http://a{number}.example/go?u=http://b.example" for number in range(2300))
    (result,) = scan_under_caps("text", [" ".join(links)])
    assert result["complete"]
    assert len(result["children"][0]["children"]) == 2300
