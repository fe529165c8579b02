"""A file of finished rows, from which an interrupted audit can go on."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec

from tellwhy.core.errors import TellwhyError, cannot_write
from tellwhy.robust.attempt import Attempt
from tellwhy.robust.rows import Rows


class _Line(Attempt):
    """An attempt, with the model and limits that it was made under."""

    audit: str = ""


def finished_rows(path: Path, settings: Mapping[str, Any], rows: Rows) -> list[Attempt]:
    """The attempts that an earlier run of the same audit wrote."""
    try:
        # What follows the last line break is a line that was cut off.
        *lines, _ = path.read_bytes().split(b"\n")
        attempts = [msgspec.json.decode(line, type=_Line) for line in lines]
    except FileNotFoundError:
        return []
    except (OSError, msgspec.DecodeError) as error:
        raise TellwhyError(f"Cannot resume from {path}: {error}.") from error
    for attempt in attempts:
        example = rows.examples.get(attempt.row)
        is_same_row = example and example.query.text == attempt.original
        if not is_same_row or attempt.audit != _fingerprint(settings):
            raise TellwhyError(f"{path} is from an audit with another model, other data or limits.")
    return list(attempts)


@contextmanager
def journal(
    path: Path | None, settings: Mapping[str, Any], *, resume: bool
) -> Iterator[Callable[[Attempt], None]]:
    """A function that adds one attempt to the file at once. Without a path it does nothing."""
    if path is None:
        yield lambda attempt: None
        return
    fingerprint = _fingerprint(settings)

    def record(attempt: Attempt) -> None:
        line = msgspec.structs.asdict(attempt) | {"audit": fingerprint}
        stream.write(msgspec.json.encode(line) + b"\n")
        stream.flush()

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as stream:
            stream.seek(0)
            stream.truncate(stream.read().rfind(b"\n") + 1 if resume else 0)
            yield record
    except OSError as error:
        raise cannot_write(path, error) from error


def _fingerprint(settings: Mapping[str, Any]) -> str:
    return f"{crc32(msgspec.json.encode(settings)):08x}"
