"""Each source's attempts to log in, counted once each and without the slips of honest users."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from operator import attrgetter

import msgspec

from tellwhy.core.times import MINUTE
from tellwhy.detect.endpoint.behaviours import is_address
from tellwhy.read.endpoint.log import Log, Login, Outcome, Witness

_MOST_SLIPS = 9
"""sshd allows three tries a connection, and people give up on the third connection."""
_SLIP_SECONDS = 30 * MINUTE


class Attempt(msgspec.Struct, gc=False):
    time: float
    tries: int
    login: Login


@dataclass
class Caller:
    """What one address, or the people at one machine, tried. Each list is in order of time."""

    failed: list[Attempt] = field(default_factory=list)
    offered: list[Attempt] = field(default_factory=list)
    accepted: dict[str, list[Attempt]] = field(default_factory=lambda: defaultdict(list))
    """By account."""


def logins_by_source(log: Log) -> dict[str, list[Login]]:
    """By origin, or by machine for the attempts that were made at the machine itself."""
    sources: dict[str, list[Login]] = defaultdict(list)
    for login in _best_witnessed(log):
        sources[login.origin or log.name_of(login.machine)].append(login)
    return sources


def caller_of(logins: Sequence[Login], log: Log) -> Caller:
    """One source's attempts, which take several times the memory that they do in the log."""
    caller = Caller()
    attempts = (Attempt(*occasion, login) for login in logins for occasion in log.occasions(login))
    for attempt in sorted(attempts, key=attrgetter("time")):
        login = attempt.login
        if login.outcome is Outcome.ACCEPTED:
            caller.accepted[login.account].append(attempt)
        else:
            (caller.failed if login.outcome is Outcome.FAILED else caller.offered).append(attempt)
    caller.failed = _without_slips(caller)
    return caller


def total(attempts: Sequence[Attempt]) -> int:
    """The number of tries."""
    return sum(attempt.tries for attempt in attempts)


class Tally:
    """Counts the tries in stretches of time."""

    def __init__(self, attempts: Sequence[Attempt]) -> None:
        self._times = [attempt.time for attempt in attempts]
        self._sums = [0, *accumulate(attempt.tries for attempt in attempts)]

    def before(self, time: float, seconds: float) -> int:
        """The tries in the seconds up to a time."""
        first, last = bisect_left(self._times, time - seconds), bisect_right(self._times, time)
        return self._sums[last] - self._sums[first]

    def most_in(self, seconds: float) -> int:
        """The most tries in any stretch of this length."""
        return max(self.before(time, seconds) for time in self._times)


def most_distinct(
    attempts: Sequence[Attempt], seconds: float, key: Callable[[Login], Hashable]
) -> int:
    """The most accounts, or origins, in any stretch of this length."""
    held: Counter[Hashable] = Counter()
    most = first = 0
    for attempt in attempts:
        held[key(attempt.login)] += 1
        while attempts[first].time < attempt.time - seconds:
            leaving, first = key(attempts[first].login), first + 1
            held[leaving] -= 1
            if not held[leaving]:
                del held[leaving]
        most = max(most, len(held))
    return most


def _best_witnessed(log: Log) -> Iterator[Login]:
    """The logins, less the failures of which a better witness also tells."""
    failures = [login for login in log.logins if login.outcome is Outcome.FAILED]
    best: dict[Hashable, Witness] = {}
    for login in failures:
        for key in (_source(login, log), (login.machine, login.account), (login.machine, "")):
            best[key] = max(best.get(key, login.witness), login.witness)
    yield from (login for login in log.logins if login.outcome is not Outcome.FAILED)
    for login in failures:
        # One witness may give a name where another gives the address, and may omit the account.
        is_named = bool(login.origin) and not is_address(login.origin)
        is_retold = is_named and best[login.machine, login.account] > login.witness
        if best[_source(login, log)] == login.witness and not is_retold:
            yield login


def _source(login: Login, log: Log) -> str:
    return login.origin or f"{login.service} on {log.name_of(login.machine)}"


def _without_slips(caller: Caller) -> list[Attempt]:
    """A few failures just before the same account gets in are a person mistyping."""
    successes = {name: [a.time for a in attempts] for name, attempts in caller.accepted.items()}

    def next_success(attempt: Attempt) -> tuple[str, float] | None:
        times = successes.get(attempt.login.account, ())
        at = bisect_left(times, attempt.time)
        is_soon = at < len(times) and times[at] - attempt.time <= _SLIP_SECONDS
        return (attempt.login.account, times[at]) if is_soon else None

    mended = [next_success(attempt) for attempt in caller.failed]
    tries: Counter[tuple[str, float] | None] = Counter()
    for attempt, success in zip(caller.failed, mended, strict=True):
        tries[success] += attempt.tries
    return [
        attempt
        for attempt, success in zip(caller.failed, mended, strict=True)
        if not success or tries[success] > _MOST_SLIPS
    ]
