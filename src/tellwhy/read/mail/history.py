"""Tell a message's new text from the history that it quotes and the mail that it forwards."""

import re
from itertools import islice

import msgspec

from tellwhy.read.mail.copied_headers import copied_field, from_lines, read_copied_headers
from tellwhy.read.mail.headers import Headers

_FORWARD_MARKERS = (
    "forwarded message|forwarded by|weitergeleitete nachricht|weitergeleiteten nachricht|"
    "message transféré|message réexpédié|mensaje reenviado|mensagem encaminhada|"
    "mensagem reencaminhada|messaggio inoltrato|doorgestuurd bericht|vidarebefordrat|"
    "videresendt|wiadomość przekazana|przekazanej wiadomości|пересылаемое сообщение|"
    "пересланное сообщение|переадресованного сообщения|转发|轉寄|転送|전달된 메시지"
)
_FORWARD_MARKER = re.compile(_FORWARD_MARKERS, re.IGNORECASE)
_RULER = re.compile(r"[> ]*+(?:-{2,}+.{0,80}-|_{8,})\s*+$")
_QUOTE_MARK = re.compile(r"^> ?", re.MULTILINE)
_REPLY_SUBJECT = re.compile(
    r"\s*+(?:\[[^\]]{0,60}\]\s*+)*+(?:re|aw|sv|antw|res|r|rif|odp|ynt|ответ|回复|答复|回覆|返信|회신)"
    r"(?:\[\d+\])?\s*+[:：]",
    re.IGNORECASE,
)
_ATTRIBUTION = re.compile(
    r"(?:wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|skrev|napisał|писал|"
    r"пишет|写道|寫道|書きました|작성).{0,120}[:：]\s*$"
)
_ATTRIBUTION_START = ("On ", "Am ", "Le ", "El ", "Em ", "Il ", "Op ")
_MAX_BLOCKS_TRIED = 200


class Forward(msgspec.Struct):
    """A mail that was forwarded as text, under the few headers that clients copy."""

    headers: Headers
    text: str
    first_line: int
    """Which line of the covering message its text starts on."""


class Split(msgspec.Struct):
    """A message's own words, and the rest."""

    new: str
    quoted: str = ""
    forward: Forward | None = None


def split_history(text: str, subject: str) -> Split:
    """Split a body. One that is all quotation, and forwards nothing, is all new text."""
    own, earlier, forward = _cut_at_copied_headers(text, bool(_REPLY_SUBJECT.match(subject)))
    new, quoted = _separate_quoted_lines(own)
    if not new and forward is None:
        return Split(_QUOTE_MARK.sub("", text).strip())
    return Split(new, f"{quoted}\n{earlier}".strip(), forward)


def _cut_at_copied_headers(text: str, is_reply: bool) -> tuple[str, str, Forward | None]:
    """Cut where a client has copied the From and Subject of an earlier message."""
    lines: list[str] = []
    line, counted = 0, 0
    for start in islice(from_lines(text), _MAX_BLOCKS_TRIED):
        lines = lines or text.split("\n")
        line += text.count("\n", counted, start)
        counted = start
        if cut := _cut_at_line(lines, line, is_reply):
            return cut
    return text, "", None


def _cut_at_line(
    lines: list[str], from_line: int, is_reply: bool
) -> tuple[str, str, Forward | None] | None:
    is_quoted = lines[from_line].startswith(">")
    if is_quoted and is_reply:
        return None
    first = from_line
    # Thunderbird puts Subject and Date above From.
    while first > max(from_line - 4, 0) and copied_field(lines[first - 1]):
        first -= 1
    headers, body_line = read_copied_headers(lines, first)
    if "from" not in headers or not ("subject" in headers or "date" in headers):
        return None
    top = next((n for n in range(first - 1, max(first - 4, -1), -1) if lines[n].strip("> ")), first)
    announced = len(lines[top]) < 200 and bool(_FORWARD_MARKER.search(lines[top]))
    if not announced and (is_quoted or "subject" not in headers or len(headers.fields) < 3):
        return None
    cut = top if announced or _RULER.match(lines[top]) else first
    own, earlier = "\n".join(lines[:cut]), "\n".join(lines[cut:])
    if is_reply and not announced:
        return own, earlier, None
    body = "\n".join(lines[body_line:])
    body = _QUOTE_MARK.sub("", body) if is_quoted else body
    return own, earlier, Forward(headers, body, body_line)


def _separate_quoted_lines(text: str) -> tuple[str, str]:
    if ">" not in text or "\n>" not in f"\n{text}":
        return text.strip(), ""
    new: list[str] = []
    quoted: list[str] = []
    for line in text.split("\n"):
        if not line.startswith(">"):
            new.append(line)
            continue
        if not quoted:
            quoted += _take_attribution(new)
        quoted.append(line)
    return "\n".join(new).strip(), "\n".join(quoted)


def _take_attribution(lines: list[str]) -> list[str]:
    """Remove a closing "On Monday, someone wrote:", which may be wrapped."""
    while lines and not lines[-1].strip():
        lines.pop()
    if not lines or not _ATTRIBUTION.search(lines[-1][-300:]):
        return []
    wrapped = len(lines) > 1 and not lines[-1].startswith(_ATTRIBUTION_START)
    count = 2 if wrapped and lines[-2].startswith(_ATTRIBUTION_START) else 1
    taken = lines[-count:]
    del lines[-count:]
    return taken
