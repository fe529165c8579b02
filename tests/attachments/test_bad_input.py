import re
import signal
import struct
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tellwhy.core.errors import Unreadable
from tellwhy.detect.document import traces
from tellwhy.read import worker
from tellwhy.read.source import Budget
from tests.attachments import builders as b
from tests.attachments.containers import (
    iso_of,
    sevenzip_of,
    tar_of,
    winmail_of,
    zip_of,
    zip_of_zeros,
)
from tests.attachments.samples import TRICKS
from tests.limits.patterns import stalling_text


def nested(levels):
    data = b"Hello"
    for _ in range(levels):
        data = zip_of({"inner.zip": data})
    return data


BOMBS = {
    "ratio": (lambda: zip_of_zeros(40), "250 times"),
    "nesting": (lambda: nested(20), "12 levels"),
    "members": (lambda: zip_of({f"{n}": "" for n in range(20_010)}, 0), "20,000 parts"),
    "folder loop": (lambda: iso_of({}, root_contains_itself=True), "table of contents"),
    "pages": (lambda: b.pdf("Hello", pages=2_001), "limit of 2,000"),
    "pixels": (lambda: b.png_claiming(30_000, 30_000), "50 million pixels"),
    "links": (
        lambda: b.page("".join(f"<a href=//a.test/{n}>" for n in range(5_001))),
        "5,000 links",
    ),
    "text": (lambda: b"a" * (33 << 20), "32 MB"),
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_passed_limit_is_unscanned_and_named(scanner, bomb):
    build, limit = BOMBS[bomb]
    result = scanner.scan(build())
    assert result.verdict == "unscanned"
    assert limit in result.error


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA])
def test_a_member_that_understates_its_size_is_not_benign(scanner, method):
    data = zip_of({"a.txt": b"a" * 100_000}, method)
    lying = data.replace(struct.pack("<I", 100_000), struct.pack("<I", 10))
    assert scanner.scan(lying).verdict == "unscanned"


def test_findings_count_on_either_side_of_a_limit(scanner):
    results = scanner.scan_all(
        [
            b.pdf_opening("/S/Launch/F(calc.exe)", pages=2_001),
            zip_of({"bomb.zip": zip_of_zeros(40), "run.ps1": b.DROPPER}),
        ]
    )
    assert [(result.verdict, result.complete) for result in results] == [("malicious", False)] * 2


@pytest.mark.parametrize(
    ("task", "limit", "value", "cause"),
    [
        ("crash", "MAX_SECONDS", 20, "crashed"),
        ("hang", "MAX_SECONDS", 0.2, "limit of 0.2 seconds"),
        ("hoard", "MAX_MEMORY_MB", 120, "limit of 120 MB"),
    ],
)
def test_a_failing_parser_costs_one_item(monkeypatch, task, limit, value, cause):
    def echo():
        return worker.run(Budget(), "tests.attachments.faults:echo", str, "a", "b")

    assert echo() == worker.Outcome(["a", "b"], "")
    with monkeypatch.context() as patch:
        patch.setattr(worker, limit, value)
        failed = worker.run(Budget(), f"tests.attachments.faults:{task}", str)
    assert cause in failed.problem
    assert echo() == worker.Outcome(["a", "b"], "")


def test_what_was_found_before_a_crash_is_kept():
    assert worker.run(Budget(), "tests.attachments.faults:crash", str).parts == ["found"]


def test_the_parts_of_one_item_share_their_time(monkeypatch):
    monkeypatch.setattr(worker, "MAX_SECONDS", 0.1)
    budget = Budget(seconds=0.1)
    worker.run(budget, "tests.attachments.faults:hang", str)
    assert "parts of one item" in worker.run(budget, "tests.attachments.faults:echo", str).problem


@pytest.mark.full
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no alarm signal")
def test_a_hung_worker_ends_by_itself():
    request = msgspec.msgpack.encode(("tests.attachments.faults:hang", []))
    start = (
        "import sys; from tellwhy.read import worker; worker.MAX_SECONDS = 1;"
        "worker.serve(sys.stdin.buffer, sys.stdout.buffer)"
    )
    done = subprocess.run(
        [sys.executable, "-c", start],
        input=b.sized(request),
        cwd=Path(__file__).parents[2],
        capture_output=True,
    )
    assert done.returncode == -signal.SIGALRM


@pytest.mark.full
def test_a_pst_folder_that_holds_itself_stops_at_the_limit(monkeypatch):
    from tellwhy.read.archives import pst_store

    folder = SimpleNamespace(name="Inbox", number_of_sub_messages=0, number_of_sub_folders=2)
    folder.get_sub_folder = lambda index: folder
    monkeypatch.setattr(pst_store, "_store", lambda *_: SimpleNamespace(root_folder=folder))
    with pytest.raises(Unreadable, match="limit of 100"):
        list(pst_store.folders(0, None))


@pytest.mark.full
def test_no_trace_in_code_takes_more_than_linear_time():
    listed = (found for found in vars(traces).values() if isinstance(found, traces.Traces))
    patterns = {pattern for found in listed for pattern in found.patterns}
    assert len(patterns) > 50
    assert not any(stalling_text(re.compile(pattern)) for pattern in patterns)


_FILES = {"a.txt": b"Hello", "b.txt": b"there"}
_SEEDS = [data for data, _, _ in TRICKS.values()]
_SEEDS += [tar_of(_FILES, compression) for compression in ("bz2", "xz")]
_SEEDS += [pack(_FILES) for pack in (zip_of, tar_of, sevenzip_of, iso_of, winmail_of)] * 4


@settings(max_examples=250)
@given(
    st.sampled_from(range(len(_SEEDS))),
    st.lists(st.tuples(st.floats(0, 1), st.binary(min_size=1, max_size=4)), max_size=4),
    st.floats(0.5, 1.5),
)
def test_damage_never_escapes_or_passes_unremarked(scanner, seed, changes, kept):
    data = bytearray(_SEEDS[seed])
    for place, noise in changes:
        at = int(place * len(data))
        data[at : at + len(noise)] = noise
    for part in scanner.scan(bytes(data[: int(kept * len(data))])).walk():
        assert part.complete or any(reason.id == "unread" for reason in part.reasons)
        assert "could not be read (" not in (part.error or "")
