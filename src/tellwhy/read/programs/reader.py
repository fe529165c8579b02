"""Reads a PE file into a `Program`. Nothing in it is run, unpacked or verified."""

from collections.abc import Iterator

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.read.programs.appended import read_appended
from tellwhy.read.programs.columns import import_columns, resource_columns, section_columns
from tellwhy.read.programs.entropy import entropy
from tellwhy.read.programs.image import Image
from tellwhy.read.programs.program import Appended, Directory, Program
from tellwhy.read.programs.resources import read_resources, read_version
from tellwhy.read.programs.symbols import ImportReader, as_far_as_pefile_reads, count_exports
from tellwhy.read.source import Source

MAX_OVERLAP = 8
"""Sections and resources may cover the file this many times over. Sound ones cover it twice."""

_DIRECTORIES = tuple(Directory)


def read(source: Source) -> Iterator[Artifact]:
    image = Image(source.read_all())
    _check_sections(image)
    _check_directories(image)
    appended, enclosed = read_appended(image)
    program = _measure(image, appended)
    children = source.read_child("appended data", enclosed) if enclosed else ()
    yield Artifact("program", source.name, program, children=children, unread=image.damage)


def refuse_elf(source: Source) -> Iterator[Artifact]:
    raise Unreadable("an ELF program (Linux or Unix); only Windows programs are judged")


def refuse_mach_o(source: Source) -> Iterator[Artifact]:
    raise Unreadable("a Mach-O program (macOS); only Windows programs are judged")


def _check_sections(image: Image) -> None:
    # Some linkers leave out the padding of the last section, which loses nothing.
    ends = [
        section.offset + min(section.raw_size, section.virtual_size or section.raw_size)
        for section in image.sections
        if section.is_stored
    ]
    if image.has(Directory.CERTIFICATE):
        ends.append(sum(image.directories[Directory.CERTIFICATE]))
    promised, size = max(ends, default=0), len(image.data)
    if not image.sections:
        image.report("the program is damaged: it has no sections")
    elif promised > size:
        image.report(f"the program is cut short: it has {size:,} of {promised:,} bytes")


def _check_directories(image: Image) -> None:
    for directory in (Directory.IMPORTS, Directory.EXPORTS, Directory.RESOURCES):
        address, _ = image.directories[directory]
        if address >= image.header["SizeOfHeaders"] > 0 and not image.section_at(address):
            image.report(f"the program is damaged: its {directory.name.lower()} lie outside it")


def _measure(image: Image, appended: Appended) -> Program:
    imports = ImportReader(image)
    libraries = imports.at_start()
    resources = read_resources(image)
    version = read_version(resources)
    pieces = image.section_bytes() + [resource.data for resource in resources]
    if sum(map(len, pieces)) > MAX_OVERLAP * len(image.data):
        raise Unreadable(f"its parts overlap past the limit of {MAX_OVERLAP} times its size")
    measured = list(map(entropy, pieces))
    of_sections, of_resources = measured[: len(image.sections)], measured[len(image.sections) :]
    columns = {
        **image.header,
        **section_columns(image.sections, of_sections),
        **import_columns(as_far_as_pefile_reads(libraries)),
        "ExportNb": count_exports(image),
        **resource_columns([resource.size for resource in resources], of_resources),
        "LoadConfigurationSize": _load_configuration_size(image),
        "VersionInformationSize": version.field_count,
        "Size": len(image.data),
    }
    return Program(
        columns,
        image.sections,
        of_sections,
        entry_section=image.section_at(image.header["AddressOfEntryPoint"]),
        libraries=libraries,
        delayed_libraries=imports.delayed(),
        directories=[directory for directory in _DIRECTORIES if image.has(directory)],
        appended=appended,
        description=version.strings,
    )


def _load_configuration_size(image: Image) -> int:
    address, _ = image.directories[Directory.LOAD_CONFIGURATION]
    return int.from_bytes(image.read(address, 4), "little") if address else 0
