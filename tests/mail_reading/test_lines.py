import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tellwhy.read import lines
from tellwhy.read.inputs import read_input

LIST = "Win £500 now\n\n  \n# not a comment\nlast"


def read(data, kind="text"):
    return [(artifact.source, artifact.name) for artifact in read_input(data, kind)]


@pytest.mark.parametrize(
    "data",
    [
        LIST.encode(),
        LIST.encode("utf-8-sig"),
        LIST.replace("\n", "\r\n").encode("utf-16"),
        LIST.replace("\n", "\r\n").encode("cp1252"),
        LIST.replace("\n", "\r").encode(),
        gzip.compress(LIST.encode()),
    ],
)
def test_each_line_that_is_not_blank_is_an_item(data):
    assert read(data) == [("-#1", "Win £500 now"), ("-#4", "# not a comment"), ("-#5", "last")]


@pytest.mark.parametrize("plain_lines", [0, 30_000])
def test_each_line_is_read_in_the_encoding_that_it_was_saved_in(plain_lines):
    saved = [("Win £500", "cp1252"), ("аррӏе", "utf-8"), ("café", "utf-8-sig"), ("né", "cp1252")]
    data = b"\r\n" * plain_lines * 2 + b"\n".join(text.encode(code) for text, code in saved)
    assert [name for _, name in read(data)] == [text for text, _ in saved]


def test_a_line_that_is_too_long_costs_only_itself():
    data = b"a.example\n" + b"x" * (3 * lines.MAX_LINE) + b"\nb.example\n"
    first, long, last = read_input(data, "url")
    assert "longer than the limit" in long.error
    assert [(a.source, a.error) for a in (first, last)] == [("-#1", None), ("-#3", None)]


def test_a_file_that_is_not_text_is_refused_once():
    (artifact,) = read_input(bytes(range(256)) * 10, "url")
    assert "not text" in artifact.error


def test_a_cut_gzip_keeps_what_came_before():
    packed = gzip.compress("".join(f"http://{n}.example/\n" for n in range(2000)).encode())
    *links, damage = read_input(packed[: len(packed) // 2], "url")
    assert links[0].name == "http://0.example/"
    assert "cut off" in damage.error


@settings(max_examples=40)
@given(st.lists(st.text("ab", max_size=9), max_size=20), st.integers(1, 30))
def test_line_numbers_hold_wherever_the_blocks_end(texts, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "BLOCK_BYTES", block)
        items = read("\n".join(texts).encode())
    assert items == [(f"-#{number}", text) for number, text in enumerate(texts, 1) if text]
