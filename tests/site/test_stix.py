import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tellwhy.report import indicators
from tellwhy.site.feeds.formats import read_indicators

MD5 = "0" * 32
A, B, DIGEST = "url:value = 'a'", "url:value = 'b'", f"file:hashes.MD5 = '{MD5}'"
PATTERNS = {
    "[url:value == 'a']": ["a"],
    r"[url:value='it\'s\\']": ["it's\\"],
    "[url:value = 'http://a/*' /* OR url:value = 'b' */] // AND [url:value = 'c']": ["http://a/*"],
    "[url:value = 'a AND b]']": ["a AND b]"],
    f"[{A}] OR [{B} AND url:x_seen = true]": ["a"],
    f"[{A} OR {B} AND url:x_seen = true]": ["a"],
    f"[({A} OR {B}) AND url:x_seen = true]": [],
    f"([{A}] OR [{B}]) WITHIN 5 SECONDS": ["a", "b"],
    f"[{A}] OR [{B}] FOLLOWEDBY [{DIGEST}]": [],
    f"[{A}] REPEATS 5 TIMES OR [{B}]": ["b"],
    f"[{A}] START t'2020-01-01T00:00:00Z' STOP t'2020-02-01T00:00:00Z'": [],
    f"[{DIGEST} AND file:size = 5]": [MD5],
    f"[{DIGEST}] AND [process:name = 'cmd.exe']": [],
    f"[file:hashes.'SHA-256' = '{MD5 * 2}']": [MD5 * 2],
    "[url:value NOT IN ('a') OR url:value <> 'b' OR url:value >= 'c' OR url:value NOT = 'd']": [],
    "[network-traffic:dst_ref.value = 'a' AND network-traffic:dst_ref.type = 'domain-name']": ["a"],
    f"[domain-name:resolves_to_refs[*].value = 'c'] OR [{A}]": ["a"],
}


def indicator(pattern=f"[{A}]", **more):
    return {"type": "indicator", "id": "indicator--1", "pattern": pattern, **more}


def values(*bundles):
    """Each bundle stands on a line of its own."""
    lines = [json.dumps({"type": "bundle", "objects": objects}) for objects in bundles]
    return [found.value for found in read_indicators("\n".join(lines)) if found.value]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_value_is_taken_only_if_it_alone_matches_the_pattern(pattern):
    assert values([indicator(pattern)]) == PATTERNS[pattern]


@pytest.mark.full
def test_those_patterns_are_valid_stix():
    from stix2patterns.validator import run_validator

    assert {pattern: run_validator(pattern) for pattern in PATTERNS} == {p: [] for p in PATTERNS}


@pytest.mark.parametrize("later", ["2016-12-31T23:59:58.5Z", "2016-12-31T23:59:60.123456789Z"])
def test_the_latest_version_holds_however_its_time_is_written(later):
    versions = [indicator(f"[{B}]", modified=later), indicator(modified="2016-12-31T23:59:58Z")]
    assert values(versions) == ["b"]


def test_revoking_is_final_and_reaches_other_bundles():
    assert values([indicator(revoked=True)], [indicator(modified="2026-01-01T00:00:00Z")]) == []


def test_only_indicators_of_threats_are_taken():
    assert values([indicator(labels=["looks-benign"])]) == ["a"]
    assert values([indicator(indicator_types=["benign"])]) == []
    assert values([{"type": "x-source", "id": "x-source--1", "url": "https://a.example/"}]) == []


@settings(max_examples=50)
@given(st.text("a'\\[]()/* \n=é", min_size=1))
def test_what_is_exported_is_imported_as_it_was(value):
    (bundle,) = indicators.stix_view([indicators.Indicator("url", value, "phishing", 0)])
    assert [found.value for found in read_indicators(bundle.decode())] == [value]
