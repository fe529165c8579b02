"""Logins from, and connections to, what the site's own lists hold to be threats."""

from collections import defaultdict
from collections.abc import Iterator

from tellwhy.core.knowledge import Knowledge
from tellwhy.detect.endpoint.attempts import caller_of
from tellwhy.detect.endpoint.behaviours import Behaviour, shortened
from tellwhy.detect.network import phrases
from tellwhy.detect.network.hosts import Finding
from tellwhy.detect.network.threat_lists import listings
from tellwhy.read.endpoint.log import Deed, Log, Login, Outcome, origin_of

LOGGED_IN = Behaviour(
    "listed.logged_in", "It logged in as {whom} {when}. {why}.", "anomaly", "logged in as {whom}"
)
CONNECTED = Behaviour(
    "listed.connected", "It connected to {whom} {when}. {why}.", "anomaly", "connected to {whom}"
)

_NAME_LETTERS = 100


def find_listed(
    sources: dict[str, list[Login]], log: Log, knowledge: Knowledge
) -> Iterator[Finding]:
    """The listed sources that got in, and the machines that called a listed address."""
    admitted = [
        host
        for host, logins in sources.items()
        if any(login.outcome is Outcome.ACCEPTED for login in logins)
    ]
    for at, listing in listings([(host.lower(), 0) for host in admitted], knowledge).items():
        accepted = caller_of(sources[admitted[at]], log).accepted
        times = [attempt.time for attempts in accepted.values() for attempt in attempts]
        span = {"host": admitted[at], "start": min(times), "end": max(times)}
        accounts = [f"“{shortened(name, _NAME_LETTERS)}”" for name in accepted]
        yield LOGGED_IN.found(span, len(times), phrases.listed(accounts), **listing._asdict())

    calls: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    for act, first_and_last in log.acts:
        if act.deed is Deed.CONNECTED:
            calls[act.machine, origin_of(act.subject), act.detail] += first_and_last
    channels = list(calls)
    places = [(host, int(port[:5]) if port.isdecimal() else 0) for _, host, port in channels]
    for at, listing in listings(places, knowledge).items():
        machine, times = channels[at][0], calls[channels[at]]
        span = {"host": log.name_of(machine), "start": min(times), "end": max(times)}
        whom = "{} port {}".format(*places[at])
        yield CONNECTED.found(span, 1, whom, **listing._asdict())
