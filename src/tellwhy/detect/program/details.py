"""The facts about a program that are reported whatever its verdict."""

import hashlib
from typing import Any

from tellwhy.core.result import Result
from tellwhy.core.signal import Batch
from tellwhy.detect.program import structure
from tellwhy.detect.program.capabilities import capabilities_of
from tellwhy.detect.program.traits import DRIVER, IS_LIBRARY
from tellwhy.read.programs.columns import PUBLISHED
from tellwhy.read.programs.program import Directory, Program
from tellwhy.read.programs.symbols import import_hash

_PROCESSORS = {
    0x14C: "x86", 0x8664: "x64", 0x200: "Itanium", 0x1C0: "ARM", 0x1C2: "ARM", 0x1C4: "ARM",
    0xAA64: "ARM64", 0xA641: "ARM64", 0xA64E: "ARM64",
}  # fmt: skip
_FIRMWARE = range(10, 14)
"""Values of `Subsystem`."""
_CLAIMS = ("CompanyName", "FileDescription", "FileVersion", "OriginalFilename")
_CLAIM_LETTERS = 100
_NOTED = (
    "packed",
    "scrambled_code",
    "writable_code",
    "odd_entry_point",
    "installer",
    "appended_data",
)
_NOTES = [s for s in structure.SIGNALS if s.id.removeprefix("program.") in _NOTED]


def annotate(batch: Batch, row: int, result: Result) -> None:
    """Describe a program that was read from its file."""
    artifact = batch.artifacts[row]
    if not artifact.file or artifact.file.data is None:
        return
    program: Program = artifact.content
    is_signed = Directory.CERTIFICATE in (program.directories or ())
    claims = [program.description.get(key, "").strip()[:_CLAIM_LETTERS] for key in _CLAIMS]
    details: dict[str, Any] = {
        "type": _type(program),
        "claims_to_be": ", ".join(filter(None, claims)),
        "signature": "present, not verified" if is_signed else "none",
        # Hashing takes a fifth of a scan, so it is spent on programs that someone will look up.
        "sha256": hashlib.sha256(artifact.file.data).hexdigest() if result.reasons else None,
        "imphash": import_hash(program.libraries or ()),
        "structure": [
            note.text.format(evidence=sighting.evidence, **sighting.slots)
            for note in _NOTES
            if (sighting := note.observe(batch, row))
        ],
        "capabilities": [
            f"{capability.text} It imports {', '.join(functions)}."
            for capability, functions in (batch.view(capabilities_of)[row] or {}).items()
        ],
        "features": {name: program.columns[name] for name in PUBLISHED},
    }
    result.details = {name: fact for name, fact in details.items() if fact}


def _type(program: Program) -> str:
    columns = program.columns
    role = "library (DLL)" if int(columns["Characteristics"]) & IS_LIBRARY else "program (EXE)"
    if columns["Subsystem"] == DRIVER:
        role = "driver or system component"
    if Directory.DOTNET in (program.directories or ()):
        return f".NET {role}, whose imports do not show what it can do"
    machine = int(columns["Machine"])
    kind = "Firmware (UEFI) program" if columns["Subsystem"] in _FIRMWARE else f"Windows {role}"
    return f"{kind} for {_PROCESSORS.get(machine, f'processor {machine:#x}')}"
