"""Tells the layouts of logs and traces apart by their first lines."""

import re
from enum import Enum

from tellwhy.read.log_text import is_json, opening


class Layout(Enum):
    """Each value is the name under which a layout is reported."""

    SYSLOG = "syslog"
    JOURNAL = "journalctl's JSON"
    AUDIT = "auditd"
    EVTX = "EVTX"
    WINDOWS_JSON = "Windows events as JSON"
    STRACE = "strace"
    CALL_NUMBERS = "system-call numbers"
    CALLS_AS_JSON = "system calls as JSON Lines"
    EVT = "Windows events in the old EVT format"
    WINDOWS_XML = "Windows events as XML"
    WINDOWS_TEXT = "Windows events as CSV or text"
    BINARY_JOURNAL = "systemd's binary journal"
    JOURNAL_EXPORT = "journalctl's export or verbose output"
    INTERPRETED_AUDIT = "the output of ausearch -i"


MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()

_CLASSIC = (
    rf"(?P<month>(?i:{'|'.join(MONTHS)})) ++(?P<day>\d\d?) (?:(?P<year>\d{{4}}) )?"
    r"(?P<clock>\d\d:\d\d:\d\d)(?:\.\d++)?"
)
_RFC_3339 = r"(?P<stamp>\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d++)?(?:Z|[+-]\d\d:?\d\d)?)"
SYSLOG_LINE = re.compile(
    rf"(?:<\d{{1,3}}>)?(?:{_CLASSIC}|(?:\w{{3}} )?{_RFC_3339}(?: UTC)?) ++"
    # Other programs' logs have a level where syslog has the machine.
    r"(?!(?:INFO|DEBUG|WARN|WARNING|ERROR|TRACE) )(?P<machine>[\w.:-]++) ++(?:[a-z\d]++\.[a-z]++ )?"
    r"(?P<program>[^\s\[:]++)(?:\[\d++\])?+: *+(?P<message>.*)"
)
RFC_5424_LINE = re.compile(
    rf"<\d{{1,3}}>1 {_RFC_3339} (?P<machine>\S++) (?P<program>\S++) \S++ \S++ "
    r"(?:-|(?:\[(?:[^\]\\]|\\.)*+\])++) *+\ufeff?(?P<message>.*)"
)
AUDIT_LINE = re.compile(
    r"(?:node=(?P<node>\S++) )?type=(?P<type>\S++) msg=audit\((?P<time>\d{1,11})\.\d++:"
    r"(?P<serial>\d++)\) ?:? *+(?P<fields>.*)"
)
STRACE_LINE = re.compile(
    r"(?:\[pid +(?P<thread>\d++)\] |(?P<process>\d++) ++)?(?: *+[\d:]++(?:\.\d++)? )?"
    r"(?P<call>[a-z_][a-z\d_]*+)\("
)
STRACE_ENDING = re.compile(r"\) ++= (?:-?\d|\?)|<unfinished \.\.\.>")
CALL_NUMBERS = re.compile(r"\d{1,3}(?:[ \t]++\d{1,3}){19,}+")

_MARKS = {b"ElfFile\0": Layout.EVTX, b"0\0\0\0LfLe": Layout.EVT, b"LPKSHHRH": Layout.BINARY_JOURNAL}
_JSON_KEYS = {
    Layout.JOURNAL: (r'"__REALTIME_TIMESTAMP"',),
    Layout.CALLS_AS_JSON: (r'"syscalls"\s*+:\s*+\[',),
    Layout.WINDOWS_JSON: (
        r'(?i)"(?:event_?id|providername|winlog)"\s*+:',
        r'(?i)"(?:channel|logname|computer(?:_?name)?|machinename|sourcename|timecreated)"\s*+:',
    ),
}
_UNREAD_STARTS = {
    Layout.WINDOWS_XML: r"(?s)(?:Record \d+\s+)?<.{0,200}<?Event xmlns=.http://schemas\.microsoft",
    Layout.WINDOWS_TEXT: r"(?:Level|Keywords)[,;\t]Date and Time[,;\t]|Event\[0\]:?\s+Log Name:"
    r'|#TYPE System\.Diagnostics\.Event|"Message","Id","Version"',
    Layout.JOURNAL_EXPORT: r"__CURSOR=s=|(?:-- .*\n)?\w{3} \d{4}-.{20,40} \[s=[0-9a-f]{32};",
    Layout.INTERPRETED_AUDIT: r"(?:----\s+)?(?:node=\S+ )?type=\w+ msg=audit\(\d+[/.-]\d+[/.-]",
}
# A saved chat also has a time, two words and a colon on each line.
_SIGN_OF_A_SYSTEM = re.compile(r"\d\]:| (?:sudo|su|sshd|kernel|systemd|useradd|usermod):|^<\d")
_SAMPLE_LINES = 20
_REMARKS = ("--", "+++ ", "time->", "#")


def layout_of(head: bytes) -> Layout | None:
    """The layout of a file that starts so, if it is a log or a trace."""
    if marked := _MARKS.get(head[:8]):
        return marked
    text = opening(head)
    if is_json(text):
        found = (
            layout
            for layout, keys in _JSON_KEYS.items()
            if all(re.search(key, text) for key in keys)
        )
        return next(found, None)
    for layout, start in _UNREAD_STARTS.items():
        if re.match(start, text):
            return layout
    lines = (line.strip() for line in text.split("\n", 3 * _SAMPLE_LINES)[: 3 * _SAMPLE_LINES])
    sample = [line for line in lines if line and not line.startswith(_REMARKS)][:_SAMPLE_LINES]
    layouts = [_layout_of_line(line) for line in sample]
    commonest = max(filter(None, layouts), key=layouts.count, default=None)
    # Prose may quote a few lines of a log.
    if 2 * layouts.count(commonest) < len(sample):
        return None
    if commonest is Layout.SYSLOG and not _SIGN_OF_A_SYSTEM.search(text):
        return None
    return None if commonest is Layout.CALL_NUMBERS and _is_other_data(sample) else commonest


def _layout_of_line(line: str) -> Layout | None:
    if SYSLOG_LINE.match(line) or RFC_5424_LINE.match(line):
        return Layout.SYSLOG
    if AUDIT_LINE.match(line):
        return Layout.AUDIT
    if STRACE_LINE.match(line) and STRACE_ENDING.search(line):
        return Layout.STRACE
    return Layout.CALL_NUMBERS if CALL_NUMBERS.fullmatch(line) else None


def _is_other_data(lines: list[str]) -> bool:
    """A program repeats its calls, unlike a list; and its traces differ in length, unlike rows."""
    rows = [line.split() for line in lines]
    is_table = len(rows) > 2 and len(set(map(len, rows[:-1]))) == 1
    longest = max(rows, key=len)
    return is_table or len(set(longest)) > 0.75 * len(longest)
