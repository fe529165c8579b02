"""Recognises a source by its content, and hands it to its reader."""

import io
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from tellwhy.core import limits
from tellwhy.core.artifact import Artifact, File
from tellwhy.core.errors import TellwhyError, Unreadable
from tellwhy.read.source import Format, Source
from tellwhy.read.streams import GZIP_MARK, gunzipped

FAMILIES = ("programs", "mail", "archives", "network", "endpoint", "documents")
"""Packages of `read`, asked in this order. The last one takes whatever is left."""

_STREAMED_KINDS = ("traffic", "log")
_UNKNOWN = Format("unknown", "file", "")


def read(source: Source, known: Format | None = None) -> Iterator[Artifact]:
    """The artifacts in a source. Whatever goes wrong becomes an artifact with an error."""
    format = _UNKNOWN
    try:
        source, format = (source, known) if known else identify(source)
        # In an archive an empty file is ordinary. On its own, it is a save or a pipe that failed.
        if not (source.head or source.depth or format.many):
            raise Unreadable(source.damage.pop() if source.damage else "the file is empty")
        if source.head.startswith(GZIP_MARK):
            raise Unreadable(limits.TOO_DEEP)
        if source.data is None and not format.many and format.kind not in _STREAMED_KINDS:
            _hold_if_small(source, format)
        if not format.reader:
            raise Unreadable(f"{format.name} files cannot be opened")
        for artifact in _reader(format)([source] if format.together else source):
            yield _placed(artifact, source, format)
        if format.many and source.damage:
            raise Unreadable(source.damage.pop())
    except TellwhyError:
        raise
    except Exception as error:  # the one place that contains a failing reader
        failed = Artifact(format.kind, source.name, error=cause_of(error))
        yield _placed(failed, source, format)


def read_group(format: Format, sources: Iterable[Source], location: str) -> Iterator[Artifact]:
    """The artifacts in several files that are judged as one, such as a sensor's logs."""
    damage: list[str] = []

    def watched() -> Iterator[Source]:
        for source in sources:
            yield source
            damage.extend(f"{source.name}: {cause}" for cause in source.damage)

    try:
        for artifact in _reader(format)(watched()):
            artifact.source = artifact.name = location
            artifact.unread = [*artifact.unread, *damage]
            artifact.size = limits.FILE_BYTES
            yield artifact
    except TellwhyError:
        raise
    except Exception as error:
        yield Artifact(format.kind, location, source=location, error=cause_of(error))


def identify(source: Source) -> tuple[Source, Format]:
    """The source with any gzip undone, and its format."""
    source = unpacked(source)
    answers = (_recogniser(family)(source.head, source.name) for family in FAMILIES)
    return source, next(filter(None, answers))


def unpacked(source: Source) -> Source:
    """The source with any gzip undone."""
    for _ in range(limits.NESTING):
        if not source.head.startswith(GZIP_MARK):
            break
        source = gunzipped(source)
    return source


def cause_of(error: Exception) -> str:
    """An error, as the `error` of an `unscanned` result."""
    if isinstance(error, Unreadable):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"could not be read ({type(error).__name__}: {str(error)[:200]})"


def _hold_if_small(source: Source, format: Format) -> None:
    """Hash lists and YARA rules need the bytes, even where the file's reader does not."""
    if (size := source.size) is not None and source.stream.tell() == 0:
        is_program = format.kind == "program"
        if size <= (limits.PROGRAM_BYTES if is_program else limits.FILE_BYTES):
            source.data = source.stream.read(size)
            source.stream = io.BytesIO(source.data)
        elif is_program:
            megabytes = limits.PROGRAM_BYTES // limits.MEGABYTE
            raise Unreadable(f"larger than the limit of {megabytes:,} MB for a program")


def _placed(artifact: Artifact, source: Source, format: Format) -> Artifact:
    artifact.source = artifact.source or source.location
    if not format.many and artifact.source == source.location:
        artifact.file = File(source.name, format.name, source.data, source.packed)
        artifact.size = limits.FILE_BYTES if source.data is None else len(source.data)
        if source.damage:
            artifact.unread = [*artifact.unread, *source.damage]
    return artifact


@cache
def _recogniser(family: str) -> Callable[[bytes, str], Format | None]:
    name = f"tellwhy.read.{family}:recognise"
    recognise: Callable[[bytes, str], Format | None] = pkgutil.resolve_name(name)
    return recognise


@cache
def _reader(format: Format) -> Callable[[Any], Iterable[Artifact]]:
    reader: Callable[[Any], Iterable[Artifact]] = pkgutil.resolve_name(format.reader)
    return reader
