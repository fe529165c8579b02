"""Every layout of one attack gives one result, and what cannot be read says so."""

import gzip
import json
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tellwhy
from tellwhy.read.endpoint import log
from tests.endpoint.builders import (
    OUTSIDER,
    SECURITY,
    SYSMON,
    audit,
    event,
    evtx,
    evtx_dump,
    executed,
    failed_logon,
    failures,
    flat,
    get_winevent,
    hosts,
    journal,
    json_lines,
    ran,
    scan,
    syslog,
    winlogbeat,
)

ATTACK = failures(60)
LOGONS = [failed_logon(2 * number) for number in range(60)]
MESSAGE = (
    "An account failed to log on.\r\n\r\nSubject:\r\n\tAccount Name:\t\tPC1$\r\n\r\n"
    "Logon Type:\t\t\t3\r\n\r\nAccount For Which Logon Failed:\r\n\tAccount Name:\t\tAdministrator"
    f"\r\n\r\nNetwork Information:\r\n\tSource Network Address:\t{OUTSIDER}\r\n"
)
TYPE_NAMES = {"Properties": ["System.Diagnostics.Eventing.Reader.EventProperty"] * 20}
DATED = syslog(ATTACK, "%Y-%m-%dT%H:%M:%S.000123+00:00")
LAYOUTS = {
    "RFC 3339": DATED,
    "journalctl short-iso": "-- Logs begin at Mon --\n" + syslog(ATTACK, "%Y-%m-%dT%H:%M:%S+0000"),
    "RFC 5424": syslog(ATTACK, "<38>1 %Y-%m-%dT%H:%M:%SZ").replace("[700]:", " 700 - -"),
    "RFC 5424 with escapes": syslog(ATTACK, "<38>1 %Y-%m-%dT%H:%M:%SZ").replace(
        "[700]:", r' 700 - [origin a="[x\]"][meta b="\\"]'
    ),
    "zeros left by copytruncate": "\0" * 5000 + DATED,
    "carriage returns alone": DATED.replace("\n", "\r"),
    "UTF-16 and CRLF": DATED.replace("\n", "\r\n").encode("utf-16"),
    "no last line ending": DATED.rstrip(),
    "gzip": gzip.compress(DATED.encode()),
    "journal": journal(ATTACK),
    "indented journal": journal(ATTACK, indent=8),
    "EVTX": evtx(LOGONS),
    "gzipped EVTX": gzip.compress(evtx(LOGONS)),
    "NXLog": json_lines(map(flat, LOGONS)),
    "a comment and commas": "// exported\n" + json_lines(map(flat, LOGONS)).replace("\n", ",\n"),
    "evtx_dump's lines": "".join(f"Record 1\n{json.dumps(evtx_dump(e))}\n" for e in LOGONS),
    "Winlogbeat": json_lines(map(winlogbeat, LOGONS)),
    "evtx_dump": "".join(f"Record 1\n{json.dumps(evtx_dump(e), indent=2)}\n" for e in LOGONS),
    "Get-WinEvent": json.dumps([*map(get_winevent, LOGONS)], indent=4).encode("utf-16"),
    "Get-WinEvent's messages": json.dumps(
        [get_winevent(e) | TYPE_NAMES | {"Message": MESSAGE} for e in LOGONS]
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    result = scan(LAYOUTS[layout])
    assert (result.kind, result.complete) == ("log", True)
    assert hosts(result) == {OUTSIDER: ("malicious", "brute_force")}
    assert "60 times on 2024-03-05 from 09:00:00 to 09:01:58" in result.reasons[0].text
    assert result.details["read"] == {"files": 1, "records": 60, "examined": 60}


@pytest.mark.parametrize("layout", ["RFC 3339", "gzip", "EVTX", "NXLog", "evtx_dump", "journal"])
def test_a_cut_off_log_is_read_up_to_the_cut(layout):
    whole = LAYOUTS[layout]
    result = scan(whole[: len(whole) * 4 // 5 + 20])
    assert list(hosts(result)) == [OUTSIDER]
    assert not result.complete
    assert any("cut off" in reason.text for reason in result.reasons)


def test_a_cut_off_audit_log():
    result = scan("".join(executed("ls") + executed("id", serial=2)[:1])[:-25])
    assert (result.verdict, result.complete) == ("benign", False)


def test_a_ruined_chunk_costs_only_its_own_events():
    data = bytearray(evtx(LOGONS))
    data[4096 + 512 : 4096 + 65_536] = b"\xff" * (65_536 - 512)
    result = scan(bytes(data))
    assert "50 times" in result.reasons[0].text
    assert result.details["left_out"] == {"events that are damaged or cut off": 10}


def test_fields_that_winlogbeat_moves():
    record = winlogbeat(event(1, SYSMON)) | {"process": {"command_line": "wevtutil cl System"}}
    assert scan(json_lines([record])).verdict == "suspicious"


@pytest.mark.parametrize("spelling", ["nametype", "objtype"])
def test_both_spellings_of_what_happened_to_a_path(spelling):
    call = audit("SYSCALL", 'arch=c000003e syscall=2 success=yes a1=0 auid=1000 exe="/bin/cat"')
    path = audit("PATH", f'item=0 name="/etc/shadow" {spelling}=NORMAL')
    assert scan(call + path).verdict == "suspicious"


REPLICATION = "SubjectUserSid SubjectUserName SubjectDomainName SubjectLogonId ObjectServer"
REPLICATION += " ObjectType ObjectName OperationType HandleId AccessList AccessMask"
RIGHTS = "%%7688\r\n\t\t{1131f6ad-9c07-11d1-f79f-00c04fc2dcd2}"
BITS = ("Microsoft-Windows-Bits-Client", "Microsoft-Windows-Bits-Client/Operational")


@pytest.mark.parametrize(
    "told",
    [
        event(4, SYSMON, UtcTime="2024-03-05 09:00:00.000", State="Stopped"),
        event(59, BITS, transferId="1", name="job", Id="2", url=f"http://{OUTSIDER}/a.exe"),
        event(4662, SECURITY, **dict.fromkeys(REPLICATION.split(), "ana"), Properties=RIGHTS),
    ],
)
def test_get_winevents_unnamed_values_say_what_named_ones_do(told):
    named, unnamed = (scan(json_lines([shape(told)])) for shape in (evtx_dump, get_winevent))
    assert named.flagged
    assert named.children[0].reasons == unnamed.children[0].reasons


def test_packing_acts_away_changes_no_result(monkeypatch):
    commands = ["wevtutil cl System", "ping a", "ping \ud83d", "wevtutil cl Security"] * 3
    events = json.dumps([flat(ran(command, second)) for second, command in enumerate(commands)])
    whole = scan(events)
    monkeypatch.setattr(log, "RECENT_ACTS", 2)
    assert scan(events) == whole
    assert whole.complete and "and 1 more like it" in whole.children[0].reasons[0].evidence


def test_a_journal_under_the_name_of_one_of_zeeks_logs_is_still_a_journal(tmp_path):
    (tmp_path / "cluster.log").write_text(LAYOUTS["journal"])
    assert list(hosts(tellwhy.scan(tmp_path / "cluster.log"))) == [OUTSIDER]


def test_events_without_their_fields_are_not_cleared():
    assert not scan(json.dumps([get_winevent(e) | TYPE_NAMES for e in LOGONS])).complete


def test_a_log_without_years_runs_over_new_year():
    days = ["Dec 31 23:59:50"] * 6 + ["Jan  1 00:00:10"] * 6
    result = scan("".join(f"{day} web1 sshd[1]: {ATTACK[0][2]}\n" for day in days))
    start, end = (datetime.fromisoformat(result.details[key]) for key in ("from", "to"))
    assert (result.verdict, (end - start).total_seconds()) == ("suspicious", 20)
    assert "no year" in result.details["assumed"][0]


def test_a_log_without_years_is_given_none_and_keeps_its_leap_day():
    days = ["Feb 28 23:59:50"] * 6 + ["Feb 29 00:00:10"] * 6
    result = scan("".join(f"{day} web1 sshd[1]: {ATTACK[0][2]}\n" for day in days))
    assert "from Feb 28 23:59:50 to Feb 29 00:00:10 UTC" in result.children[0].reasons[0].text
    assert result.timeline[0].start == "0008-02-28T23:59:50Z"


def test_an_older_rotation_without_years_comes_first(tmp_path):
    for name, day in (("auth.log", "Mar 10"), ("auth.log.3", "Dec 10")):
        (tmp_path / name).write_text(f"{day} 09:00:00 web1 sshd[1]: {ATTACK[0][2]}\n")
    (result,) = tellwhy.Scanner().scan_all([tmp_path])
    assert (result.details["from"][5:10], result.details["to"][5:10]) == ("12-10", "03-10")


def test_rotated_logs_are_judged_together(tmp_path):
    (tmp_path / "auth.log").write_text(syslog(ATTACK[6:12]))
    (tmp_path / "auth.log.1.gz").write_bytes(gzip.compress(syslog(ATTACK[:6]).encode()))
    (tmp_path / "audit.log").write_text("".join(executed("cat", "/etc/shadow")))
    [result] = tellwhy.Scanner().scan_all([tmp_path])
    assert set(hosts(result)) == {OUTSIDER, "web1"}


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('192.0.2.1 - - [05/Mar/2024:09:00:00 +0000] "GET / HTTP/1.1" 200 5\n', "unknown layout"),
        (syslog([(0, "postfix/smtpd[1]", "connect from x")]), "only 1 lines from smtpd"),
        ("<Event xmlns='http://schemas.microsoft.com/win/2004/08/events/event'>", "as XML"),
        ("type=CWD msg=audit(03/05/2024 09:00:00.000:1) : cwd=/\n", "ausearch --raw"),
        ("LPKSHHRH\0\0\0\0", "journalctl --file"),
        ("ElfFile\0\0\0", "cut off"),
    ],
)
def test_what_cannot_be_judged_is_unscanned_by_name(tmp_path, content, named):
    (tmp_path / "a.log").write_text(content)
    result = tellwhy.scan(tmp_path / "a.log")
    assert (result.kind, result.verdict) == ("log", "unscanned")
    assert named in result.error


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("note.txt", "Hello,\nwhat does this mean?\n" + syslog(ATTACK[:1]) + "Thanks,\nAna\n"),
        ("chat.txt", "2024-03-05 09:00:00 Ana Silva: hello\n" * 5),
        ("list.txt", " ".join(map(str, range(100)))),
        ("table.txt", ("1 0 " * 15 + "\n") * 9),
        ("code.txt", "print(1)\nopen(path)\n"),
        ("calendar.json", '{"event_id": 7, "title": "Lunch"}'),
        ("run.js", DATED + "new ActiveXObject('WScript.Shell').Run('calc')"),
    ],
)
def test_other_text_is_left_to_its_own_reader(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert tellwhy.scan(tmp_path / name).kind == "file"


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(max_examples=60)
@given(st.sampled_from([flat, winlogbeat, evtx_dump, get_winevent]), st.integers(0, 30), JSON)
def test_one_odd_record_loses_nothing_else(shape, position, value):
    records = [shape(e) for e in LOGONS[:12]]
    odd = records[-1]
    odd[list(odd)[position % len(odd)]] = value
    assert OUTSIDER in hosts(scan(json_lines(records)))


@settings(max_examples=40)
@given(st.text("a1=\"' []x\\", max_size=30), st.sampled_from(["EXECVE", "PATH", "USER_AUTH"]))
def test_one_odd_audit_record_loses_nothing_else(fields, kind):
    log = "".join(executed("cat", "/etc/shadow")) + audit(kind, fields, serial=2)
    assert scan(log).verdict == "suspicious"
