"""Scans arriving mail, applies the policy, and records both before the mail server is answered."""

from collections.abc import Iterator, Sequence

from tellwhy.core.artifact import Artifact
from tellwhy.respond.response import DEFER, Response, respond
from tellwhy.scanner.tree import batches
from tellwhy.serve.milter.transaction import Arrival
from tellwhy.serve.service import Service
from tellwhy.site.store.database import StoreError
from tellwhy.site.store.entry import MILTER, Entry, sender_of
from tellwhy.site.store.kept import read_original


def admit(service: Service, arrivals: Sequence[Arrival]) -> list[Response]:
    """The response to each message. None is held or changed unless its original is stored."""
    entries = list(_entries(service, arrivals))
    service.metrics.count(MILTER, [entry.result for entry in entries])
    responses = [
        respond(entry, service.settings.policy, whole=arrival.whole)
        for entry, arrival in zip(entries, arrivals, strict=True)
    ]
    try:
        service.record(entries)
    except StoreError:
        return [
            DEFER if entry.is_only_copy else response
            for entry, response in zip(entries, responses, strict=True)
        ]
    return responses


def _entries(service: Service, arrivals: Sequence[Arrival]) -> Iterator[Entry]:
    judged = (
        (sender_of(artifact), result)
        for batch in batches(map(_read, arrivals))
        for artifact, result in zip(batch, service.scanner.judge(batch), strict=True)
    )
    for arrival, (sender, result) in zip(arrivals, judged, strict=True):
        doubtful = service.settings.server.doubts(result.score)
        yield Entry(result, arrival.raw, MILTER, sender, arrival.envelope, doubtful=doubtful)


def _read(arrival: Arrival) -> Artifact:
    artifact = read_original(arrival.raw, "mail", MILTER)
    if not arrival.whole:
        artifact.error = "it is larger than the server's limit, max_megabytes"
    return artifact
