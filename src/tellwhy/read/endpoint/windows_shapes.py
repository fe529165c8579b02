"""One Windows event, out of the JSON that each exporter makes of it."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from tellwhy.read.endpoint.records import seconds_of

Record = Mapping[str, Any]

_SUBJECT = "subjectusersid subjectusername subjectdomainname subjectlogonid"
_PROCESS = "rulename utctime processguid processid image"
_MEMBERSHIP = f"membername membersid targetusername targetdomainname targetsid {_SUBJECT}"
# Get-WinEvent gives an event's values without their names. `_` stands for one that is not read.
_POSITIONS = {
    1: f"{_PROCESS} _ _ _ _ _ commandline _ user",
    3: f"{_PROCESS} user _ initiated _ _ _ _ _ _ destinationip destinationhostname destinationport",
    4: "_ state",
    10: "_ _ _ _ _ sourceimage _ _ targetimage grantedaccess calltrace",
    11: f"{_PROCESS} targetfilename",
    13: "_ _ _ _ _ image targetobject details",
    20: "_ _ _ operation user name _ destination",
    59: "_ _ _ url",
    104: "subjectusername _ channel",
    1102: _SUBJECT,
    4104: "_ _ scriptblocktext",
    4624: f"{_SUBJECT} _ targetusername _ _ logontype _ _ workstationname _ _ _ _ _ _ ipaddress",
    4625: f"{_SUBJECT} _ targetusername _ status _ substatus logontype _ _ workstationname"
    " _ _ _ _ _ ipaddress",
    4648: f"{_SUBJECT} _ targetusername _ _ targetservername _ _ processname ipaddress",
    4656: f"{_SUBJECT} _ _ objectname _ _ _ _ accessmask _ _ _ processname",
    4657: f"{_SUBJECT} objectname objectvaluename _ _ _ _ _ newvalue _ processname",
    4662: f"{_SUBJECT} _ _ _ _ _ _ _ properties",
    4663: f"{_SUBJECT} _ _ objectname _ _ accessmask _ processname",
    4688: f"{_SUBJECT} _ newprocessname _ _ commandline",
    4697: f"{_SUBJECT} servicename servicefilename",
    **dict.fromkeys((4698, 4702), f"{_SUBJECT} taskname taskcontent"),
    4720: f"targetusername _ targetsid {_SUBJECT}",
    **dict.fromkeys((4728, 4732, 4756), _MEMBERSHIP),
    4768: "targetusername _ _ _ _ _ status _ _ ipaddress",
    4771: "targetusername _ _ _ status _ ipaddress",
    4776: "_ targetusername workstation status",
    4719: f"{_SUBJECT} _ _ _ auditpolicychanges",
    7040: "param1 param2 param3 param4",
    7045: "servicename imagepath",
}
# The labels of an English message that are not simply the field's name with spaces.
_LABELS = {
    "accountname": "targetusername",
    "securityid": "targetsid",
    "subject/accountname": "subjectusername",
    "creatorsubject/accountname": "subjectusername",
    "subject/securityid": "subjectusersid",
    "member/accountname": "membername",
    "member/securityid": "membersid",
    "groupname": "targetusername",
    "sourcenetworkaddress": "ipaddress",
    "clientaddress": "ipaddress",
    "failurecode": "status",
    "resultcode": "status",
    "errorcode": "status",
    "logonaccount": "targetusername",
    "sourceworkstation": "workstation",
    "processcommandline": "commandline",
    "changes": "auditpolicychanges",
}
_LABELLED = re.compile(r"^([ \t]*+)([A-Za-z][A-Za-z ]{0,40}+):[ \t]*+([^\r\n]*+)", re.MULTILINE)
# Winlogbeat's modules move these out of `event_data`.
_ECS_FIELDS = {
    "commandline": "process.command_line",
    "image": "process.executable",
    "sourceimage": "process.executable",
    "processname": "process.executable",
    "targetfilename": "file.path",
    "targetobject": "registry.path",
    "details": "registry.data.strings",
    "ipaddress": "source.ip",
    "workstationname": "source.domain",
    "destinationip": "destination.ip",
    "destinationport": "destination.port",
    "user": "user.name",
    "scriptblocktext": "powershell.file.script_block_text",
}


class WindowsEvent(NamedTuple):
    id: int
    origin: str
    """Its provider and its channel, in lower case."""
    time: float
    machine: str
    data: Record
    """Its fields, by their names in lower case."""

    def text(self, *names: str) -> str:
        """The first of these fields that says anything."""
        for name in names:
            if (value := _scalar(self.data.get(name))) not in ("", "-"):
                return value
        return ""

    @property
    def is_bare(self) -> bool:
        """Whether it was exported without the fields that say what happened."""
        return self.id in _POSITIONS and not _has_its_fields(self.id, self.data)


def windows_event(record: Record) -> WindowsEvent:
    """Raises ValueError if the record is no event."""
    record = _mapping(record.get("_source")) or record
    if "winlog" in record or "event_data" in record or "computer_name" in record:
        return _of_winlogbeat(record)
    whole = _mapping(record.get("Event")) or record
    return _of_xml_tree(whole) if _mapping(whole.get("System")) else _of_flat(_lowered(record))


def _of_xml_tree(event: Record) -> WindowsEvent:
    """The shape of the `evtx` library, evtx_dump and other converters of the XML."""
    system = event["System"]
    provider, created = (_attributes(system, name) for name in ("Provider", "TimeCreated"))
    data = _mapping(event.get("EventData"))
    for inner in _mapping(event.get("UserData")).values():
        data = _mapping(inner) or data
    if isinstance(entries := data.get("Data"), list):
        data = {_scalar(_attributes(e).get("name")): e for e in map(_mapping, entries)}
    return WindowsEvent(
        int(_scalar(system.get("EventID"))),
        f"{provider.get('name', '')} {system.get('Channel', '')}".lower(),
        seconds_of(_scalar(created.get("systemtime") or system.get("TimeCreated"))),
        _scalar(system.get("Computer")),
        _lowered(data),
    )


def _of_winlogbeat(record: Record) -> WindowsEvent:
    log = _mapping(record.get("winlog")) or record
    moved = {name: _nested(record, path) for name, path in _ECS_FIELDS.items()}
    data = {**_mapping(log.get("user_data")), **_mapping(log.get("event_data"))}
    provider = log.get("provider_name") or log.get("source_name") or ""
    return WindowsEvent(
        int(_scalar(log.get("event_id") or _nested(record, "event.code"))),
        f"{provider} {log.get('channel') or log.get('log_name') or ''}".lower(),
        seconds_of(_scalar(record.get("@timestamp"))),
        _scalar(log.get("computer_name") or _nested(record, "host.name")),
        moved | _lowered(data),
    )


def _of_flat(fields: dict[str, Any]) -> WindowsEvent:
    """The shapes of NXLog and of Get-WinEvent."""
    record = WindowsEvent(0, "", 0, "", fields)
    id = int(record.text("eventid", "event_id", "id"))
    data = fields | _lowered(_mapping(fields.get("eventdata")))
    # Get-WinEvent's list of values has the name of a field of event 4662.
    values = data.pop("properties") if isinstance(data.get("properties"), list) else None
    if id in _POSITIONS and not _has_its_fields(id, data):
        data |= _of_properties(id, values) or _of_message(record.text("message"))
    provider = record.text("sourcename", "providername", "provider")
    return WindowsEvent(
        id,
        f"{provider} {record.text('channel', 'logname')}".lower(),
        seconds_of(record.text("@timestamp", "timecreated", "eventtime", "utctime", "timestamp")),
        record.text("hostname", "computer", "computername", "machinename"),
        data,
    )


def _has_its_fields(id: int, data: Record) -> bool:
    return any(data.get(name) is not None for name in _POSITIONS[id].split())


def _of_properties(id: int, properties: Any) -> dict[str, Any]:
    # At ConvertTo-Json's default depth, each value can be cut down to the name of its type.
    if not isinstance(properties, list) or not all(isinstance(p, dict) for p in properties):
        return {}
    return dict(zip(_POSITIONS.get(id, "").split(), properties, strict=False))


def _of_message(message: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    section = ""
    for indent, written, value in _LABELLED.findall(message):
        label = written.replace(" ", "").lower()
        if not indent and not value:
            section = label
        name = _LABELS.get(f"{section}/{label}") or _LABELS.get(label, label)
        # A task's definition and a list of directory rights run over several lines.
        fields.setdefault(name, message if name in ("taskcontent", "properties") else value)
    return fields


def _scalar(value: Any) -> str:
    """A value as text, out of the wrapping that an exporter gave it."""
    if isinstance(value, dict):
        value = next((value[key] for key in ("#text", "Value", "value") if key in value), None)
        return _scalar(value)
    if isinstance(value, list):
        return " ".join(map(_scalar, value))
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def _attributes(parent: Record, name: str = "") -> dict[str, Any]:
    element = _mapping(parent.get(name) or parent.get(f"{name}_attributes")) if name else parent
    attributes = _mapping(element.get("#attributes")) or element
    return {key.lstrip("@").lower(): value for key, value in attributes.items()}


def _nested(record: Record, path: str) -> Any:
    value: Any = record
    for key in path.split("."):
        value = _mapping(value).get(key)
    return value


def _mapping(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def _lowered(fields: Record) -> dict[str, Any]:
    return {name.lower(): value for name, value in fields.items()}
