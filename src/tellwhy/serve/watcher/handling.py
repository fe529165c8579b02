"""One report: judged, queued and answered. Handling it again repeats neither of the last two."""

import hashlib
import logging
import time
from collections.abc import Sequence
from typing import NamedTuple

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError
from tellwhy.core.result import Result
from tellwhy.core.times import DAY
from tellwhy.read import formats
from tellwhy.read.inputs import in_memory
from tellwhy.read.mail import MESSAGE
from tellwhy.read.mail.content import Mail
from tellwhy.report.safe import shortened
from tellwhy.report.tally import outcome
from tellwhy.respond.relay import MaybeSent
from tellwhy.serve.service import Service
from tellwhy.serve.watcher import answer, reporter
from tellwhy.serve.watcher.enclosures import original_of, take_apart, without_sender
from tellwhy.serve.watcher.mailbox import Delivery
from tellwhy.serve.watcher.settings import Watcher
from tellwhy.site.store import claims
from tellwhy.site.store.entry import REPORT, Entry, id_at, sender_of
from tellwhy.site.store.kept import fetch

_ANSWERED = "answered"
_OLDEST_ANSWERED_DAYS = 7
_LONGEST_NOTE = 500
_log = logging.getLogger(__name__)


class _Report(NamedTuple):
    delivery: Delivery
    cover: Mail
    """The report's own headers and words."""
    colleague: str
    """Its sender's address, if that is authenticated and of an own domain."""
    has_mail: bool
    """Whether it encloses any."""


def handle(service: Service, settings: Watcher, delivery: Delivery) -> None:
    """Raises `TellwhyError` if the database or the relay fails, and is then to be called again."""
    (whole,) = formats.read(in_memory(REPORT, REPORT, delivery.raw), MESSAGE)
    if whole.error:
        queue_unread(service, delivery, whole.error)
        return
    if not delivery.whole:
        whole.unread = [*whole.unread, "the report is larger than the server's limit"]
    mails, others = take_apart(whole)
    colleague = reporter.colleague(whole.content, service.scanner.knowledge.settings)
    report = _Report(delivery, whole.content, colleague, has_mail=bool(mails))
    artifacts = mails + others if mails else [without_sender(whole) if colleague else whole]
    entries = [
        _entry(artifact, result, report)
        for artifact, result in zip(artifacts, service.explain(artifacts), strict=True)
        if artifact.kind == "mail" or outcome(result) != "benign"
    ]
    results = [entry.result for entry in entries]
    if not _is_echo(report) or any(result.flagged for result in results):
        id = _record_once(service, delivery, entries)
        _log.info("Report %s %s.", id, _answer(service, settings, report, results))


def queue_unread(service: Service, delivery: Delivery, cause: str) -> None:
    """Leave a report to a person, without reading it again."""
    [result] = service.explain([Artifact("mail", "A report", error=cause)])
    entry = Entry(result, delivery.raw, REPORT, reported=True)
    _log.warning("Report %s is queued unread.", _record_once(service, delivery, [entry]))


def _entry(artifact: Artifact, result: Result, report: _Report) -> Entry:
    claimed = f"{shortened(report.cover.sender.address, _LONGEST_NOTE)} (not confirmed)"
    result.details = (result.details or {}) | {"reported_by": report.colleague or claimed}
    if report.has_mail and report.cover.text:  # It may say that someone has already clicked.
        result.details["note"] = shortened(report.cover.text, _LONGEST_NOTE)
    return Entry(result, original_of(artifact), REPORT, sender_of(artifact), reported=True)


def _is_echo(report: _Report) -> bool:
    """Whether it is a bounce or an absence note that one of our answers has caused."""
    mentions_answer = reporter.ANSWER_MARK.encode() in report.delivery.raw
    return mentions_answer and reporter.is_automatic_reply(report.cover.headers)


def _record_once(service: Service, delivery: Delivery, entries: Sequence[Entry]) -> str:
    """Ids follow from the report, so the database shows whether it has them. Returns the first."""
    digest = _digest(delivery.raw)
    for number, entry in enumerate(entries):
        entry.received_at = delivery.arrived_at
        entry.id = id_at(delivery.arrived_at) + _digest(f"{digest} {number}".encode())[:10]
    if fetch(service.store, entries[0].id) is None:
        service.record(entries)
        service.metrics.count(REPORT, [entry.result for entry in entries])
    return entries[0].id


def _answer(service: Service, settings: Watcher, report: _Report, results: list[Result]) -> str:
    """Answer a report if it may be answered, and say what became of it."""
    cover, to = report.cover, report.colleague
    if not to:
        return "is not answered: its sender is not authenticated as being of an own domain"
    if reporter.is_from_a_program(cover) or to == settings.address.lower():
        return "is not answered: a program or a list sent it"
    if reporter.follows_an_answer(cover.headers) and not report.has_mail:
        return "is not answered: it only replies to an answer"
    if report.delivery.arrived_at < time.time() - _OLDEST_ANSWERED_DAYS * DAY:
        return f"is not answered: it is more than {_OLDEST_ANSWERED_DAYS} days old"
    key = _digest(report.delivery.raw)
    raw = answer.compose(
        results,
        has_mail=report.has_mail,
        report=cover.headers,
        sender=settings.address,
        to=to,
        key=key,
    )
    return _send_once(service, settings, key, to, raw)


def _send_once(service: Service, settings: Watcher, key: str, to: str, raw: bytes) -> str:
    """The claim comes first: a crash may then cost an answer, but cannot double it."""
    mailbox, _, domain = to.rpartition("@")
    person = f"{mailbox.partition('+')[0]}@{domain}"
    if not claims.claim(service.store, _ANSWERED, key, party=person):
        return "was answered before"
    try:
        today = claims.count_since(service.store, _ANSWERED, person, time.time() - DAY)
        if today > settings.answers_per_day:
            return "is not answered: its sender has passed answers_per_day"
        service.send(settings.address, [to], raw)
    except MaybeSent:
        return "may have been answered: the relay did not confirm it"
    except TellwhyError:
        claims.give_up(service.store, _ANSWERED, key)
        raise
    return "is answered"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
