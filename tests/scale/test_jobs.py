"""Local processes."""

import os
import subprocess
import sys
import time
from operator import itemgetter

import psutil
import pytest

from tellwhy import TellwhyError, Workers
from tests.scale.jobs import SCANS, SEARCHES
from tests.scale.samples import EXAMPLES


@pytest.mark.parametrize(
    "job", [*SCANS, *(pytest.param(job, marks=pytest.mark.full) for job in SEARCHES)]
)
def test_processes_give_what_one_does(job, tellwhy, tmp_path, home, monkeypatch):
    job(tellwhy, tmp_path, home, monkeypatch, "--jobs", 2)


def test_workers_map_in_order_and_say_what_went_wrong():
    with Workers(jobs=2) as workers:
        assert list(workers.map(lambda n: n * n, range(30))) == [n * n for n in range(30)]
        assert os.getpid() not in workers.map(lambda _: os.getpid(), "ab")
        with pytest.raises(ZeroDivisionError):
            list(workers.map(lambda n: 1 / n, [1, 0]))
        with pytest.raises(TellwhyError, match="killed"):
            list(workers.map(lambda code: os._exit(code), [1, 1]))


def test_a_killed_worker_is_replaced_and_nothing_is_lost():
    with Workers(jobs=2) as workers:
        answers = []
        # Answers this large are killed while they are being sent.
        for number, worker, _ in workers.map(
            lambda n: (n, os.getpid(), bytes(2_000_000)), range(20)
        ):
            answers.append(number)
            if number == 3:
                psutil.Process(worker).kill()
    assert answers == list(range(20))


def test_any_callable_will_do_and_more_of_them_than_workers_keep():
    functions = [itemgetter(n) for n in range(6)]
    with Workers(jobs=2) as workers:
        for function in [*functions, *reversed(functions)]:
            assert list(workers.map(function, ["abcdef", "ABCDEF"])) == [
                function("abcdef"),
                function("ABCDEF"),
            ]
        assert list(workers.map(lambda text: print(text) or text, "ab")) == ["a", "b"]


def test_calls_whose_answers_are_not_wanted_are_dropped(tmp_path):
    def wait_for_leave(number):
        (tmp_path / f"{number}.begun").touch()
        while number and not (tmp_path / "leave").exists():
            time.sleep(0.01)

    with Workers(jobs=2) as workers:
        next(workers.map(wait_for_leave, range(7)))
        (tmp_path / "leave").touch()
        assert list(workers.map(str, [1, 2])) == ["1", "2"]
    assert len(list(tmp_path.glob("*.begun"))) <= 3


def test_a_script_needs_no_guard_and_its_workers_die_with_it(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import time, tellwhy\n"
        "def nap(seconds): return time.sleep(seconds) or 'awake'\n"
        "for answer in tellwhy.Workers(jobs=2).map(nap, [0, 600, 600]): print(answer, flush=True)"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) as caller:
        first, workers = caller.stdout.readline(), psutil.Process(caller.pid).children()
        caller.kill()
    assert first == "awake\n" and len(workers) == 2
    _, left = psutil.wait_procs(workers, 5)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)


@pytest.mark.parametrize(
    ("arguments", "library", "extra"),
    [
        ([EXAMPLES, "--cluster", "nowhere"], "distributed", "cluster"),
        (["s3://"], "s3fs", "s3"),
    ],
)
def test_a_missing_extra_is_named(tellwhy, monkeypatch, arguments, library, extra):
    monkeypatch.setitem(sys.modules, library, None)
    refused = tellwhy("scan", *arguments)
    assert refused.exit_code == 2 and f"pip install 'tellwhy[{extra}]'" in refused.stderr
