"""What a reporter is told. It is plain text, and no link in it can be clicked."""

import re
from collections.abc import Iterator, Sequence
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate

from tellwhy.core.result import Result
from tellwhy.read.mail.headers import Headers
from tellwhy.report.safe import inert, shortened
from tellwhy.report.tally import OUTCOMES, outcome
from tellwhy.report.wording import advice, case_against, headline, noun, unread_notes
from tellwhy.serve.watcher.reporter import ANSWER_MARK

_MOST_DESCRIBED = 10
_LONGEST_NAME, _LONGEST_SENTENCE = 120, 300
_MESSAGE_ID = re.compile(r"<[\w.+$%=/-]{1,200}@[\w.-]{1,200}>", re.ASCII)
_NO_MAIL = (
    "No forwarded message could be found in your report. Do not take the message as safe. "
    'Please send it again with "Forward as attachment".'
)
_NO_PROMISE = (
    "An automatic check can miss things. If it asks for money, a password or haste, check with "
    "the sender by another route first."
)
_CLOSING = "This answer is automatic. Your report has also been passed on for a person to review."


def compose(
    results: Sequence[Result], *, has_mail: bool, report: Headers, sender: str, to: str, key: str
) -> bytes:
    """The answer to a report. Its headers hold no scanned text but a well-formed Message-ID."""
    # With no mail to judge, a report that looks harmless says nothing of the mail.
    telling = [result for result in results if has_mail or result.flagged]
    telling.sort(key=lambda result: OUTCOMES.index(outcome(result)))
    message = EmailMessage(SMTP)
    message["From"], message["To"] = sender, to
    message["Subject"] = f"Your report: {headline(telling[0]) if telling else 'not checked'}"
    message["Date"] = formatdate(localtime=True)
    message["Message-ID"] = f"<{ANSWER_MARK}{key}@{sender.rpartition('@')[2]}>"
    if _MESSAGE_ID.fullmatch(report.get("message-id")):
        message["In-Reply-To"] = message["References"] = report.get("message-id")
    message["Auto-Submitted"] = "auto-replied"
    message["X-Auto-Response-Suppress"] = "All"
    paragraphs = ["Thank you for your report."]
    for result in telling[:_MOST_DESCRIBED]:
        paragraphs += _described(result)
    if rest := telling[_MOST_DESCRIBED:]:
        paragraphs.append(f"Of the {len(rest):,} not listed, the worst is: {headline(rest[0])}.")
    if not has_mail:
        gaps = [] if telling else unread_notes(results[0])
        paragraphs += [*map(_sentence, gaps), _NO_MAIL]
    message.set_content("\n\n".join([*paragraphs, _CLOSING]), cte="quoted-printable")
    # Folded, a long Message-ID would be encoded, and clients would lose the thread.
    return message.as_bytes(policy=SMTP.clone(max_line_length=998))


def _described(result: Result) -> Iterator[str]:
    name = inert(shortened(result.name, _LONGEST_NAME))
    yield f"The {noun(result.kind)} “{name}”\nResult: {headline(result)}"
    if sentences := case_against(result) + unread_notes(result):
        yield "\n".join(f"- {_sentence(sentence)}" for sentence in sentences)
    yield (advice(result) or _NO_PROMISE).replace("Report it, then delete it.", "Delete it.")


def _sentence(text: str) -> str:
    return inert(shortened(text, _LONGEST_SENTENCE))
