"""What the events of the Security, System, Sysmon and PowerShell logs mean."""

import html
import re
from collections.abc import Callable, Iterable
from typing import Any

from tellwhy.read.endpoint.log import Act, Deed, Log, Login, Outcome, Witness, origin_of
from tellwhy.read.endpoint.windows_shapes import WindowsEvent, windows_event
from tellwhy.read.log_text import records_of
from tellwhy.read.source import Source

Reader = Callable[[WindowsEvent], Login | Act | None]

# A wrong name or password, and a locked account. An expired password or a slow clock is no guess.
_GUESSES = {0xC0000064, 0xC000006A, 0xC000006D, 0xC0000234, 0xC0000072, 0x6, 0x12, 0x18}
_SERVICES = {"3": "network logon", "8": "network logon", "10": "Remote Desktop"}
_BY_THE_SYSTEM = ("4", "5")
_TASK_ACTION = re.compile(r"<(?:Command|Arguments)>([^<]*+)")
_AUDITING_REMOVED = re.compile(r"%%8448|%%8450|removed")
_LOGGING_SERVICE = re.compile(r"(?i)(?:windows event log|eventlog|sysmon(?:64|drv)?)$")
# Processes open one another millions of times a day, so only this one's visitors are kept.
_LSASS = "\\lsass.exe"


def read_windows_json(source: Source, log: Log) -> None:
    """Events that were exported as JSON."""
    add_events(records_of(source, log.lost), log)


def add_events(records: Iterable[dict[str, Any]], log: Log) -> None:
    """Add the logins and acts that some events tell of."""
    for record in records:
        log.read["records"] += 1
        try:
            event = windows_event(record)
        except (ValueError, RecursionError):
            log.lost["records with no event number, or no time in ISO 8601"] += 1
            continue
        family = next((name for name in _READERS if name in event.origin), "")
        if not family and not event.origin.strip():
            family = next((name for name in _READERS if event.id in _READERS[name]), "")
        if not family:
            log.left_out["events of other Windows logs"] += 1
            continue
        log.note(event.time, event.machine)
        read = _READERS[family].get(event.id)
        if read and event.is_bare and read is not _cleared:
            log.lost["events that were exported without their fields"] += 1
        elif read and (told := read(event)):
            log.add(event.time, told)


def _act(
    deed: Deed, subject: str, detail: str = "", when: Callable[[WindowsEvent], Any] | None = None
) -> Reader:
    """The reader of an act whose subject and detail are each in the first of some fields."""

    def read(event: WindowsEvent) -> Act | None:
        if when and not when(event):
            return None
        return _done(event, deed, event.text(*subject.split()), event.text(*detail.split()))

    return read


def _done(event: WindowsEvent, deed: Deed, subject: str, detail: str = "") -> Act:
    user = event.text("subjectusername", "user", "sourceuser")
    program = event.text("newprocessname", "sourceimage", "image", "processname")
    return Act(event.machine, deed, user, program, subject, detail)


def _login(event: WindowsEvent, service: str, outcome: Outcome, witness: Witness) -> Login | None:
    account = event.text("targetusername").lower().partition("@")[0]
    # A machine's password is random, and is renewed by the machine.
    if account.endswith("$") or account == "anonymous logon":
        return None
    origin = origin_of(event.text("ipaddress", "workstationname", "workstation"))
    if outcome is Outcome.OFFERED or origin.lower() == event.machine.lower().partition(".")[0]:
        origin = ""  # Where a password is offered, the address is that of the server.
    return Login(event.machine, origin, account, service, outcome, witness)


def _logon(event: WindowsEvent) -> Login | None:
    kind, status = event.text("logontype"), _code(event, "substatus") or _code(event, "status")
    failed = event.id == 4625
    if kind in _BY_THE_SYSTEM or (failed and status and status not in _GUESSES):
        return None
    outcome = Outcome.FAILED if failed else Outcome.ACCEPTED
    return _login(event, _SERVICES.get(kind, "Windows logon"), outcome, Witness.SERVICE)


def _password_check(event: WindowsEvent) -> Login | None:
    status = _code(event, "status")
    if status and status not in _GUESSES:
        return None
    outcome = Outcome.FAILED if status or event.id == 4771 else Outcome.ACCEPTED
    service = "NTLM" if event.id == 4776 else "Kerberos"
    return _login(event, service, outcome, Witness.PASSWORD_CHECK)


