"""Layouts that Windows loads, though Microsoft's tools would not write them today."""

import struct

import pytest

import tellwhy
from benchmarks.readers.programs import disagreements
from tests.programs.builders import CODE, DATA, FILLER, HEADER_AT, X86, program, with_directory

RECORDER = {"winmm.dll": ["waveInOpen"]}
IMPORTS, DELAYED_IMPORTS = 1, 13
FIRST_SECTION = 0x1000
RAW_SIZE, OFFSET = 16, 20


def with_section_field(data, section, field, value):
    at = HEADER_AT + 264 + 40 * section + field
    return data[:at] + struct.pack("<I", value) + data[at + 4 :]


def assert_can_record(data):
    result = tellwhy.scan(data)
    assert result.complete
    assert "microphone" in result.details["capabilities"][0]


def recorder_tables(*last_descriptor):
    """The imports of a 64-bit program, for its first section."""
    thunks_at, library_at, function_at = (FIRST_SECTION + at for at in (60, 76, 86))
    listing = struct.pack("<I8x2I", thunks_at, library_at, thunks_at)
    listing += struct.pack("<I8x2I20x", *last_descriptor)
    return listing + struct.pack("<Q8x", function_at) + b"winmm.dll\0\0\0waveInOpen\0"


def importing(tables):
    data = program(sections=[(".idata", DATA, tables)], imports={})
    return with_directory(data, IMPORTS, FIRST_SECTION)


def test_a_whole_sector_is_loaded_however_little_a_section_states():
    assert_can_record(with_section_field(importing(recorder_tables(0, 0, 0)), 0, RAW_SIZE, 1))


@pytest.mark.parametrize("last", [(7, 0, 7), (7, 7, 0)], ids=["no name", "no addresses"])
def test_the_imports_end_at_an_entry_that_is_only_partly_zero(last):
    assert_can_record(importing(recorder_tables(*last)))


def test_a_section_at_offset_zero_is_empty_memory():
    data = program(sections=[(".text", CODE, FILLER), (".bss", DATA, b"", 90_000)])
    data = with_section_field(with_section_field(data, 1, OFFSET, 0), 1, RAW_SIZE, 90_000)
    result = tellwhy.scan(data + bytes(2048))
    assert result.complete
    assert "2 KB of appended data" in result.details["structure"][0]


def test_a_section_ends_where_the_next_is_loaded():
    tables = bytearray(recorder_tables(0, 0, 0)[:86])
    struct.pack_into("<Q", tables, 60, 2 * FIRST_SECTION)
    sections = [(".idata", DATA, bytes(tables)), (".names", DATA, b"\0\0waveInOpen")]
    data = with_directory(program(sections=sections, imports={}), IMPORTS, FIRST_SECTION)
    assert_can_record(with_section_field(data, 0, RAW_SIZE, 0x2000) + bytes(0x2000))


def test_appended_data_is_not_loaded():
    data = program(imports=RECORDER)
    name_at = data.index(b"\0\0waveInOpen") - data.index(bytes(16), 0x400 + len(FILLER) + 144)
    thunk = struct.pack("<Q", 0x3000 + name_at)
    assert thunk in data
    moved = data.replace(thunk, struct.pack("<Q", 0x8000)).ljust(0x8000, b"\0")
    result = tellwhy.scan(moved + b"\0\0waveInOpen\0")
    assert not result.complete
    assert "capabilities" not in result.details


def test_a_section_fills_its_last_page():
    data = program(sections=[(".text", CODE, FILLER[:10])])
    at = HEADER_AT + 40
    late_start = data[:at] + struct.pack("<I", FIRST_SECTION + 0x800) + data[at + 4 :]
    assert "structure" not in tellwhy.scan(late_start).details


def test_any_ascii_name_may_be_imported(tmp_path):
    path = tmp_path / "delphi.exe"
    path.write_bytes(program(imports={"rtl.bpl": ["@System@%TArray__1$i%", "#run"]} | RECORDER))
    assert_can_record(path)
    assert disagreements(path) == {}


@pytest.mark.parametrize("base", [0, 0x400000])
def test_delayed_imports_are_read_with_either_kind_of_address(base):
    start = base + FIRST_SECTION
    tables = struct.pack("<2I8xI44x", 0, start + 72, start + 64) + struct.pack("<I4x", start + 82)
    data = program(machine=X86, sections=[(".didat", DATA, tables + b"winmm.dll\0\0\0waveInOpen")])
    at = HEADER_AT + 24 + 96 + 8 * DELAYED_IMPORTS
    assert_can_record(data[:at] + struct.pack("<2I", FIRST_SECTION, 64) + data[at + 8 :])
