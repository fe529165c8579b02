"""Matches what was done on each machine against the known techniques."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tellwhy.core.signal import Sighting, seen
from tellwhy.core.times import HOUR
from tellwhy.detect.endpoint.administrators import ADMINISTRATORS
from tellwhy.detect.endpoint.behaviours import SIGNALS, shortened
from tellwhy.detect.endpoint.covering import COVERING
from tellwhy.detect.endpoint.credentials import CREDENTIALS
from tellwhy.detect.endpoint.downloads import DOWNLOADS, sites_in
from tellwhy.detect.endpoint.persistence import PERSISTENCE
from tellwhy.detect.endpoint.techniques import Plain, Tactic, Technique, plain_forms
from tellwhy.detect.network.allow_list import AllowList
from tellwhy.detect.network.hosts import Finding, Host
from tellwhy.read.endpoint.log import Act, Deed, Log

TACTICS = (CREDENTIALS, PERSISTENCE, DOWNLOADS, ADMINISTRATORS, COVERING)

_STAGE_SECONDS = HOUR
_EVIDENCE_LETTERS, _BRIEF_LETTERS = 400, 100


class _Use(NamedTuple):
    grade: int
    start: float
    end: float
    act: Act
    line: int
    """Which of the act's matches it is, as a script may have many."""


def find_techniques(log: Log, allowed: AllowList) -> Iterator[Finding]:
    """One finding for each technique of each user on each machine, however often it was used."""
    # A local group's new member is logged by its SID alone.
    names = {act.detail: act.subject for act, _ in log.acts if act.deed is Deed.CREATED_ACCOUNT}
    uses: dict[tuple[Tactic, str, str, str], list[_Use]] = defaultdict(list)
    for act, (start, end) in log.acts:
        for line, (tactic, technique, grade) in enumerate(_matches(act, allowed)):
            subject = shortened(names.get(act.subject, act.subject), _BRIEF_LETTERS)
            key = (tactic, technique.does.format(subject=subject), act.machine, act.user)
            uses[key].append(_Use(grade, start, end, act, line))
    for (tactic, does, machine, user), all_uses in uses.items():
        worst = min(all_uses, key=lambda use: (-use.grade, use.start))
        start, end = min(use.start for use in all_uses), max(use.end for use in all_uses)
        evidence = _evidence(worst.act, does)
        others = len({(use.act, use.line) for use in all_uses}) - 1
        more = f" (and {others:,} more like it)" if others else ""
        yield tactic.found(
            {"host": log.name_of(machine), "start": start, "end": end},
            worst.grade,
            evidence and shortened(evidence, _EVIDENCE_LETTERS) + more,
            who=f"The account “{shortened(user, _BRIEF_LETTERS)}”" if user else "Someone",
            does=does,
            brief=evidence and f": {shortened(evidence, _BRIEF_LETTERS)}{more}",
        )


@SIGNALS.each(
    "intrusion.stages",
    "It showed {number} different signs of an intrusion within one hour.",
    learned=False,
)
def stages(host: Host) -> Sighting | None:
    begun = sorted((f for f in host.findings if f.behaviour in TACTICS), key=lambda f: f.start)
    latest: dict[object, float] = {}
    most = 0
    for finding in begun:
        latest[finding.behaviour] = finding.start
        most = max(most, sum(finding.start - time <= _STAGE_SECONDS for time in latest.values()))
    return seen(value=most, number=most) if most else None


def _matches(act: Act, allowed: AllowList) -> Iterator[tuple[Tactic, Technique, int]]:
    for plain in plain_forms(act):
        for tactic in TACTICS:
            for technique in tactic.techniques[act.deed]:
                if grade := technique.grade(plain):
                    if tactic is not DOWNLOADS or not _is_allowed(plain, allowed):
                        yield tactic, technique, grade
                    break


def _is_allowed(download: Plain, allowed: AllowList) -> bool:
    return all(map(allowed.allows, sites_in(download.subject) or [download.subject]))


def _evidence(act: Act, said: str) -> str:
    if act.deed is Deed.RAN:
        return act.subject
    detail = act.detail.partition(" ")[0] if act.deed is Deed.OPENED_PROCESS else act.detail
    return " → ".join(part for part in (act.program, act.subject, detail) if part not in said)
