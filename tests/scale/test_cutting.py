"""Wherever a file is cut, its parcels hold the same items under the same numbers."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tellwhy import TellwhyError, Workers
from tellwhy.cluster.parcels import cut
from tellwhy.read import items
from tellwhy.read.inputs import find, read_input
from tests.mail_reading.builders import ENVELOPE, HEADERS
from tests.scale.samples import write_mailbox

MAILBOX_LINES = [
    ENVELOPE + HEADERS,
    "\n" + ENVELOPE + HEADERS + "\n",
    ENVELOPE,
    "From the desk of the manager\n",
    ">From here on\n",
    "Content-Type: message/rfc822\n\n",
    "Content-Type: message/rfc822\n",
    "\n",
    "words " * 90 + "\n",
]
LIST_PIECES = [
    b"a.example/",
    b"\n",
    b"\r\n",
    b"\r",
    b" ",
    b"\xef\xbb\xbf",
    b"\xff\xfe",
    b"\xc3\xa9",
]


def parcels_of(path, kind=None):
    return list(cut([find(path, kind)], kind, Workers()))


def assert_same_items(path, kind, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(items, "RUN_BYTES", size)
        parts = [artifact for parcel in parcels_of(path, kind) for artifact in parcel.read()]
    whole = read_input(path, kind)
    assert [(a.source, a.name, a.size, a.error) for a in parts] == [
        (a.source, a.name, a.size, a.error) for a in whole
    ]


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(MAILBOX_LINES), min_size=40, max_size=120),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(1, 2000),
)
def test_a_mailbox_may_be_cut_anywhere(tmp_path, lines, newline, encoding, size):
    path = tmp_path / "any.mbox"
    path.write_text(ENVELOPE + HEADERS + "".join(lines), encoding, newline=newline)
    assert_same_items(path, None, size)


@given(st.lists(st.sampled_from(LIST_PIECES), min_size=20, max_size=80), st.integers(3, 30))
def test_a_list_may_be_cut_anywhere(tmp_path, pieces, size):
    path = tmp_path / "any.txt"
    path.write_bytes(b"first.example\n" + b"".join(pieces))
    assert_same_items(path, "url", size)


def test_parcels_name_byte_ranges_which_are_read_later(tmp_path):
    path = write_mailbox(tmp_path / "large.mbox")
    parcels = parcels_of(path)
    assert len(parcels) > 8
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(TellwhyError, match="cut short"):
        list(parcels[-1].read())
