"""Archives as artifacts: one `archive` with a child for each file, unless it is a mail export."""

import bz2
import io
import lzma
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from tellwhy.core import limits
from tellwhy.core.artifact import Artifact, File
from tellwhy.core.errors import Unreadable
from tellwhy.read.archives import TAR, export, iso, recognise, sevenzip, tar, zip
from tellwhy.read.archives.archive import Archive
from tellwhy.read.archives.members import DAMAGE, Member, skipping
from tellwhy.read.archives.unpacking import OverLimit, Unpacker, damaged
from tellwhy.read.source import Source

_NOTHING_READ = "nothing in it could be read: "
_USUAL_MAIN_PART = re.compile(
    r"(?:word/document|xl/workbook|ppt/presentation|visio/document)\d?\.(?:xml|bin)"
)
_MAIN_TYPE = re.compile(rb"(?i)(?:officedocument|ms-(?:word|excel|powerpoint))[\w.]{1,40}\.main")


def read_zip(source: Source) -> Iterator[Artifact]:
    try:
        members = list(zip.members(source.seekable()))
    except DAMAGE as error:
        raise Unreadable(f"the zip archive is cut off or damaged ({error})") from error
    if _is_office_package(members):
        from tellwhy.read.documents.office_package import read_package

        yield read_package(source, members)
    else:
        yield from _read(source, members)


def _is_office_package(members: list[Member]) -> bool:
    """Whether the members of a zip make it an Office or OpenDocument file."""
    named = {member.name.lower(): member for member in members}
    if any(map(_USUAL_MAIN_PART.fullmatch, named)) or named.keys() >= {"mimetype", "content.xml"}:
        return True
    # The main part may have any name, so long as the list of content types declares it.
    if (types := named.get("[content_types].xml")) and not types.encrypted:
        with suppress(Unreadable, *DAMAGE), types.open() as stream:
            return bool(_MAIN_TYPE.search(stream.read(limits.MEGABYTE).replace(b"\0", b"")))
    return False


def read_7z(source: Source) -> Iterator[Artifact]:
    return _read(source, sevenzip.members(source.seekable()))


def read_tar(source: Source) -> Iterator[Artifact]:
    return _read(source, tar.members(skipping(source.stream)))


def read_disc_image(source: Source) -> Iterator[Artifact]:
    return _read(source, iso.members(source.seekable()))


def read_xz(source: Source) -> Iterator[Artifact]:
    return _read_compressed(source, lzma.LZMAFile(source.seekable()))


def read_bzip2(source: Source) -> Iterator[Artifact]:
    return _read_compressed(source, bz2.BZ2File(source.seekable()))


def _read_compressed(source: Source, stream: io.BufferedIOBase) -> Iterator[Artifact]:
    """These hold one file and state no size, so it is inflated until it passes a limit."""
    room = min(Unpacker(source).room, source.budget.size, limits.FILE_BYTES)
    try:
        data = stream.read(int(room) + 1)
    except DAMAGE as error:
        raise Unreadable(damaged(error)) from error
    if len(data) <= room and recognise(data, "") == TAR:
        source.budget.spend(len(data), parts=0)
        return _read(source, tar.members(io.BytesIO(data)))
    name = source.name.rpartition(".")[0] or source.name
    return _read(source, [Member(name, len(data), lambda: io.BytesIO(data))])


def _read(source: Source, members: Iterable[Member]) -> Iterator[Artifact]:
    unpacker, signs, is_export = Unpacker(source), export.ExportSigns(), False
    children: list[Artifact] = []
    listing = Archive()
    error = None
    try:
        for member in members:
            is_export = is_export or (source.depth == 0 and signs.shown_by(member.name))
            if is_export:
                yield from children
                children.clear()
                yield from export.read_item(source, unpacker, member)
                continue
            source.budget.spend(0, parts=0)  # Ends the loop once the item has too many parts.
            listing.names.append(member.name)
            listing.encrypted |= member.encrypted
            try:
                children += source.read_child(member.name, unpacker.read(member))
            except Unreadable as cause:
                source.budget.spend(0)  # It counts as a part all the same.
                children.append(_left_packed(source, member, cause))
                if member.encrypted or isinstance(cause, OverLimit):
                    error = error or str(cause)
    except (Unreadable, *DAMAGE) as cause:
        error = damaged(cause)
    if children and source.budget.seconds <= 0:
        error = error or children[-1].error
    if source.damage:  # Gzip ended the stream, and knows why.
        error = source.damage.pop()
    if children and all(child.error for child in children):
        error = error or _NOTHING_READ + str(children[0].error).removeprefix(_NOTHING_READ)
    if error or not is_export:
        yield Artifact("archive", source.name, listing, children=children, error=error)


def _left_packed(source: Source, member: Member, cause: Unreadable) -> Artifact:
    location = f"{source.location}/{member.name}"
    # An encrypted archive stays `unscanned` whatever its members are called.
    file = None if member.encrypted else File(member.name, "unknown", None)
    return Artifact("file", member.name, source=location, error=str(cause), file=file)
