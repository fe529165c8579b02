"""What every layout of log is read into: logins, and things that were done."""

import ipaddress
import math
import struct
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from functools import lru_cache

import msgspec

MOST_LOGINS = 5_000_000
MOST_DISTINCT = 1_000_000
"""Kinds of login. The same login at another time adds nothing to this."""
MOST_ACTS = 20_000_000
RECENT_ACTS = 5_000
"""An act that is repeated among this many is kept once."""

_TOO_MANY_LOGINS = f"logins past the limit of {MOST_LOGINS:,}, or of {MOST_DISTINCT:,} kinds"
_TOO_MANY_ACTS = f"commands and other acts past the limit of {MOST_ACTS:,}"
_OCCASION = struct.Struct("dq")
_NO_ORIGIN = ("", "-", "?", "localhost", "unknown")


class Outcome(Enum):
    FAILED = auto()
    ACCEPTED = auto()
    OFFERED = auto()
    """A program gave another account's password, and the log does not say what came of it."""


class Witness(IntEnum):
    """Several parts of a system record the same failure. Only the best that spoke is counted."""

    CONNECTION = 1
    AUDIT = 2
    PASSWORD_CHECK = 3
    SERVICE = 4


class Login(msgspec.Struct, frozen=True, gc=False):
    """One kind of attempt to log in."""

    machine: str
    origin: str
    """An address or a name. It is empty for an attempt made at the machine itself."""
    account: str
    service: str
    outcome: Outcome
    witness: Witness = Witness.SERVICE

    def with_shared_names(self) -> "Login":
        """The same, holding no copy of a name that another login holds."""
        machine, origin, account, service = map(sys.intern, msgspec.structs.astuple(self)[:4])
        return Login(machine, origin, account, service, self.outcome, self.witness)


class Deed(Enum):
    """The kinds of act. Each comment gives what an act's `subject` and `detail` then hold."""

    RAN = auto()  # a command line, or the text of a script
    WROTE_FILE = auto()  # its path
    READ_FILE = auto()  # its path
    SET_REGISTRY = auto()  # the value's path; its data
    OPENED_PROCESS = auto()  # that process's program; the access mask, then any call stack
    CONNECTED = auto()  # the address or name; the port
    TRANSFERRED = auto()  # the link that a background transfer fetched
    INSTALLED_SERVICE = auto()  # its name; its command
    SCHEDULED_TASK = auto()  # its name; its commands
    SUBSCRIBED = auto()  # the name of a WMI consumer; what it runs
    CREATED_ACCOUNT = auto()  # its name; its SID or user id
    JOINED_GROUP = auto()  # the member; the group's name, then any SID
    REPLICATED = auto()  # the directory rights that were used
    CLEARED_LOG = auto()  # the log
    STOPPED_LOGGING = auto()  # what was stopped


class Act(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """One thing that was done on a machine."""

    machine: str
    deed: Deed
    user: str
    program: str
    subject: str
    detail: str = ""


class Acts:
    """Acts are most of a busy log and few are wanted, so all but the latest are held compressed."""

    def __init__(self) -> None:
        self._recent: dict[Act, tuple[float, float]] = {}
        self._packed: list[bytes] = []

    def add(self, time: float, act: Act) -> None:
        first, last = self._recent.get(act, (time, time))
        self._recent[act] = (min(first, time), max(last, time))
        if len(self._recent) == RECENT_ACTS:
            self._packed.append(zlib.compress(msgspec.msgpack.encode([*self._recent.items()]), 1))
            self._recent = {}

    def __len__(self) -> int:
        return RECENT_ACTS * len(self._packed) + len(self._recent)

    def __iter__(self) -> Iterator[tuple[Act, tuple[float, float]]]:
        """Each act, with when it was first and last done. It comes again if repeated much later."""
        decoder = msgspec.msgpack.Decoder(list[tuple[Act, tuple[float, float]]])
        for packed in self._packed:
            yield from decoder.decode(zlib.decompress(packed))
        yield from self._recent.items()


@dataclass
class Log:
    """The content of a `log` artifact: one file, or the logs of one folder."""

    logins: dict[Login, bytearray] = field(default_factory=dict)
    """For each, its packed `occasions`."""
    acts: Acts = field(default_factory=Acts)
    machines: set[str] = field(default_factory=set)
    start: float = math.inf
    end: float = -math.inf
    read: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    """Records that tell nothing about the behaviours looked for, by their source."""
    lost: Counter[str] = field(default_factory=Counter)
    """Records that might have, by the cause. Any makes the result incomplete."""
    assumed: set[str] = field(default_factory=set)
    _logins_kept: int = 0

    def name_of(self, machine: str) -> str:
        """auditd seldom names its machine, which is then the one that the other logs name."""
        if machine:
            return machine
        return max(self.machines) if len(self.machines) == 2 else "localhost"

    def note(self, time: float, machine: str) -> None:
        """Count a record of a kind that is looked at, whatever it turns out to say."""
        self.read["examined"] += 1
        self.machines.add(machine)
        self.start, self.end = min(self.start, time), max(self.end, time)

    def add(self, time: float, event: Login | Act, times: int = 1) -> None:
        """Keep a login or an act."""
        if isinstance(event, Act):
            if len(self.acts) < MOST_ACTS:
                self.acts.add(time, event)
            else:
                self.lost[_TOO_MANY_ACTS] += 1
        elif len(self.logins) < MOST_DISTINCT and self._logins_kept < MOST_LOGINS:
            if event not in self.logins:
                self.logins[event.with_shared_names()] = bytearray()
            self.logins[event] += _OCCASION.pack(time, times)
            self._logins_kept += 1
        else:
            self.lost[_TOO_MANY_LOGINS] += 1

    def occasions(self, login: Login) -> Iterator[tuple[float, int]]:
        """When a login was made, and how many times."""
        return _OCCASION.iter_unpack(self.logins[login])


@lru_cache(maxsize=4096)
def origin_of(written: str) -> str:
    """Where a login came from, in one spelling."""
    name = written.strip("\\[] ")
    with suppress(ValueError):
        address = ipaddress.ip_address(name)
        address = getattr(address, "ipv4_mapped", None) or address
        return "" if address.is_loopback or address.is_unspecified else str(address)
    return "" if name.lower() in _NO_ORIGIN else name
