"""The detectors of a machine's logs, and of the hosts in them."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from tellwhy.core.artifact import Artifact
from tellwhy.core.knowledge import Knowledge
from tellwhy.core.result import Result
from tellwhy.core.signal import Batch
from tellwhy.detect.detector import Detector
from tellwhy.detect.endpoint.acts import find_techniques
from tellwhy.detect.endpoint.attempts import caller_of, logins_by_source, total
from tellwhy.detect.endpoint.behaviours import SIGNALS
from tellwhy.detect.endpoint.guessing import find_guessing
from tellwhy.detect.endpoint.listed import find_listed
from tellwhy.detect.network.allow_list import AllowList
from tellwhy.detect.network.hosts import Finding, Host, describe_host, timeline_of
from tellwhy.detect.network.phrases import instant
from tellwhy.detect.network.threat_lists import has_lists
from tellwhy.read.endpoint.log import Log

_NAMED_CAUSES = 5
_ALLOWED = "failed logins from allowed hosts"


def candidate_hosts(artifact: Artifact, knowledge: Knowledge) -> Iterator[Artifact]:
    """The addresses and machines about which anything was found."""
    log: Log = artifact.content
    allowed = AllowList(knowledge.settings.allowed_hosts)
    sources = logins_by_source(log)
    log.left_out[_ALLOWED] = sum(
        total(caller_of(sources.pop(host), log).failed)
        for host in list(sources)
        if allowed.allows(host)
    )
    found: dict[str, list[Finding]] = defaultdict(list)
    listed = find_listed(sources, log, knowledge) if has_lists(knowledge) else ()
    for finding in (*find_guessing(sources, log), *find_techniques(log, allowed), *listed):
        found[finding.host].append(finding)
    for name in sorted(found, key=lambda name: (-max(f.value for f in found[name]), name)):
        host = Host(sorted(found[name], key=lambda finding: (-finding.value, finding.start)))
        yield Artifact("log_host", name, host, f"{artifact.source}#{name}")


def _describe_log(batch: Batch, row: int, result: Result) -> None:
    log: Log = batch.artifacts[row].content
    result.details = {
        "read": dict(log.read),
        "from": instant(log.start),
        "to": instant(log.end),
        "left_out": {**log.lost, **_commonest(log.left_out)} or "nothing",
    }
    if log.assumed:
        result.details["assumed"] = sorted(log.assumed)
    result.timeline = timeline_of(result)


def _commonest(counts: Counter[str]) -> dict[str, int]:
    named = dict((+counts).most_common(_NAMED_CAUSES))
    others = counts.total() - sum(named.values())
    return named | {"other records": others} if others else named


LOG = Detector("log", (), "anomaly", parts=candidate_hosts, annotate=_describe_log)
HOST = Detector("host", SIGNALS, "anomaly", standalone=True, annotate=describe_host)
