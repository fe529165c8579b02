"""Password guessing (ATT&CK T1110.001), spraying (T1110.003), and a login that follows either."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

from tellwhy.core.times import DAY, HOUR, MINUTE
from tellwhy.detect.endpoint.attempts import (
    Attempt,
    Caller,
    Tally,
    caller_of,
    most_distinct,
    total,
)
from tellwhy.detect.endpoint.behaviours import Behaviour, is_outside, shortened
from tellwhy.detect.network.hosts import Aside, Finding
from tellwhy.detect.network.phrases import MOST_NAMED, listed
from tellwhy.read.endpoint.log import Log, Login

GUESSING = Behaviour(
    "logins.failed",
    "It failed to log in to {whom} {tries:,} times {when}, by {services}, as {accounts}."
    " At its fastest it made {burst:,} tries in ten minutes.",
    "brute_force",
    "failed {tries:,} logins to {whom} as {accounts}",
)
STALE = Aside(
    GUESSING,
    "logins.could_be_a_client",
    "It tried one ordinary account at a slow pace, as a program with an outdated password does.",
)
SPRAYING = Behaviour(
    "logins.accounts_sprayed",
    "It tried {number:,} accounts on {whom}, with only a few passwords each, {when}:"
    " {tries:,} tries by {services}, as {accounts}.",
    "brute_force",
    "sprayed passwords over {number:,} accounts on {whom}",
)
BREAK_IN = Behaviour(
    "logins.success_after_failures",
    "After {tries:,} failed tries, it succeeded in logging in to {whom} as {accounts} {when}.",
    "brute_force",
    "logged in to {whom} as {accounts} after {tries:,} failures",
)
BESIEGED = Behaviour(
    "logins.guessed_from_many",
    "This machine is the victim: {number:,} addresses shared {tries:,} failed logins as {accounts}"
    " {when}, each too few to stand out.",
    "brute_force",
    "was tried as {accounts} from {number:,} addresses",
)

_BURST_SECONDS = 10 * MINUTE
_FEWEST_IN_A_BURST, _FEWEST_IN_A_DAY = 10, 20
_FEWEST_ACCOUNTS_IN_AN_HOUR, _FEWEST_ACCOUNTS_IN_A_DAY = 5, 10
_FEWEST_ACCOUNTS_OFFERED = 10
_MOST_TRIES_WHEN_SPRAYING = 10
_MOST_BURST_OF_A_CLIENT = 60
_FEWEST_SHARING, _FEWEST_SHARED_TRIES = 10, 30
_DEFAULT_ACCOUNTS = ("root", "admin", "administrator", "")
_NAME_LETTERS = 60
_ACCOUNT, _ORIGIN, _TIME = attrgetter("account"), attrgetter("origin"), attrgetter("time")


def find_guessing(sources: Mapping[str, Sequence[Login]], log: Log) -> Iterator[Finding]:
    """At most one campaign for each source, however long it went on."""
    unremarkable: list[Attempt] = []
    for host, logins in sources.items():
        caller = caller_of(logins, log)
        yield from _offered_spray(host, caller, log)
        if campaign := _spray(host, caller, log) or _guessing(host, caller, log):
            yield campaign
            yield from _break_in(campaign, caller, log)
        elif not caller.accepted:
            unremarkable += caller.failed
    yield from _shared_guessing(unremarkable, log)


def _spray(host: str, caller: Caller, log: Log) -> Finding | None:
    # Many people pass through a gateway, but each of them also gets in.
    tried = [a for a in caller.failed if a.login.account not in caller.accepted]
    accounts = len({attempt.login.account for attempt in tried})
    if accounts < _FEWEST_ACCOUNTS_IN_AN_HOUR or accounts < len(caller.accepted):
        return None
    is_wide = (
        most_distinct(tried, HOUR, _ACCOUNT) >= _FEWEST_ACCOUNTS_IN_AN_HOUR
        or most_distinct(tried, DAY, _ACCOUNT) >= _FEWEST_ACCOUNTS_IN_A_DAY
    )
    if not is_wide or total(caller.failed) > _MOST_TRIES_WHEN_SPRAYING * accounts:
        return None
    return _found(SPRAYING, host, caller.failed, accounts, log, number=accounts)


def _offered_spray(host: str, caller: Caller, log: Log) -> Iterator[Finding]:
    accounts = most_distinct(caller.offered, _BURST_SECONDS, _ACCOUNT)
    if accounts >= _FEWEST_ACCOUNTS_OFFERED:
        yield _found(SPRAYING, host, caller.offered, accounts, log, number=accounts)


def _guessing(host: str, caller: Caller, log: Log) -> Finding | None:
    failed = caller.failed
    if total(failed) < _FEWEST_IN_A_BURST:
        return None
    tally = Tally(failed)
    burst, accounts = tally.most_in(_BURST_SECONDS), {a.login.account for a in failed}
    got_in_before = any(
        caller.accepted[name][0].time < failed[0].time for name in accounts & caller.accepted.keys()
    )
    is_familiar = got_in_before or (accounts.isdisjoint(_DEFAULT_ACCOUNTS) and not is_outside(host))
    is_client = is_familiar and len(accounts) <= max(1, len(caller.accepted))
    is_persistent = not is_client and tally.most_in(DAY) >= _FEWEST_IN_A_DAY
    if burst < _FEWEST_IN_A_BURST and not is_persistent:
        return None
    finding = _found(GUESSING, host, failed, total(failed), log, burst=burst)
    finding.asides[STALE] = is_client and burst <= _MOST_BURST_OF_A_CLIENT and _is_slow(failed)
    return finding


def _is_slow(failed: Sequence[Attempt]) -> bool:
    """A client waits before it tries again, and keeps it up for longer than a person would."""
    return failed[-1].time - failed[0].time > _BURST_SECONDS


def _break_in(campaign: Finding, caller: Caller, log: Log) -> Iterator[Finding]:
    """The logins that came amid a campaign: to a new account, or to the one that was guessed at."""
    failed, failed_as = Tally(caller.failed), defaultdict(list)
    for attempt in caller.failed:
        failed_as[attempt.login.account].append(attempt)
    fewest = _FEWEST_ACCOUNTS_IN_AN_HOUR if campaign.behaviour is SPRAYING else _FEWEST_IN_A_BURST
    entered = []
    for account, logins in caller.accepted.items():
        first, guesses = logins[0], Tally(failed_as[account])
        # People at the machine itself log in as usual, whatever one of them is guessing.
        if first.login.origin and failed.before(first.time, DAY) >= fewest:
            entered.append(first)
        else:
            entered += [a for a in logins if guesses.before(a.time, HOUR) >= _FEWEST_IN_A_DAY][:1]
    if entered:
        entered.sort(key=_TIME)
        tries = failed.before(entered[-1].time, math.inf)
        yield _found(BREAK_IN, campaign.host, entered, tries, log, tries=tries)


def _shared_guessing(failed: list[Attempt], log: Log) -> Iterator[Finding]:
    targets: dict[tuple[str, str], list[Attempt]] = defaultdict(list)
    for attempt in sorted(failed, key=_TIME):
        targets[log.name_of(attempt.login.machine), attempt.login.account].append(attempt)
    for (machine, _), attempts in targets.items():
        is_shared = most_distinct(attempts, HOUR, _ORIGIN) >= _FEWEST_SHARING
        if is_shared and Tally(attempts).most_in(HOUR) >= _FEWEST_SHARED_TRIES:
            origins = len({attempt.login.origin for attempt in attempts})
            yield _found(BESIEGED, machine, attempts, origins, log, number=origins)


def _found(
    behaviour: Behaviour, host: str, attempts: Sequence[Attempt], value: int, log: Log, **slots: Any
) -> Finding:
    logins = [attempt.login for attempt in attempts]
    usual: dict[str, Any] = {
        "tries": total(attempts),
        "accounts": _commonest((login.account for login in logins if login.account), "“{}”")
        or "unknown users",
        "services": _commonest(login.service for login in logins),
    }
    row = {"host": host, "start": attempts[0].time, "end": attempts[-1].time}
    machines = _commonest(log.name_of(login.machine) for login in logins)
    return behaviour.found(row, value, machines, **usual | slots)


def _commonest(names: Iterable[str], form: str = "{}") -> str:
    counts = Counter(names)
    shown = [form.format(shortened(n, _NAME_LETTERS)) for n, _ in counts.most_common(MOST_NAMED)]
    return listed(shown, len(counts)) if shown else ""
