"""Turns a result and the policy into what the mail server is told to do."""

import logging
from typing import Literal

import msgspec

from tellwhy.respond.disarm import Disarmed, disarm
from tellwhy.respond.headers import Field, subject_tag, verdict_fields
from tellwhy.respond.settings import Policy
from tellwhy.site.store.entry import Entry

_log = logging.getLogger(__name__)


class Response(msgspec.Struct):
    """What becomes of one message."""

    fate: Literal["deliver", "quarantine", "reject", "defer"]
    reply: str = ""
    """The SMTP reply to a sender whose message is not taken."""
    fields: list[Field] = []
    subject_tag: str = ""
    body: bytes | None = None
    """A new body, which `fields` describe in place of the headers that came with the old one."""


DEFER = Response("defer", "451 4.7.1 The message cannot be checked now; try again later")


def respond(entry: Entry, policy: Policy, *, whole: bool) -> Response:
    """The response to a judged message. The entry is told what is done, and so what to keep.

    Unless the entry has the `whole` original, the message is neither held nor changed.
    """
    result, actions = entry.result, policy.actions(entry.result)
    if not whole:
        actions = ("reject",) if {"quarantine", "reject"}.intersection(actions) else ()
    disarmed = _disarmed(entry) if "disarm" in actions else None
    if "disarm" in actions and disarmed is None:
        actions = ("quarantine",)
    entry.actions = actions
    if "quarantine" in actions:
        entry.quarantined = True
        return Response("quarantine")
    if "reject" in actions:
        # The reasons would teach a sender what to change, so they stay here.
        cause = f"it looks like {result.category}" if result.flagged else "it cannot be checked"
        return Response("reject", f"550 5.7.1 Message refused: {cause} (reference {entry.id})")
    entry.changed = bool(actions)
    response = Response("deliver", fields=verdict_fields(result, entry.id))
    if "tag" in actions:
        response.subject_tag = subject_tag(policy.subject_tag, result)
    if disarmed:
        response.fields += disarmed.fields
        response.body = disarmed.body
    return response


def _disarmed(entry: Entry) -> Disarmed | None:
    """What broke the scanner's reader breaks this too, and would do so on every retry."""
    try:
        return disarm(entry.original)
    except Exception:
        _log.exception("Message %s could not be disarmed, so it is held.", entry.id)
        return None
