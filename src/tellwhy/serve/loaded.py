"""What the server makes of the site's folder, and how it notices that this has changed."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from tellwhy.core.errors import TellwhyError, Unreadable
from tellwhy.read.formats import cause_of
from tellwhy.read.inputs import read_input
from tellwhy.scanner.tree import TreeScanner
from tellwhy.serve.settings import ServiceSettings
from tellwhy.site.home import Home

_REHEARSAL = (
    b"From: a@example.com\nSubject: Start\nContent-Type: text/html\n\nhttp://example.com/\n"
)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Loaded:
    """Settings and scanners that are replaced together."""

    settings: ServiceSettings
    scanner: TreeScanner
    explaining: TreeScanner
    """Gives reasons for benign items too, as `scan --explain` does."""
    showing: TreeScanner
    """Also keeps the text that was judged, for the review page."""

    @classmethod
    def load(cls, home: Home) -> "Loaded":
        """Raises `TellwhyError` if a setting, a rule or a model that mail needs is faulty."""
        knowledge, rules = home.knowledge(), home.rules()
        # Models load when first used, which must not be on the first real message.
        TreeScanner(knowledge, rules).judge(list(read_input(_REHEARSAL)))
        scanner = partial(TreeScanner, knowledge, rules, on_failure=_note_failure)
        return cls(
            ServiceSettings.read(home),
            scanner(),
            scanner(explain=True),
            scanner(explain=True, excerpts=True),
        )


def _note_failure(error: Exception) -> str:
    """A damaged model must cost only the items that need it, and its path is not for senders."""
    if isinstance(error, TellwhyError):
        _log.error("An item was not scanned: %s", error)
        return "the scanner failed, and the server's log says why"
    if not isinstance(error, Unreadable):
        _log.error("An item was not scanned.", exc_info=error)
    return cause_of(error)


def stamp(home: Home) -> object:
    """Differs once any of the files that `load` reads has changed."""
    marks = {}
    for path in home.files_that_decide():
        with suppress(OSError):
            status = path.stat()
            # On Windows the first is when the file was made, and an edit changes only the second.
            marks[path] = status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino
    return marks
