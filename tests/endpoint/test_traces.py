"""`tellwhy baseline` on system-call traces, and the scans that follow it."""

import random

import pytest

import tellwhy
from tests.commands import run
from tests.endpoint.builders import json_lines, scan

ROUTINES = [[5, 197, 3, 3, 6], [102, 168, 3, 4], [45, 192, 91]]
SHELL = [2, 63, 63, 11, 114]


def normal(seed, routines=60):
    chance = random.Random(seed)
    return [call for _ in range(routines) for call in chance.choice(ROUTINES)]


def numbers(calls):
    return " ".join(map(str, calls)) + " "


def strace(calls, prefix=""):
    return "".join(f'{prefix}call_{call}(3, "a(b)", 8) = 0\n' for call in calls)


def learn(folder, traces, *options):
    folder.mkdir()
    for number, trace in enumerate(traces):
        (folder / f"normal-{number}.txt").write_text(trace)
    return run("baseline", folder, *options)


@pytest.fixture
def baseline(tmp_path):
    traces = [numbers(normal(seed)) for seed in range(100)]
    assert learn(tmp_path / "normal", traces, "--false-alarms", "0.05").exit_code == 0


def test_without_a_baseline_a_trace_is_unscanned():
    result = scan(numbers(normal(1)))
    assert (result.kind, result.verdict) == ("log", "unscanned")
    assert "run `tellwhy baseline`" in result.error


def test_a_departure_says_which_calls_departed_from_what(baseline):
    result = scan(numbers(normal(500, 20) + SHELL * 20))
    assert (result.verdict, result.category) == ("suspicious", "anomaly")
    assert "from the nearest, “normal-" in result.reasons[0].text
    assert "“63” (22." in result.reasons[0].text
    assert "never there" in result.reasons[0].text


def test_new_normal_traces_stay_within_the_budget_and_rank_below_an_attack(baseline, tmp_path):
    traces = [*(normal(seed) for seed in range(1000, 1200)), normal(7) + SHELL * 10]
    (tmp_path / "all.jsonl").write_text(json_lines({"syscalls": calls} for calls in traces))
    *usual, attack = tellwhy.Scanner().scan_all([tmp_path / "all.jsonl"])
    assert sum(result.flagged for result in usual) <= 10
    assert attack.score > max(result.score for result in usual)
    assert attack.source.endswith("all.jsonl#201")


def test_normal_work_does_not_dilute_an_attack(baseline):
    assert scan(numbers(normal(1, 5000) + SHELL * 60 + normal(2, 5000))).flagged


def test_known_calls_in_a_new_order_depart(baseline):
    calls = normal(500)
    random.Random(0).shuffle(calls)
    assert scan(numbers(calls)).flagged


def test_strace_is_followed_process_by_process(tmp_path):
    learned = learn(tmp_path / "normal", [strace(normal(seed)) for seed in range(20)])
    assert "vouch only for 13.9% false alarms" in learned.output
    one, two = (strace(normal(n), f"{n + 70}  09:00:00.000001 ").splitlines(True) for n in (1, 2))
    interleaved = "".join(a + b for a, b in zip(one, two, strict=False))
    assert scan(interleaved).verdict == "benign"
    assert "call_63" in scan(strace(SHELL * 20, "[pid  71] ")).reasons[0].text
    assert not scan(strace(normal(1))[:-9]).complete
    assert "recorded in the same way" in scan(numbers(normal(1))).error


def test_traces_filed_by_program_still_give_a_limit_that_an_attack_reaches(tmp_path):
    traces = [[c + 300 * (n // 20) for c in normal(n)] for n in range(60)]
    learn(tmp_path / "normal", [json_lines({"syscalls": calls} for calls in traces)])
    assert scan(numbers(normal(500) + SHELL * 10)).flagged


def test_too_few_traces_are_refused(tmp_path, home):
    assert "at least 5 traces" in learn(tmp_path / "normal", [numbers(normal(1))]).output
    assert not home.exists()
