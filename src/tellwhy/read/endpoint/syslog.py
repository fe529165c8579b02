"""Syslog files and journalctl's output: the time, machine and program of each message."""

import re
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from tellwhy.core.errors import Unreadable
from tellwhy.core.times import DAY, HOUR, MINUTE
from tellwhy.read.endpoint.audit import AuditEvents
from tellwhy.read.endpoint.layouts import AUDIT_LINE, MONTHS, RFC_5424_LINE, SYSLOG_LINE
from tellwhy.read.endpoint.log import Log
from tellwhy.read.endpoint.messages import reader_for
from tellwhy.read.endpoint.records import RECENT_LINES, looks_cut, seconds_of
from tellwhy.read.log_text import CUT_OFF, lines_of, records_of
from tellwhy.read.source import Source

_REPEATED = re.compile(r"message repeated (\d{1,9}) times: \[ ?(.*?) ?\]")
_LAST_REPEATED = re.compile(r".{15,40}? \S++ last message repeated (\d{1,9}) times?")
_NUMBER = re.compile(r"\d++")
_FORWARDERS_OF_AUDIT = ("audispd", "audisp-syslog")
_NO_YEAR = (
    "The log gives no year or time zone. UTC was taken, and the year of any dated log before it;"
    " a year such as 0007 stands for an unknown one."
)
# Whenever an undated log starts, its first February has room for a leap day.
_LATEST_UNDATED_START = datetime(8, 2, 29, tzinfo=UTC).timestamp()


def read_syslog(source: Source, log: Log) -> None:
    """Lines with classic or RFC 3339 times, from a file or from journalctl."""
    messages = _Messages(log)
    # A log starts within half a year of those before it, then stays near its own last time.
    latest = log.end + 183 * DAY if log.read["examined"] else _LATEST_UNDATED_START
    previous, is_cut, recent = None, False, deque[str](maxlen=RECENT_LINES)
    for line, is_whole in lines_of(source):
        if line.startswith("-- "):
            continue
        log.read["records"] += 1
        if found := SYSLOG_LINE.match(line) or RFC_5424_LINE.match(line):
            try:
                now = _time_of(found, latest, log)
            except ValueError:
                log.lost["lines with an impossible date"] += 1
                continue
            latest = now + 300 * DAY
            previous = (now, found["machine"], found["program"], found["message"])
            told, message = messages.add(*previous), found["message"]
            if not is_whole:
                is_cut = looks_cut(message, recent, _NUMBER) or (
                    not told and _starts_login(message)
                )
            recent.append(message)
        elif previous and (again := _LAST_REPEATED.fullmatch(line)):
            messages.add(*previous, times=int(again[1]))
        elif not is_whole:
            is_cut = True
        elif "sshd" in line or "sudo" in line:
            log.lost["lines about sshd or sudo in an unknown layout"] += 1
        else:
            log.left_out["lines that name no program"] += 1
    messages.audit.finish()
    if is_cut:
        raise Unreadable(CUT_OFF)


def read_journal(source: Source, log: Log) -> None:
    """What `journalctl -o json` and `-o json-pretty` print."""
    messages = _Messages(log)
    for entry in records_of(source, log.lost):
        log.read["records"] += 1
        try:
            seconds = int(entry["__REALTIME_TIMESTAMP"]) / 1e6
            message = _field(entry.get("MESSAGE"))
        except (KeyError, TypeError, ValueError, OverflowError):
            log.lost["records that are not journal entries"] += 1
            continue
        program = str(entry.get("SYSLOG_IDENTIFIER") or entry.get("_COMM", "unnamed programs"))
        messages.add(seconds, str(entry.get("_HOSTNAME", "")), program, message.strip())
    messages.audit.finish()


class _Messages:
    """Hands each message to the reader for its program."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.audit = AuditEvents(log)

    def add(self, time: float, machine: str, program: str, message: str, times: int = 1) -> bool:
        """Answers whether the message told of a login or an act."""
        if program in _FORWARDERS_OF_AUDIT and (record := AUDIT_LINE.match(message)):
            self.audit.add(record, machine)
            return True
        if repeated := _REPEATED.fullmatch(message):
            times, message = int(repeated[1]), repeated[2]
        # Old systems write `sshd(pam_unix)`, and some the program's whole path.
        name = program.rpartition("/")[2].partition("(")[0].lower()
        read = reader_for(name, message)
        if not read:
            self._log.left_out[f"lines from {name[:40]}"] += 1
            return False
        self._log.note(time, machine)
        event = read(machine, name, message)
        if event and times:
            self._log.add(time, event[0], times * event[1])
        return bool(event)


def _starts_login(message: str) -> bool:
    starts = ("Failed password ", "Accepted ", "Invalid user ")
    return any(message.startswith(start) or start.startswith(message) for start in starts)


def _field(value: Any) -> str:
    """The journal gives text that is not printable as a list of bytes."""
    return bytes(value).decode(errors="replace") if isinstance(value, list) else str(value or "")


def _time_of(line: re.Match[str], latest: float, log: Log) -> float:
    if line["stamp"]:
        return seconds_of(line["stamp"])
    month, day, year, clock = line.group("month", "day", "year", "clock")
    if not year:
        log.assumed.add(_NO_YEAR)
    midnight = _midnight(month, day, year, int(latest // DAY))
    return midnight + HOUR * int(clock[:2]) + MINUTE * int(clock[3:5]) + int(clock[6:])


@lru_cache(maxsize=64)
def _midnight(month: str, day: str, given_year: str | None, latest_day: int) -> float:
    """The start of a date. With no year, it is the last such date up to some day."""
    date = (MONTHS.index(month.lower()) + 1, int(day))
    if given_year:
        return datetime(int(given_year), *date, tzinfo=UTC).timestamp()
    last_year = datetime.fromtimestamp(latest_day * DAY, UTC).year
    for year in range(last_year, last_year - 8, -1):
        with suppress(ValueError):  # 29 February
            midnight = datetime(year, *date, tzinfo=UTC).timestamp()
            if midnight <= latest_day * DAY:
                return midnight
    raise ValueError("no year has that day")
