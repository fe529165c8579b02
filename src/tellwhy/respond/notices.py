"""What admins are told of a campaign, by mail, by webhook and in syslog."""

import json
import socket
import urllib.request
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid

import msgspec

from tellwhy.report.safe import defanged, shortened
from tellwhy.report.wording import headline
from tellwhy.respond.headers import sentences
from tellwhy.site.store.entry import Entry

_PATIENCE_SECONDS = 10
_LONGEST_FIELD = 300
_MAIL_WARNING = 20  # syslog's facility `mail`, with the severity `warning`
_DONE = {"tag": "tagged", "disarm": "disarmed", "quarantine": "held", "reject": "refused"}


class Notice(msgspec.Struct):
    """The first message of a campaign. This is also the JSON that a webhook is sent."""

    text: str
    """Holds no scanned text, as chat services show this field and read markup in it."""
    id: str
    campaign: str
    verdict: str
    category: str | None
    score: float | None
    actions: tuple[str, ...]
    sender: str
    subject: str
    reasons: list[str]


def notice_of(entry: Entry) -> Notice:
    """What is told of an entry."""
    result = entry.result
    done = " and ".join(_DONE.get(action, action) for action in entry.actions) or "delivered"
    fate = "reported" if entry.reported else done
    return Notice(
        f"tellwhy: new campaign, {headline(result)}. Message {entry.id} was {fate}.",
        entry.id,
        entry.campaign,
        result.verdict,
        result.category,
        result.score,
        entry.actions,
        defanged(shortened(entry.sender or entry.envelope.sender, _LONGEST_FIELD)),
        defanged(shortened(result.name, _LONGEST_FIELD)),
        sentences(result),
    )


def as_mail(notice: Notice, sender: str, recipients: tuple[str, ...]) -> bytes:
    """A message whose headers hold no scanned text."""
    message = EmailMessage(SMTP)
    message["From"], message["To"] = sender, ", ".join(recipients)
    message["Subject"] = f"tellwhy: new {notice.category} campaign ({notice.verdict})"
    message["Date"] = formatdate(localtime=True)
    message["Message-ID"] = make_msgid(domain=sender.rpartition("@")[2])
    message["Auto-Submitted"] = "auto-generated"
    lines = [notice.text, "", f"From: {notice.sender}", f"Subject: {notice.subject}", ""]
    lines += [f"- {reason}" for reason in notice.reasons]
    lines += ["", "Further copies are grouped with it on the review page, and send no notice."]
    message.set_content("\n".join(lines), cte="quoted-printable")
    return message.as_bytes()


class _StayPut(urllib.request.HTTPRedirectHandler):
    """A redirected POST would lose its body, and look like a success."""

    def redirect_request(self, *_: object) -> None:
        return None


def post_to_webhook(notice: Notice, address: str) -> None:
    """Raises `OSError` unless the receiver takes it."""
    body = json.dumps(msgspec.to_builtins(notice)).encode()
    request = urllib.request.Request(address, body, {"Content-Type": "application/json"})
    urllib.request.build_opener(_StayPut).open(request, timeout=_PATIENCE_SECONDS).close()


def write_to_syslog(notice: Notice, address: str) -> None:
    """One line, which like every log holds nothing of the mail."""
    line = (
        f"<{_MAIL_WARNING}>tellwhy: campaign={notice.campaign} id={notice.id} "
        f"verdict={notice.verdict} category={notice.category} "
        f"actions={','.join(notice.actions) or 'none'}"
    )
    place: str | tuple[object, ...] = address
    if address.startswith("/"):
        family = socket.AF_UNIX
    else:
        host, _, port = address.rpartition(":")
        family, *_, place = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_DGRAM)[0]
    with socket.socket(family, socket.SOCK_DGRAM) as channel:
        channel.settimeout(_PATIENCE_SECONDS)
        channel.sendto(line.encode(), place)
