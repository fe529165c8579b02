"""From the logs of one file or one folder to one `log` artifact."""

import pkgutil
from collections.abc import Callable, Iterable, Iterator

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.read.endpoint.layouts import Layout, layout_of
from tellwhy.read.endpoint.log import Log
from tellwhy.read.saved_text import as_text
from tellwhy.read.source import Source
from tellwhy.read.together import read_together

_READERS = {
    Layout.SYSLOG: "syslog:read_syslog",
    Layout.JOURNAL: "syslog:read_journal",
    Layout.AUDIT: "audit:read_audit",
    Layout.EVTX: "evtx_file:read_evtx",
    Layout.WINDOWS_JSON: "windows_events:read_windows_json",
}
_INSTEAD = {
    Layout.BINARY_JOURNAL: "give the output of journalctl --file FILE -o json",
    Layout.JOURNAL_EXPORT: "give the output of journalctl -o json",
    Layout.INTERPRETED_AUDIT: "give the output of ausearch --raw",
}
_NAMED_SOURCES = 3
_QUOTED_LETTERS = 80


def event_logs(sources: Iterable[Source]) -> Iterator[Artifact]:
    """Logs of any layouts, judged together."""
    log = Log()
    name, unread = read_together(sources, _read, log)
    if log.read["examined"]:
        yield Artifact("log", name, log, unread=unread)
        return
    held = ", ".join(
        f"{count:,} {what}" for what, count in log.left_out.most_common(_NAMED_SOURCES)
    )
    nothing = f"it holds no record of logins or commands, only {held}" if held else "it is empty"
    yield Artifact("log", name, error="; ".join(unread) or nothing)


def unknown_log(source: Source) -> Iterator[Artifact]:
    """Text that is named as a log. In a mail or an archive, it is text like any other."""
    if source.depth:
        from tellwhy.read.documents.plain import read_text

        return read_text(source)
    first_line = as_text(source.head).strip().partition("\n")[0].strip()
    if not first_line:
        raise Unreadable("the log is empty")
    raise Unreadable(f"a log in an unknown layout, which starts “{first_line[:_QUOTED_LETTERS]}”")


def _read(source: Source, log: Log) -> None:
    layout = layout_of(source.head)
    assert layout, "the format was recognised by its layout"
    if layout not in _READERS:
        instead = _INSTEAD.get(layout, "save the events as EVTX")
        raise Unreadable(f"{layout.value} cannot be read: {instead}")
    read: Callable[[Source, Log], None] = pkgutil.resolve_name(f"{__package__}.{_READERS[layout]}")
    read(source, log)
