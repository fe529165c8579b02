"""`tellwhy scan --out`: results in a file that appears once it is whole."""

import signal
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import click

from tellwhy.cli.output import note
from tellwhy.cli.scan_formats import restored, view
from tellwhy.cluster.parcels import Parcel
from tellwhy.cluster.resuming import Parts, Scan
from tellwhy.core.errors import TellwhyError, cannot_write
from tellwhy.read.inputs import Found, storage_of
from tellwhy.read.storage import Entry
from tellwhy.report.tally import Tally


class Out:
    """The file. One that would replace an input, or be scanned itself, is refused."""

    def __init__(self, path: str, format: str, inputs: Sequence[Found]) -> None:
        self._path, self._format, self._storage = path, format, storage_of(path)
        there = self._storage.find(path)
        if path in ("", "-") or path.endswith(("/", "\\")) or (there and there.type != "file"):
            raise TellwhyError(f"--out must name a file, which {path!r} does not.")
        real = PurePath(self._storage.real(path))
        for entry in inputs:
            if isinstance(entry, Entry) and real.is_relative_to(entry.storage.real(entry.address)):
                raise TellwhyError(f"{path} is among what is scanned. Write the results elsewhere.")

    def write(self, settings: str, scan: Scan, parcels: Iterator[Parcel], tally: Tally) -> None:
        """Scan into the file, from where any earlier run stopped. Its results join the tally."""
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            parts = Parts(self._storage, self._path, settings)
            parts.go_past(parcels)
            tally.merge(parts.tally)
            if tally.total:
                note(f"Resuming after {tally.total:,} items.")
            try:
                parts.keep(scan, parcels)
                self._join(parts)
            except BaseException:
                _leave(parts)
                raise
            parts.remove()
        except OSError as error:
            raise cannot_write(self._path, error) from error

    def _join(self, parts: Parts) -> None:
        self._storage.discard_drafts(self._path)
        with self._storage.writing(self._path) as stream:
            if self._format == "parquet":
                from tellwhy.report.parquet import write_parquet

                write_parquet(parts.chunks(), stream)
                return
            for piece in view(self._format, restored(self._format, parts.chunks()), parts.tally):
                is_text = isinstance(piece, str)
                stream.write(click.unstyle(piece).encode(errors="replace") if is_text else piece)


def _leave(parts: Parts) -> None:
    if total := parts.tally.total:
        note(f"{total:,} results are kept in {parts.folder}. Run the same command to go on.")
    else:
        parts.remove()
