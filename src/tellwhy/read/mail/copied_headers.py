"""The few headers that a mail client writes, in its user's language, when mail is copied."""

import re
from collections.abc import Iterator

from tellwhy.read.mail.headers import Headers

_FIELD_NAMES = {
    "from": "from von de da van från fra od kimden lähettäjä от від 发件人 寄件者 寄件人 差出人 "
    "送信者 보낸사람",
    "to": "to an à a pour para aan till til do komu kime кому 收件人 收件者 宛先 받는사람",
    "subject": "subject betreff objet sujet asunto assunto oggetto onderwerp ämne emne temat "
    "předmět konu aihe тема 主题 主旨 件名 제목",
    "date": "date sent datum gesendet envoyé fecha enviado enviadoel enviadaem enviada data "
    "inviato verzonden skickat sendt dato wysłano wysłane odesláno tarih gönderildi дата "
    "отправлено 日期 发送时间 时间 寄件日期 送信日時 日時 日付 날짜 보낸날짜",
    "reply-to": "reply-to antwortan répondreà respondera responderpara rispondia antwoordaan",
    "cc": "cc bcc kopie copie copia dw копия 抄送 副本 참조",
    "other": "importance priority attachments organization wichtigkeit anlagen",
}
_FIELD_OF = {word: field for field, words in _FIELD_NAMES.items() for word in words.split()}
_LABELLED_LINE = re.compile(r"\n[> \t*]*+([^\n *\xa0:：]{2,9}+(?: 사람)?)[ \xa0*]*+[:：]")
_FIELD_LINE = re.compile(r"[ \t*]*+([^:：]{1,30})[:：][* \t\xa0]*+(.*)")
_TECHNICAL_FIELDS = ("x-", "message-id", "mime-", "content-", "in-reply-to", "references")
_MAX_LINES = 40


def from_lines(text: str) -> Iterator[int]:
    """Where each line starts that names a sender."""
    for line in _LABELLED_LINE.finditer(f"\n{text}"):
        if _FIELD_OF.get(line[1].lower().replace(" ", "")) == "from":
            yield line.start()


def read_copied_headers(lines: list[str], first: int) -> tuple[Headers, int]:
    """The fields that start at a line, and the number of the line after them."""
    fields: dict[str, str] = {}
    name, end = "", first
    for number, line in enumerate(lines[first : first + _MAX_LINES], first):
        field = copied_field(line)
        if field and (field[0] not in fields or field[0] in ("cc", "other")):
            name, fields[field[0]] = field
        elif not line.strip("> \t\r"):
            continue
        elif fields and number == end and _is_wrapped(fields, name, lines[end + 1 : end + 2]):
            fields[name] += " " + line.lstrip("> ").strip()
        else:
            break
        end = number + 1
    return Headers(fields.items()), end


def _is_wrapped(fields: dict[str, str], name: str, next_lines: list[str]) -> bool:
    """Whether a line that names no field carries on the one above."""
    if name != "subject" and fields[name].endswith((",", ";", "<")):
        return True
    following = copied_field(next_lines[0]) if next_lines else None
    return following is not None and following[0] not in fields


def copied_field(line: str) -> tuple[str, str] | None:
    """The English name and the value of the field on a line, if it holds one."""
    found = _FIELD_LINE.match(line.lstrip("> "))
    if found is None:
        return None
    word = "".join(found[1].lower().replace("*", "").split())
    name = _FIELD_OF.get(word) or ("other" if word.startswith(_TECHNICAL_FIELDS) else None)
    return (name, found[2].strip()) if name else None
