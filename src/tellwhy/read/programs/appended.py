"""What follows a program's last section: the payload of an installer, or of a dropper."""

import re

from tellwhy.read.programs.image import Image
from tellwhy.read.programs.program import Appended, Directory

_SYMBOL_BYTES = 18
# Self-extractors put their settings, and launchers a line for the interpreter, before the archive.
_SEARCHED_BYTES = 4096
_OPENED = {
    b"PK\x03\x04": "a zip archive",
    b"7z\xbc\xaf\x27\x1c": "a 7z archive",
    b"Rar!\x1a\x07": "a RAR archive",
    b"MZ\x90\x00\x03\x00": "another program",
}
_INSTALLERS = {
    b"\xef\xbe\xad\xdeNullsoftInst": "NSIS",
    b"zlb\x1a": "Inno Setup",
    b"Inno Setup Setup Data": "Inno Setup",
}
_MARK = re.compile(b"|".join(map(re.escape, (*_OPENED, *_INSTALLERS))))


def read_appended(image: Image) -> tuple[Appended, bytes | None]:
    """What is appended, and the file in it, if it holds one that is worth opening."""
    start, end = _loaded_end(image), len(image.data)
    signature, signature_size = image.directories[Directory.CERTIFICATE]
    if image.has(Directory.CERTIFICATE) and start <= signature:
        if signature - start < signature_size and not image.data[start:signature].strip(b"\0"):
            start = min(signature + signature_size, end)
        else:
            end = min(signature, end)
    if not (mark := _MARK.search(image.data, start, min(start + _SEARCHED_BYTES, end))):
        return Appended(end - start), None
    if mark[0] in _INSTALLERS:
        return Appended(end - start, installer=_INSTALLERS[mark[0]]), None
    return Appended(end - start, opened=_OPENED[mark[0]]), image.data[mark.start() : end]


def _loaded_end(image: Image) -> int:
    ends = [section.offset + section.raw_size for section in image.sections if section.is_stored]
    end = max(ends, default=image.header["SizeOfHeaders"])
    # Go and MinGW leave a table of symbols here, and then one of strings that gives its own size.
    if image.header["PointerToSymbolTable"] == end:
        end += _SYMBOL_BYTES * image.header["NumberOfSymbols"]
        end += int.from_bytes(image.data[end : end + 4], "little")
    return min(end, len(image.data))
