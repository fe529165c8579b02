import hashlib
import io
import math
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tellwhy
from benchmarks.readers.programs import disagreements
from tests.programs import builders as build
from tests.programs.builders import CODE, DATA, FILLER, WRITABLE_CODE, noise, program

NSIS = b"\0\0\0\0\xef\xbe\xad\xdeNullsoftInst" + noise(5000)


def reason_ids(result):
    return {reason.id for reason in result.reasons}


def structure(data):
    return " ".join(tellwhy.scan(data).details.get("structure", []))


_NAMES = st.from_regex(r"[A-Za-z_?@][A-Za-z0-9_@$]{0,20}", fullmatch=True)
_LIBRARIES = st.sampled_from(["WS2_32.dll", "OLEAUT32.dll", "hal.SYS", "a.b.ocx", "x.drv", "plain"])


@settings(max_examples=25)
@given(
    machine=st.sampled_from([build.X86, build.X64, build.ARM64]),
    size=st.integers(1, 100_000) | st.integers(140_000, 200_000),
    imports=st.dictionaries(_LIBRARIES, st.lists(_NAMES | st.integers(1, 700), min_size=1)),
    exports=st.lists(st.none() | _NAMES, max_size=5),
    resources=st.lists(st.tuples(st.integers(1, 5), st.binary(min_size=1)), max_size=4),
    version=st.dictionaries(_NAMES, st.text("aé й", max_size=5), max_size=3),
)
def test_features_and_import_hash_agree_with_pefile(tmp_path, size, **parts):
    path = tmp_path / "sample.exe"
    sections = [(".text", CODE, FILLER), (".data", DATA, noise(size)), (".bss", DATA, b"", 9000)]
    path.write_bytes(program(sections=sections, **parts))
    assert len(tellwhy.scan(path).details["features"]) == 54
    assert disagreements(path) == {}


def test_a_huge_import_table_has_pefiles_hash_but_hides_nothing(tmp_path):
    path = tmp_path / "huge.dll"
    many = [f"function{number}" for number in range(3000)]
    path.write_bytes(program(imports={"a.dll": many, "b.dll": many, "winmm.dll": ["waveInOpen"]}))
    assert disagreements(path) == {}
    assert "microphone" in tellwhy.scan(path).details["capabilities"][0]


@pytest.mark.parametrize(
    ("parts", "kind"),
    [
        ({}, "Windows program (EXE) for x64"),
        ({"machine": build.X86, "is_library": True}, "Windows library (DLL) for x86"),
        ({"machine": build.ARM64, "subsystem": 1}, "Windows driver or system component for ARM64"),
        ({"subsystem": 10}, "Firmware (UEFI) program for x64"),
    ],
)
def test_ordinary_programs_are_benign_and_described(parts, kind):
    result = tellwhy.scan(program(version={"CompanyName": "Exämple Ltd"}, **parts))
    assert (result.kind, result.verdict, result.complete) == ("program", "benign", True)
    assert result.details["type"] == kind
    assert result.details["claims_to_be"] == "Exämple Ltd"
    assert "structure" not in result.details


def test_a_packed_program_is_at_most_suspicious_and_its_reasons_add_up():
    data = build.packed_program()
    result = tellwhy.scan(data)
    assert (result.verdict, result.category) == ("suspicious", "malware")
    assert {"program.packed", "program.writable_code"} <= reason_ids(result)
    assert any("packed with UPX" in reason.text for reason in result.reasons)
    assert result.details["sha256"] == hashlib.sha256(data).hexdigest()
    total = result.base + sum(reason.weight for reason in result.reasons if not reason.rule)
    assert 1 / (1 + math.exp(-total)) == pytest.approx(result.model_score, abs=1e-3)


def test_capabilities_are_information_and_not_guilt():
    def scan(*functions):
        return tellwhy.scan(program(imports={"KERNEL32.dll": functions}))

    injector = scan(
        "WriteProcessMemory", "CreateRemoteThread", "CreateServiceW", "GetAsyncKeyState"
    )
    harmless = scan("WriteProcessMemory", "GetLastError", "ReadFile", "IsDebuggerPresent")
    said = " ".join(injector.details["capabilities"])
    assert all(word in said for word in ("T1055", "T1056.001", "T1543.003", "CreateServiceW"))
    assert "capabilities" not in harmless.details
    assert injector.verdict == "benign"
    assert injector.score == pytest.approx(harmless.score, abs=0.02)


def test_delayed_and_numbered_imports_give_capabilities():
    data = program(imports={"WS2_32.dll": [23, 4]}, delayed={"urlmon.dll": ["URLDownloadToFileA"]})
    said = " ".join(tellwhy.scan(data).details["capabilities"])
    assert "socket, connect" in said
    assert "T1105" in said


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"sections": [(".text", CODE, noise(9000))]}, "compressed or encrypted"),
        ({"sections": [(".text", WRITABLE_CODE, FILLER)]}, "rewrite its own code"),
        ({"entry_section": 1}, "“.rdata”, a part that is not marked as code"),
        ({"appended": noise(3072)}, "3 KB of appended data, which was not opened"),
        ({"appended": noise(3072), "signature": noise(999)}, "3 KB of appended data"),
    ],
)
def test_structure_is_put_into_words(parts, words):
    assert words in structure(program(**parts))


def test_a_signature_is_not_appended_data_and_earns_no_trust():
    signed = tellwhy.scan(program(signature=noise(800)))
    assert signed.details["signature"] == "present, not verified"
    assert "structure" not in signed.details
    assert signed.score == tellwhy.scan(program()).score


def test_data_hidden_after_the_signature_is_appended_data():
    assert "2 KB of appended data" in structure(program(signature=noise(800)) + noise(2048))


def test_a_self_extractor_answers_for_what_it_holds():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr("inner.exe", build.packed_program())
    result = tellwhy.scan(program(appended=b"#!python\r\n" + archive.getvalue()))
    assert [part.kind for part in result.walk()] == ["program", "archive", "program"]
    assert (result.verdict, result.decided_by) == ("suspicious", "child.suspicious")


def test_an_installer_is_not_judged_by_the_stub_that_all_installers_share():
    stub = {"machine": build.X86, "subsystem": 2, "protections": 0}
    assert tellwhy.scan(program(**stub)).verdict == "suspicious"
    installer = tellwhy.scan(program(**stub, appended=NSIS))
    assert (installer.verdict, installer.decided_by) == ("benign", "program.installer")
    assert "not opened" in " ".join(installer.details["structure"])
    assert tellwhy.scan(build.packed_program() + NSIS).verdict == "suspicious"


@pytest.mark.parametrize(
    ("mark", "name"), [(b"\x7fELF\x02\x01\x01", "ELF"), (b"\xcf\xfa\xed\xfe", "Mach-O")]
)
def test_programs_of_other_systems_are_unscanned_by_name(mark, name):
    result = tellwhy.scan(mark + bytes(200))
    assert (result.kind, result.verdict) == ("program", "unscanned")
    assert name in result.error
