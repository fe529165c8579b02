"""The site's own hash lists and YARA rules, which every file is checked against."""

import hashlib
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tellwhy.core.errors import TellwhyError
from tellwhy.core.extras import require_extra
from tellwhy.core.lists import Matches
from tellwhy.read.saved_text import list_as_text

YARA_SECONDS = 20
ALGORITHMS = {32: "md5", 40: "sha1", 64: "sha256"}
"""By the number of digits in a digest."""

_HEX_RUN = re.compile(r"(?:(?<![0-9a-z])|\x1b\[[\d;]*+m)(?:0x)?([0-9a-f]{24,}+)(?![0-9a-z])")
_COMMENT = re.compile(r"[\s\"]*+(?:#|//)")
_HEADING = re.compile("md5|sha-?(?:1|256)|hash")
_NOTES = re.compile(r"(?i)(?:readme|licen[cs]e)(?:\.\w+)?|desktop\.ini|thumbs\.db")
_YARA_SUFFIXES = (".yar", ".yara", ".yr", ".rule", ".rules")
# The outside variables that public collections of rules expect.
_YARA_VARIABLES = ("filename", "filepath", "extension", "filetype", "owner")


@dataclass(frozen=True)
class FileLists:
    """What the `hashes` and `yara` folders hold."""

    hashes: dict[str, dict[bytes, str]]
    """For each algorithm in use, the name of the list that holds each digest."""
    yara_rules: Any

    def __reduce__(self) -> tuple[Any, ...]:
        """Compiled rules reach a worker in YARA's own form."""
        rules = io.BytesIO()
        if self.yara_rules is not None:
            self.yara_rules.serialize_into(rules)
        return _received, (self.hashes, rules.getvalue())

    def check(self, name: str, location: str, data: bytes, matches: Matches) -> None:
        # Feeds often list the hash of an empty file by mistake.
        for algorithm, listed in self.hashes.items() if data else ():
            digest = hashlib.new(algorithm, data, usedforsecurity=False).digest()
            if digest in listed:
                matches.hashes[digest.hex()] = listed[digest]
        if self.yara_rules is not None:
            self._check_yara(name, location, data, matches)

    def _check_yara(self, name: str, location: str, data: bytes, matches: Matches) -> None:
        import yara_x

        scanner = yara_x.Scanner(self.yara_rules)
        scanner.set_timeout(YARA_SECONDS)
        path = Path(name)
        known = {"filename": path.name, "filepath": location, "extension": path.suffix.lower()}
        for variable, value in known.items():
            scanner.set_global(variable, value.encode(errors="replace").decode())
        try:
            rules = scanner.scan(data).matching_rules
        except yara_x.TimeoutError:
            matches.failure = f"the YARA rules ran past the limit of {YARA_SECONDS} seconds"
        except yara_x.ScanError as error:
            matches.failure = f"the YARA rules could not be applied ({error})"
        else:
            for rule in rules:
                metadata = dict(rule.metadata)
                is_doubtful = str(metadata.get("verdict")).lower() == "suspicious"
                found = matches.doubting_rules if is_doubtful else matches.convicting_rules
                found[rule.identifier] = str(metadata.get("description", ""))


def _received(hashes: dict[str, dict[bytes, str]], rules: bytes) -> FileLists:
    if not rules:
        return FileLists(hashes, None)
    import yara_x

    return FileLists(hashes, yara_x.Rules.deserialize_from(io.BytesIO(rules)))


def load_file_lists(home: Path) -> FileLists | None:
    """The lists in a site's folder, or None if it has none. A faulty one is an error."""
    hashes: dict[str, dict[bytes, str]] = {}
    for path in _files(home / "hashes"):
        name = path.name
        for digest in _read_hashes(path):
            hashes.setdefault(ALGORITHMS[len(digest)], {})[bytes.fromhex(digest)] = name
    rules = _compile_yara(home / "yara")
    return FileLists(hashes, rules) if hashes or rules is not None else None


def _files(folder: Path) -> list[Path]:
    if folder.is_file():
        raise TellwhyError(f"{folder} must be a folder; move this file into one of that name.")
    return sorted(
        path
        for path in folder.rglob("*")
        if not path.is_dir()
        and not _NOTES.fullmatch(path.name)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def _text_of(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise TellwhyError(f"Cannot read {path}: {error.strerror}.") from error
    text = list_as_text(data)
    if "\0" in text:
        raise TellwhyError(f"{path} is not text. Unpack it, or save it as text or CSV in UTF-8.")
    return text


def _read_hashes(path: Path) -> Iterator[str]:
    """Every hash in a file, whatever stands beside it: a name, a date, other columns."""
    has_content = has_hashes = False
    for number, line in enumerate(_text_of(path).lower().splitlines(), 1):
        if not line.strip() or _COMMENT.match(line):
            continue
        runs = _HEX_RUN.findall(line)
        digests = [run for run in runs if len(run) in ALGORITHMS]
        if runs and not digests:
            raise TellwhyError(
                f"Line {number} of {path} has a hash of {len(runs[0])} digits, "
                "but MD5 has 32, SHA-1 has 40 and SHA-256 has 64."
            )
        has_content |= not _HEADING.search(line)
        has_hashes |= bool(digests)
        yield from digests
    if has_content and not has_hashes:
        raise TellwhyError(f"{path} holds no MD5, SHA-1 or SHA-256 hash.")


def _compile_yara(folder: Path) -> Any:
    files = _files(folder)
    if not files:
        return None
    sources = [p for p in files if any(s.lower() in _YARA_SUFFIXES for s in p.suffixes)]
    if not sources:
        raise TellwhyError(f"{folder} holds no YARA rules: their files must end in .yar or .yara.")
    require_extra(f"Using the YARA rules in {folder}", "yara")
    import yara_x

    compiler = yara_x.Compiler(relaxed_re_syntax=True)
    for variable in _YARA_VARIABLES:
        compiler.define_global(variable, "")
    for parent in dict.fromkeys(path.parent for path in sources):
        compiler.add_include_dir(str(parent))
    for path in sources:
        # Collections from different authors reuse names, so each file has a namespace.
        compiler.new_namespace(str(path))
        try:
            compiler.add_source(_text_of(path), origin=str(path))
        except yara_x.CompileError as error:
            first = compiler.errors()[0]
            raise TellwhyError(
                f"Cannot compile the YARA rules in {path}, line {first['line']}: {first['title']}."
            ) from error
    return compiler.build()
