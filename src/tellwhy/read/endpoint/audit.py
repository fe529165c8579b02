"""The Linux audit log, in which several records with one serial number make an event."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from posixpath import basename, join

from tellwhy.core.errors import Unreadable
from tellwhy.read.endpoint.layouts import AUDIT_LINE
from tellwhy.read.endpoint.log import Act, Deed, Log, Login, Outcome, Witness, origin_of
from tellwhy.read.endpoint.records import RECENT_LINES, looks_cut
from tellwhy.read.log_text import CUT_OFF, lines_of
from tellwhy.read.source import Source

_FIELD = re.compile(r"""(?<![\w\[\]-])([\w\[\]-]++)=(?!')("[^"]*+"|[^\s']*+)""")
_VALUE = re.compile(r"(?<!type)=\S*+")
_ARGUMENT = re.compile(r"a(\d++)(?:\[\d++\])?")
_MOST_OPEN_EVENTS = 256
_NO_LOGIN_USER = ("4294967295", "unset", "-1", "")
_RESTART_SECONDS = 60
_WRITING = 0o3
# For each architecture, the calls that open a file, and the argument that has their flags.
_OPENS = {
    "c000003e": {"2": "a1", "257": "a2"},
    "40000003": {"5": "a1", "295": "a2"},
    "c00000b7": {"56": "a2"},
}

Fields = dict[str, str]


def read_audit(source: Source, log: Log) -> None:
    """audit.log, raw or enriched, or what ausearch prints of it."""
    events, is_cut, recent = AuditEvents(log), False, deque[str](maxlen=RECENT_LINES)
    for line, is_whole in lines_of(source):
        if line.startswith(("----", "time->")):
            continue
        log.read["records"] += 1
        if record := AUDIT_LINE.match(line):
            events.add(record, "")
            if not is_whole:
                is_cut = line.count('"') % 2 == 1 or looks_cut(line, recent, _VALUE)
            recent.append(line)
        elif is_whole:
            log.lost["lines that are not audit records"] += 1
        else:
            is_cut = True
    events.finish()
    if is_cut:
        raise Unreadable(CUT_OFF)


@dataclass
class _Event:
    machine: str
    time: float
    records: dict[str, Fields] = field(default_factory=dict)
    paths: list[Fields] = field(default_factory=list)


class AuditEvents:
    """Gathers records into events. The records of events that overlap in time are interleaved."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._open: dict[tuple[str, str, str], _Event] = {}
        self._stops: dict[str, tuple[float, Act]] = {}

    def add(self, record: re.Match[str], machine: str) -> None:
        """Take one line that `AUDIT_LINE` matched."""
        machine, time = record["node"] or machine, float(record["time"])
        self._log.note(time, machine)
        key = (machine, record["time"], record["serial"])
        event = self._open.setdefault(key, _Event(machine, time))
        fields = dict(_FIELD.findall(record["fields"]))
        if record["type"] == "PATH":
            event.paths.append(fields)
        else:
            event.records.setdefault(record["type"], {}).update(fields)
        if len(self._open) > _MOST_OPEN_EVENTS:
            self._close(self._open.pop(next(iter(self._open))))

    def finish(self) -> None:
        """Close the events that are still open."""
        for event in self._open.values():
            self._close(event)
        for stop in self._stops.values():
            self._log.add(*stop)

    def _close(self, event: _Event) -> None:
        for act in _of_system_call(event):
            self._log.add(event.time, act)
        for kind, fields in event.records.items():
            if told := _of_message(event.machine, kind, fields):
                self._log.add(event.time, told)
        self._follow_the_daemon(event)

    def _follow_the_daemon(self, event: _Event) -> None:
        """Keep a stop that a person ordered, unless it was half of a restart."""
        machine, end = event.machine, event.records.get("DAEMON_END", {})
        if _user(end) and end.get("pid") not in ("1", "-1"):
            stop = Act(machine, Deed.STOPPED_LOGGING, _user(end), "", "the audit service")
            self._stops[machine] = (event.time, stop)
        elif "DAEMON_START" in event.records and machine in self._stops:
            time, stop = self._stops.pop(machine)
            if event.time - time > _RESTART_SECONDS:
                self._log.add(time, stop)


