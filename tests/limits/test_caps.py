"""Each limit holds in a fresh process, under a cap on CPU time and on memory."""

import pytest

from tests.limits.bombs import PAST_A_LIMIT, WITHIN_THE_LIMITS
from tests.limits.caps import scan_capped
from tests.limits.file_bombs import FILES_PAST_A_LIMIT

pytestmark = pytest.mark.full

BOMBS = PAST_A_LIMIT | FILES_PAST_A_LIMIT


@pytest.fixture
def scan_under_caps(tmp_path):
    def scan(name, content):
        (tmp_path / name).write_bytes(content)
        return scan_capped(tmp_path / name)

    return scan


def causes(result):
    own = [result.get("error") or "", *(reason["text"] for reason in result["reasons"])]
    return " ".join([*own, *map(causes, result["children"])])


@pytest.mark.parametrize("name", BOMBS)
def test_past_a_limit_nothing_is_cleared_and_the_limit_is_named(scan_under_caps, name):
    build, limit = BOMBS[name]
    (result,) = scan_under_caps(name, build())
    assert not result["complete"]
    assert limit in causes(result)


@pytest.mark.parametrize("name", WITHIN_THE_LIMITS)
def test_a_costly_input_within_the_limits_is_judged(scan_under_caps, name):
    results = scan_under_caps(name, WITHIN_THE_LIMITS[name]())
    assert results
    assert all(result["verdict"] != "unscanned" for result in results)
