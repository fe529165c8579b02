"""Tables and EMBER records give the signals that the files give, and train models for `scan`."""

import json

import polars as pl
import pytest

import tellwhy
from tellwhy.read.inputs import read_input
from tellwhy.read.programs.ember import read_ember
from tests.commands import run
from tests.programs.builders import CODE, FILLER, X86, packed_program, program


def predict(path):
    result = run("predict", "program", path, "--format", "jsonl")
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def features(data):
    return tellwhy.scan(data).details["features"]


def sample(number, *, is_malware):
    """The shipped model finds both classes benign."""
    risky = ["WriteProcessMemory", "CreateRemoteThread", "GetAsyncKeyState", "CreateServiceA"]
    functions = risky if is_malware else ["ReadFile", "WriteFile", "CloseHandle", "ExitProcess"]
    code = FILLER[: 500 + 37 * number]
    return program(sections=[(".text", CODE, code)], imports={"KERNEL32.dll": functions})


def ember_record(data, label):
    """The 2018 layout, less its histograms."""
    (artifact,) = read_input(data)
    read = artifact.content
    sections = [
        {
            "name": section.name,
            "size": section.raw_size,
            "vsize": section.virtual_size,
            "entropy": entropy,
            "props": ["MEM_READ", "MEM_EXECUTE"] if section.name == ".text" else ["MEM_READ"],
        }
        for section, entropy in zip(read.sections, read.entropies, strict=True)
    ]
    return {
        "sha256": "0" * 64,
        "label": label,
        "histogram": [0] * 256,
        "general": {"size": len(data), "vsize": read.columns["SizeOfImage"]},
        "header": {
            "coff": {
                "timestamp": 0,
                "machine": "AMD64",
                "characteristics": ["EXECUTABLE_IMAGE", "LARGE_ADDRESS_AWARE"],
            },
            "optional": {
                "subsystem": "WINDOWS_CUI",
                "dll_characteristics": [
                    "HIGH_ENTROPY_VA", "DYNAMIC_BASE", "NX_COMPAT", "TERMINAL_SERVER_AWARE",
                ],
                "magic": "PE32_PLUS",
                "major_linker_version": 14,
                "sizeof_code": read.columns["SizeOfCode"],
            },
        },
        "section": {"entry": ".text", "sections": sections},
        "imports": {library.name: library.functions for library in read.libraries},
        "exports": [],
    }  # fmt: skip


def read_record(record):
    ((artifact, is_malware),) = read_ember([json.dumps(record).encode()], "ember.jsonl")
    return artifact.content, is_malware


def test_a_row_of_features_gets_the_score_that_its_file_gets(tmp_path):
    files = [program(), program(machine=X86, subsystem=2, protections=0)]
    pl.DataFrame(map(features, files)).write_csv(tmp_path / "table.csv", separator="|")
    rows = predict(tmp_path / "table.csv")
    assert [row["verdict"] for row in rows] == ["benign", "suspicious"]
    assert [row["score"] for row in rows] == pytest.approx([tellwhy.scan(f).score for f in files])


@pytest.mark.parametrize(
    "respell",
    [
        lambda table: table.rename(str.upper),
        lambda table: table.rename(lambda name: f"OPTIONAL_HEADER.{name}"),
        lambda table: table.rename({"SectionsNb": "number_of_sections"}),
        lambda table: table.with_columns(pl.col("DllCharacteristics").map_elements(hex)),
    ],
)
def test_other_spellings_of_a_table_give_the_same(tmp_path, respell):
    table = pl.DataFrame([features(program())])
    respell(table).write_csv(tmp_path / "table.csv")
    assert predict(tmp_path / "table.csv")[0]["score"] == pytest.approx(
        tellwhy.scan(program()).score
    )


def test_an_absent_column_is_unknown_and_not_zero(tmp_path):
    row = features(packed_program())
    tables = {
        "absent": [{name: row[name] for name in row if name != "DllCharacteristics"}],
        "empty": [row | {"DllCharacteristics": None}],
        "zero": [row],
    }
    for name, rows in tables.items():
        pl.DataFrame(rows).write_csv(tmp_path / f"{name}.csv")
    absent, empty, zero = (predict(tmp_path / f"{name}.csv")[0] for name in tables)
    assert absent["score"] == empty["score"] < zero["score"]
    assert "program.fixed_address" not in {reason["id"] for reason in absent["reasons"]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a,b\n1,2\n", "none of the columns"), ("a,SizeOfCode\n1,big\n", "'big', which is not a")],
)
def test_a_table_that_is_not_of_programs_is_refused(tmp_path, text, cause):
    (tmp_path / "table.csv").write_text(text)
    result = run("predict", "program", tmp_path / "table.csv")
    assert result.exit_code == 2
    assert cause in result.output


def test_an_ember_record_has_the_columns_of_its_file():
    (artifact,) = read_input(program())
    read, is_malware = read_record(ember_record(program(), -1))
    assert is_malware is None
    assert {"Machine", "DllCharacteristics", "SizeOfCode", "ImportsNb"} <= read.columns.keys()
    assert read.columns.items() <= artifact.content.columns.items()


def test_the_2024_layout_of_ember_is_read():
    record = ember_record(program(), 1) | {"imports": {"WS2_32.dll": ["WS2_32.dll:ordinal23"]}}
    record["header"] = {
        "coff": {"machine": "IMAGE_FILE_MACHINE_I386", "characteristics": ["32BIT_MACHINE", "DLL"]},
        "optional": {"subsystem": "IMAGE_SUBSYSTEM_NATIVE", "magic": 267, "checksum": 5},
    }
    read, is_malware = read_record(record)
    expected = {"Machine": X86, "Characteristics": 0x2100, "Subsystem": 1, "CheckSum": 5}
    assert is_malware
    assert expected.items() <= read.columns.items()
    assert read.libraries[0].functions == ["socket"]


@pytest.mark.parametrize("layout", ["folders", "ember"])
@pytest.mark.parametrize("model", ["boosting", pytest.param("ann", marks=pytest.mark.full)])
def test_scan_uses_a_model_trained_on_the_sites_programs(tmp_path, home, layout, model):
    samples = [(sample(n, is_malware=n % 2), n % 2) for n in range(120)]
    data = tmp_path / ("programs" if layout == "folders" else "ember.jsonl")
    if layout == "ember":
        data.write_text("".join(f"{json.dumps(ember_record(*pair))}\n" for pair in samples))
    else:
        for number, (content, is_malware) in enumerate(samples):
            folder = data / ("malware" if is_malware else "benign")
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.exe").write_bytes(content)
    unseen = [sample(60, is_malware=True), sample(61, is_malware=False)]
    assert not any(result.flagged for result in tellwhy.Scanner().scan_all(unseen))

    trained = run("train", data, "--model", model, "--out", home / "models" / "program.tellwhy")
    assert trained.exit_code == 0, trained.output
    caught, passed = tellwhy.Scanner().scan_all(unseen)
    assert (caught.flagged, passed.flagged) == (True, False)
    assert caught.decided_by == "model"