def _explicit_credentials(event: WindowsEvent) -> Login | None:
    # Windows itself, as the machine's account, offers the password of everyone who logs on.
    if event.text("subjectusername").endswith("$"):
        return None
    return _login(event, "explicit logon", Outcome.OFFERED, Witness.SERVICE)


def _code(event: WindowsEvent, name: str) -> int:
    try:
        return int(event.text(name), 0) & 0xFFFFFFFF
    except ValueError:
        return 0


def _opened_process(event: WindowsEvent) -> Act | None:
    target = event.text("targetimage", "objectname")
    if not target.lower().endswith(_LSASS):
        return None
    mask = _code(event, "grantedaccess") or _code(event, "accessmask")
    return _done(event, Deed.OPENED_PROCESS, target, f"{mask:#x} {event.text('calltrace')}")


def _joined_group(event: WindowsEvent) -> Act:
    group = f"{event.text('targetusername')}\n{event.text('targetsid')}"
    return _done(event, Deed.JOINED_GROUP, event.text("membername", "membersid"), group)


def _scheduled_task(event: WindowsEvent) -> Act:
    content = event.text("taskcontent", "taskcontentnew")
    content = html.unescape(content) if content.startswith("&lt;") else content
    commands = html.unescape(" ".join(_TASK_ACTION.findall(content)))
    return _done(event, Deed.SCHEDULED_TASK, event.text("taskname"), commands or content)


def _cleared(event: WindowsEvent) -> Act:
    name = "Security" if event.id == 1102 else event.text("channel") or "System"
    return _done(event, Deed.CLEARED_LOG, name)


def _stopped(what: str, when: Callable[[WindowsEvent], Any]) -> Reader:
    return lambda event: _done(event, Deed.STOPPED_LOGGING, what) if when(event) else None


def _disables_logging(event: WindowsEvent) -> bool:
    names = (event.text("param1"), event.text("param4"))
    return event.text("param3").lower() == "disabled" and any(map(_LOGGING_SERVICE.match, names))


def _removes_auditing(event: WindowsEvent) -> bool:
    by_group_policy = event.text("subjectusername").endswith("$")
    return not by_group_policy and bool(_AUDITING_REMOVED.search(event.text("auditpolicychanges")))


_RAN = _act(Deed.RAN, "commandline newprocessname image")
_SERVICE = _act(Deed.INSTALLED_SERVICE, "servicename", "imagepath servicefilename")
# By a word in the provider or channel, then by number, since providers share numbers.
_READERS: dict[str, dict[int, Reader]] = {
    "sysmon": {
        1: _RAN,
        3: _act(
            Deed.CONNECTED,
            "destinationip",
            "destinationport",
            lambda event: event.text("initiated").lower() != "false",
        ),
        4: _stopped("Sysmon", lambda event: event.text("state") == "Stopped"),
        10: _opened_process,
        11: _act(Deed.WROTE_FILE, "targetfilename"),
        13: _act(Deed.SET_REGISTRY, "targetobject", "details"),
        20: _act(
            Deed.SUBSCRIBED, "name", "destination", lambda e: e.text("operation") != "Deleted"
        ),
    },
    "microsoft-windows-eventlog": {104: _cleared, 1102: _cleared},
    "security": {
        1102: _cleared,
        4624: _logon,
        4625: _logon,
        4648: _explicit_credentials,
        4656: _opened_process,
        4657: lambda event: _done(
            event,
            Deed.SET_REGISTRY,
            f"{event.text('objectname')}\\{event.text('objectvaluename')}",
            event.text("newvalue"),
        ),
        4662: _act(Deed.REPLICATED, "properties", when=lambda e: "1131f6a" in e.text("properties")),
        4663: _opened_process,
        4688: _RAN,
        4697: _SERVICE,
        4698: _scheduled_task,
        4702: _scheduled_task,
        4719: _stopped("part of the audit policy", _removes_auditing),
        4720: _act(Deed.CREATED_ACCOUNT, "targetusername", "targetsid"),
        **dict.fromkeys((4728, 4732, 4756), _joined_group),
        **dict.fromkeys((4768, 4771, 4776), _password_check),
    },
    "service control manager": {
        7040: _stopped("the service that keeps the logs", _disables_logging),
        7045: _SERVICE,
    },
    "powershell": {4104: _act(Deed.RAN, "scriptblocktext")},
    "bits-client": {59: _act(Deed.TRANSFERRED, "url")},
    "system": {104: _cleared, 7045: _SERVICE},
}