def _of_system_call(event: _Event) -> Iterator[Act]:
    call = event.records.get("SYSCALL", {})
    if call.get("success") == "no":
        return
    user, program = _user(call), _text(call, "exe")
    if arguments := event.records.get("EXECVE"):
        yield Act(event.machine, Deed.RAN, user, program, _command(arguments))
        return
    if not event.paths and (title := _text(event.records.get("PROCTITLE", {}), "proctitle")):
        yield Act(event.machine, Deed.RAN, user, program, title.replace("\0", " "))
    flags = call.get(_OPENS.get(call.get("arch", ""), {}).get(call.get("syscall", ""), ""))
    folder = _text(event.records.get("CWD", {}), "cwd")
    for path in event.paths:
        # The kernels of RHEL 7 call it `objtype`.
        name, change = join(folder, _text(path, "name")), path.get("nametype", path.get("objtype"))
        if change == "CREATE":
            yield Act(event.machine, Deed.WROTE_FILE, user, program, name)
        elif change == "NORMAL" and flags:
            with suppress(ValueError):
                deed = Deed.WROTE_FILE if int(flags, 16) & _WRITING else Deed.READ_FILE
                yield Act(event.machine, deed, user, program, name)


def _of_message(machine: str, kind: str, fields: Fields) -> Login | Act | None:
    user, program, account = _user(fields), _text(fields, "exe"), _text(fields, "acct")
    worked = fields.get("res") in ("success", "1")
    if kind in ("USER_AUTH", "USER_LOGIN") and account:
        name = basename(program)
        service = "SSH" if name.startswith("sshd") else name
        outcome = Outcome.ACCEPTED if worked else Outcome.FAILED
        witness = Witness.AUDIT if kind == "USER_AUTH" else Witness.CONNECTION
        if worked or fields.get("op") not in ("pubkey", "key"):  # A client offers each of its keys.
            origin = origin_of(fields.get("addr", ""))
            return Login(machine, origin, account, service, outcome, witness)
    if not worked:
        return None
    if kind == "USER_CMD":
        command = _text(fields, "cmd")
        return Act(machine, Deed.RAN, user, command.partition(" ")[0], command)
    if kind == "ADD_USER" and fields.get("id") == "0":
        return Act(machine, Deed.CREATED_ACCOUNT, user, program, account or "an account", "0")
    if fields.get("op") == "add-user-to-group":
        return Act(machine, Deed.JOINED_GROUP, user, program, account, _text(fields, "grp"))
    # At start-up and shutdown the system does the same, under no login.
    if user and kind == "CONFIG_CHANGE" and fields.get("audit_enabled") == "0":
        return Act(machine, Deed.STOPPED_LOGGING, user, program, "the kernel's auditing")
    return None


def _command(arguments: Fields) -> str:
    """A long argument comes in numbered pieces."""
    words: dict[str, list[str]] = {}
    for key in arguments:
        if number := _ARGUMENT.fullmatch(key):
            words.setdefault(number[1], []).append(_text(arguments, key))
    return " ".join(map("".join, words.values()))


def _user(fields: Fields) -> str:
    """Who logged in, whoever they have become since."""
    number = fields.get("auid", "")
    return "" if number in _NO_LOGIN_USER else _text(fields, "AUID") or f"user {number}"


def _text(fields: Fields, key: str) -> str:
    """Text is quoted, or written in hexadecimal if it holds a space or a quote."""
    written = fields.get(key, "")
    try:
        return bytes.fromhex(written).decode(errors="replace")
    except ValueError:
        return written.strip('"')
