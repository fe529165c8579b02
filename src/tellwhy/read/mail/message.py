"""A message as an artifact, whose children are its links, its files and the mail inside it."""

from collections.abc import Iterator

from msgspec.structs import replace

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import Unreadable
from tellwhy.read.links import link_artifacts
from tellwhy.read.mail.addresses import MAX_FIELD, read_addresses, read_sender
from tellwhy.read.mail.body import Body, links_of, read_body
from tellwhy.read.mail.content import Attachment, Mail
from tellwhy.read.mail.headers import Headers, readable
from tellwhy.read.mail.history import Forward, Split, split_history
from tellwhy.read.mail.mime import parse_mime
from tellwhy.read.mail.parts import HTML, MESSAGE, Message, Part
from tellwhy.read.source import Source

NO_SUBJECT = "(no subject)"
MAX_LINKS = 20_000

# Each forward reads its text again. Past this depth, the text is judged as one.
_MAX_INLINE_FORWARDS = 4
_LONGEST_NAME = 300
_SEALED_TYPES = (
    "application/pgp-encrypted",
    "application/pkcs7-mime",
    "application/x-pkcs7-mime",
    "application/x-microsoft-rpmsg-message",
)
_PGP_ARMOUR = "\n-----BEGIN PGP MESSAGE-----"


def read_message(raw: bytes, source: Source) -> Artifact:
    """The artifact of one RFC 5322 message."""
    return message_artifact(parse_mime(raw), source)


def message_artifact(message: Message, source: Source) -> Artifact:
    """The artifact of a message from any format."""
    body = read_body(message.parts)
    artifact = _with_links(message.headers, body, source.location, enclosed=source.depth > 0)
    files = [part for part in message.parts if part.filename or not part.is_body]
    artifact.content.attachments = [
        Attachment(part.filename, part.content_type, len(part.data)) for part in files
    ]
    sealed = [part for part in files if part.content_type in _SEALED_TYPES]
    readable_files = [part for part in files if part.content_type not in _SEALED_TYPES]
    artifact.children = [
        *artifact.children,
        *_read_files(readable_files, source),
        *(_read_enclosed(inner, source) for inner in message.enclosed),
    ]
    artifact.unread = message.unread + body.unread
    if message.cut_off and not source.depth:
        artifact.unread.append(message.cut_off)
    if max(len(message.headers.get("from")), len(message.headers.get("reply-to"))) > MAX_FIELD:
        artifact.unread.append(f"its sender is longer than the limit of {MAX_FIELD:,} characters")
    if sealed or _PGP_ARMOUR in f"\n{body.page.text}":
        artifact.unread.append("its body is encrypted or sealed (PGP, S/MIME or Microsoft Purview)")
    return artifact


def name_of(headers: Headers) -> str:
    """What a message is called in results."""
    return readable(headers.get("subject"))[:_LONGEST_NAME] or NO_SUBJECT


def _with_links(
    headers: Headers, body: Body, location: str, *, enclosed: bool, forwards: int = 0
) -> Artifact:
    page, subject = body.page, readable(headers.get("subject"))
    split = (
        split_history(page.text, subject) if forwards < _MAX_INLINE_FORWARDS else Split(page.text)
    )
    addresses = list(dict.fromkeys(links_of(page) + body.other_links))
    links = link_artifacts(addresses[:MAX_LINKS])
    if len(addresses) > MAX_LINKS:
        body.unread.append(f"it has more than the limit of {MAX_LINKS:,} links")
    anchors, forwarded = page.links, []
    if forward := split.forward:
        anchors = [link for link in page.links if link.line < forward.first_line]
        inner = _with_links(
            forward.headers,
            _forwarded_body(forward, body),
            f"{location}/forwarded",
            enclosed=True,
            forwards=forwards + 1,
        )
        forwarded, taken = [inner], set(_link_names(inner))
        links = [link for link in links if link.name not in taken]
    for link in links:
        link.source = location
    mail = Mail(
        headers,
        subject,
        read_sender(headers.get("from")),
        read_addresses(headers.get("reply-to")) if "reply-to" in headers else [],
        split.new,
        split.quoted,
        body.plain,
        page.hidden_text,
        anchors,
        page.images,
        page.password_fields,
        [],
        enclosed,
    )
    name = subject[:_LONGEST_NAME] or NO_SUBJECT
    return Artifact("mail", name, mail, location, forwarded + links)


def _forwarded_body(forward: Forward, covering: Body) -> Body:
    """A covering note has no pictures, forms or hidden text to speak of, so those go inside."""
    start = forward.first_line
    links = [
        replace(link, line=link.line - start) for link in covering.page.links if link.line >= start
    ]
    page = replace(covering.page, text=forward.text, links=links)
    return Body(page)


def _link_names(mail: Artifact) -> Iterator[str]:
    for child in mail.children:
        yield from _link_names(child) if child.kind == "mail" else (child.name,)


def _read_files(parts: list[Part], source: Source) -> Iterator[Artifact]:
    for number, part in enumerate(parts, 1):
        if part.data and not part.data.isspace():
            yield from source.read_child(part.filename or _made_up_name(part, number), part.data)


def _made_up_name(part: Part, number: int) -> str:
    if part.content_type in (MESSAGE, "message/global"):
        return f"message-{number}.eml"
    return f"attachment-{number}.html" if part.content_type == HTML else f"attachment-{number}"


def _read_enclosed(message: Message, source: Source) -> Artifact:
    name = name_of(message.headers)
    try:
        return message_artifact(message, source.child(name, b""))
    except Unreadable as limit:
        return Artifact("mail", name, source=f"{source.location}/{name}", error=str(limit))
