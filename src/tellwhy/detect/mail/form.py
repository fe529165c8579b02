"""Signals about how a message is put together, and what it asks of its reader."""

import re
from collections.abc import Sequence
from itertools import filterfalse

from tellwhy.core.signal import Rows, Sighting, Signals, seen
from tellwhy.detect.mail.message import Message, gather_messages
from tellwhy.detect.url.domains import is_free_mail
from tellwhy.language.characters import CharacterMap, to_text
from tellwhy.language.repair import unmask

SIGNALS = Signals(gather_messages)

_PREVIEW_LETTERS = 250
"""Honest mail hides a line or two, which a mail client shows as its preview."""
_SHORTEST_ANSWER = 40
_LETTERS_ONLY = CharacterMap(lambda character: character if character.isalnum() else " ")
_AT_HOST = re.compile(r"@([\w-]++(?:\.[\w-]++)++)")
_CASE_CHANGE = re.compile(r"[a-z][A-Z0-9]|[0-9][A-Za-z]")
_OPENED_BY_HAND = re.compile(
    r"\.(?:pdf|docx?|docm|xls[xmb]?|rtf|s?html?|svg|zip|rar|7z|ace|arj|cab|iso|img|exe)$",
    re.IGNORECASE,
)
_SYMBOL = re.compile(r"[\u2190-\u2bff\U0001f000-\U0001faff]")

SIGNALS.text(
    "mail.subject",
    "Its subject is “{evidence}”.",
    "field",
    lambda messages: [message.mail.subject for message in messages],
)
SIGNALS.text(
    "wording.words",
    "Its wording is like that of unwanted mail.",
    "words",
    lambda messages: [message.wording.text for message in messages],
    otherwise="Its wording is like that of ordinary mail.",
)


@SIGNALS.rare("form.hidden_text", "It hides text from you, which is a way to confuse filters.")
def hidden_text(messages: Sequence[Message]) -> Rows:
    for row, message in enumerate(messages):
        if len(message.mail.hidden_text) > _PREVIEW_LETTERS and (found := _padding(message)):
            yield row, found


def _padding(message: Message) -> Sighting | None:
    hidden = message.mail.hidden_text
    words = _words(hidden)
    if sum(map(len, words)) <= _PREVIEW_LETTERS:
        return None
    # Newsletters also hide the second copy of their layout, which is meant for phones.
    shown = set(_words(message.mail.text))
    letters = sum(map(len, filterfalse(shown.__contains__, words)))
    if letters <= _PREVIEW_LETTERS:
        return None
    return seen(" ".join(hidden[:600].split())[:150], letters / (letters + len(message.mail.text)))


def _words(text: str) -> list[str]:
    return to_text(_LETTERS_ONLY(text[:20_000])).split()


@SIGNALS.each(
    "form.disguised_heading", "The sender's name or the subject is written in disguised letters."
)
def disguised_heading(message: Message) -> Sighting | None:
    if not message.wording.disguises:
        return None
    heading = f"{message.mail.sender.name[:200]}\n{message.mail.subject[:400]}"
    disguises = unmask(heading).disguises
    return seen(", ".join(d.written for d in disguises[:3]), len(disguises)) if disguises else None


@SIGNALS.each(
    "form.decorated_name", "The sender's name is dressed up to catch the eye: “{evidence}”."
)
def decorated_name(message: Message) -> Sighting | None:
    name = message.mail.sender.name[:300]
    return seen(name) if "!" in name or "_" in name or "#" in name or _SYMBOL.search(name) else None


@SIGNALS.each("form.shouting", "The subject is in capitals.")
def shouting(message: Message) -> Sighting | None:
    subject = message.mail.subject[:200].rpartition("]")[2]
    return (
        seen(subject.strip())
        if subject.isupper() and len(subject) > 8 and subject.isascii()
        else None
    )


@SIGNALS.each(
    "form.picture_only",
    "It is a picture with a link and almost no text, which filters cannot read.",
)
def picture_only(message: Message) -> Sighting | None:
    mail = message.mail
    if not mail.images or len(message.links) > 5 or len(mail.text) + len(mail.quoted) > 250:
        return None
    wordless = [anchor.target for anchor in mail.anchors if not anchor.text.strip()]
    return seen(wordless[0][:200]) if wordless else None


@SIGNALS.each(
    "form.filler", "It holds strings of random letters, which make each copy of a mailing differ."
)
def filler(message: Message) -> Sighting | None:
    text = message.wording.text
    for word in (text[:400] + " " + text[-400:]).split():
        if (
            len(word) >= 12
            and word.isascii()
            and word.isalnum()
            and len(_CASE_CHANGE.findall(word)) * 5 > len(word)
        ):
            return seen(word[:60])
    return None


@SIGNALS.each(
    "form.asks_for_password",
    "The mail itself holds a box for your password.",
    category="phishing",
    learned=False,
)
def asks_for_password(message: Message) -> Sighting | None:
    return seen("a password field") if message.mail.password_fields else None


@SIGNALS.each(
    "form.contact_free_mail",
    "It gives a free mailbox at {evidence} to write to, which is not the sender's address.",
    category="fraud",
)
def contact_free_mail(message: Message) -> Sighting | None:
    mail = message.mail
    text = mail.text[:5000]
    # A mailing's footer names its recipient, and quoted history names everyone.
    if "@" not in text or mail.quoted or len(message.links) > 3:
        return None
    for at in _AT_HOST.finditer(text):
        host = at[1].lower()
        if is_free_mail(host):
            written = text[max(0, at.start() - 3) : at.end()].lower()
            if written not in f"{mail.sender.address} {mail.headers.get('to').lower()}":
                return seen(host)
    return None


@SIGNALS.each(
    "form.bare_attachment",
    "It is a short note with an attachment to open, “{evidence}”.",
    category="phishing",
)
def bare_attachment(message: Message) -> Sighting | None:
    names = [file.name for file in message.mail.attachments if _OPENED_BY_HAND.search(file.name)]
    if not names or message.mail.quoted or len(message.wording.text) > 500:
        return None
    return seen(names[0][:200])


@SIGNALS.each("form.conversation", "It answers an earlier mail, and quotes it.", direction=-1)
def conversation(message: Message) -> Sighting | None:
    mail = message.mail
    answers = mail.quoted and len(mail.text) > _SHORTEST_ANSWER and "in-reply-to" in mail.headers
    return seen(mail.subject[:200]) if answers else None


@SIGNALS.each("form.delivery_report", "It is a mail server's delivery report.", direction=-1)
def delivery_report(message: Message) -> Sighting | None:
    mail = message.mail
    from_server = mail.sender.address.startswith(("mailer-daemon", "postmaster@"))
    report = from_server or mail.headers.get("content-type").lower().startswith("multipart/report")
    # A false report is there for its button.
    return seen(str(mail.sender)) if report and not mail.anchors else None
