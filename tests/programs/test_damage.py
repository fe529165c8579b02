import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tellwhy
from tests.programs.builders import CODE, DATA, FILLER, HEADER_AT, noise, program, with_directory

WHOLE = program(
    sections=[(".text", CODE, FILLER[:400])],
    exports=["first", None],
    resources=[(3, noise(100))],
    version={"CompanyName": "Example"},
    delayed={"urlmon.dll": ["URLDownloadToFileA"]},
    signature=noise(64),
)
IMPORTS, RESOURCES = 1, 2
FIRST_SECTION = 0x1000


def complaints(result):
    return " ".join(reason.text for reason in result.reasons if reason.id == "unread")


def test_a_program_cut_anywhere_is_incomplete():
    assert tellwhy.scan(WHOLE).complete
    for result in tellwhy.Scanner().scan_all(WHOLE[:size] for size in range(2, len(WHOLE), 13)):
        assert (result.kind, result.complete) == ("program", False)
        assert "cut short" in complaints(result)


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(2, len(WHOLE) - 5), st.binary(min_size=1, max_size=4))))
def test_no_damage_makes_the_reader_fail(changes):
    data = bytearray(WHOLE)
    for at, patch in changes:
        data[at : at + len(patch)] = patch
    result = tellwhy.scan(bytes(data), explain=True)
    assert result.verdict != "malicious"
    assert "could not be read (" not in (result.error or "")


@pytest.mark.parametrize("directory", [0, IMPORTS, RESOURCES])
def test_a_table_outside_the_program_is_damage(directory):
    result = tellwhy.scan(with_directory(WHOLE, directory, 0x7000_0000))
    assert not result.complete
    assert "damaged" in complaints(result)


def test_a_garbled_import_is_damage():
    result = tellwhy.scan(WHOLE.replace(b"CreateFileW", b"Create\xffileW"))
    assert "imported functions is damaged" in complaints(result)


def test_a_dos_program_is_unscanned():
    assert "no PE header" in tellwhy.scan(b"MZ" + bytes(500)).error


def test_text_that_begins_with_mz_is_no_program():
    assert tellwhy.scan(b"MZ made motorcycles in Zschopau. " * 3).kind != "program"


def test_a_resource_tree_that_holds_itself_stops_at_the_limit():
    loop = struct.pack("<14xH", 1000) + struct.pack("<2I", 1, 0x80000000) * 1000
    data = with_directory(program(sections=[(".rsrc", DATA, loop)]), RESOURCES, FIRST_SECTION)
    assert f"limit of {len(data) // 24:,} resource entries" in complaints(tellwhy.scan(data))


def test_libraries_that_share_one_long_table_stop_at_the_limit():
    name_at, table_at = FIRST_SECTION + 20_020, FIRST_SECTION + 20_028
    listing = struct.pack("<I8x2I", table_at, name_at, table_at) * 1000 + bytes(20)
    tables = listing + b"a.dll\0\0\0" + struct.pack("<Q", 1 << 63 | 1) * 5000 + bytes(8)
    data = with_directory(program(sections=[(".idata", DATA, tables)]), IMPORTS, FIRST_SECTION)
    assert f"limit of {len(data) // 8:,} imports" in complaints(tellwhy.scan(data))


def test_sections_that_all_cover_the_whole_file_are_refused():
    data = bytearray(program(sections=[(".text", CODE, FILLER)] * 12))
    for number in range(12):
        struct.pack_into("<2I", data, HEADER_AT + 264 + 40 * number + 16, len(data), 0)
    assert "overlap past the limit" in tellwhy.scan(bytes(data)).error


@pytest.mark.full
@pytest.mark.parametrize(
    ("megabytes", "error"), [(300, None), (1025, "larger than the limit of 1,024 MB for a program")]
)
def test_a_program_on_disk_may_be_larger_than_other_files(tmp_path, megabytes, error):
    with (tmp_path / "setup.exe").open("wb") as padded:
        padded.write(program())
        padded.truncate(megabytes << 20)
    result = tellwhy.scan(tmp_path / "setup.exe")
    assert (result.error, result.complete) == (error, not error)
