"""Ways to break a message's MIME that leave what it says in its bytes."""

import base64
import re

from tellwhy.read.mail.addresses import MAX_FIELD
from tellwhy.read.mail.headers import MAX_HEADER_BYTES
from tellwhy.read.mail.mime import MAX_DEPTH, MAX_PARTS

DECOY = b"Content-Type: text/plain\n\nThanks, see you at the meeting on Tuesday.\n"
_DESCRIBES_BODY = re.compile(rb"^content-[\w-]+:.*\n(?:[ \t].*\n)*", re.I | re.M)
_TYPE = re.compile(rb"^(content-type:\s*)(text/\w+)", re.I | re.M)
_MULTIPART = re.compile(rb"^(content-type:\s*)multipart/\w+", re.I | re.M)
_ENCODING = re.compile(rb"^content-transfer-encoding:.*\n", re.I | re.M)
_CHARSET = re.compile(rb'(charset="?)[\w-]+', re.I)
_BOUNDARY = re.compile(rb'boundary="?([^";\s]+)"?', re.I)
_BASE64_LINE = re.compile(rb"^[A-Za-z0-9+/]{60,}$", re.M)


def _apart(raw):
    """The headers that are about the mail, and the rest as a part of its own."""
    head, _, body = raw.partition(b"\n\n")
    head += b"\n"
    return _DESCRIBES_BODY.sub(b"", head), b"".join(_DESCRIBES_BODY.findall(head)) + b"\n" + body


def _wrapped(layout, subtype=b"mixed"):
    """The body within a new multipart, where `layout` has %s."""

    def wrap(raw, _random):
        head, content = _apart(raw)
        declared = b"Content-Type: multipart/%s; boundary=W\n\n" % subtype
        return head + declared + layout.replace(b"%s", content)

    return wrap


def _as_loose_text(layout):
    def wrap(raw, _random):
        head, content = _apart(raw)
        text = content.partition(b"\n\n")[2] or content
        return head + b"Content-Type: multipart/mixed; boundary=W\n\n" + layout.replace(b"%s", text)

    return wrap


def _everywhere(pattern, replacement):
    return lambda raw, _random: re.sub(pattern, replacement, raw)


def _once(pattern, replacement):
    """At one of the places that match."""

    def change(raw, random):
        if not (places := list(re.finditer(pattern, raw))):
            return raw
        place = random.choice(places)
        return raw[: place.start()] + place.expand(replacement) + raw[place.end() :]

    return change


def _at_delimiter(replacement, apply=_once):
    def change(raw, random):
        names = b"|".join(map(re.escape, _BOUNDARY.findall(raw))) or b"none"
        return apply(rb"(?m)^--(?:%s)(?:--)?\n" % names, replacement)(raw, random)

    return change


def _encoded_as(name):
    def relabel(raw, _random):
        raw = _ENCODING.sub(b"", raw)
        return _TYPE.sub(b"Content-Transfer-Encoding: " + name + rb"\n\g<0>", raw)

    return relabel


def _in_base64(change):
    def damage(raw, random):
        if not (lines := list(_BASE64_LINE.finditer(raw))):
            return raw
        at = random.choice(lines).start() + random.randrange(60)
        return raw[:at] + change(raw[at : at + 1]) + raw[at + 1 :]

    return damage


def _nested(depth):
    def nest(raw, _random):
        head, content = _apart(raw)
        for level in range(depth):
            declared = b"Content-Type: multipart/mixed; boundary=N%d.\n\n" % level
            content = declared + b"--N%d.\n%s\n--N%d.--\n" % (level, content, level)
        return head + content

    return nest


def _encoded_whole(raw, _random):
    head, content = _apart(raw)
    fields, _, body = (b"\n" + content).partition(b"\n\n")
    fields = _ENCODING.sub(b"", fields + b"\n")[1:]
    return head + fields + b"Content-Transfer-Encoding: base64\n\n" + base64.encodebytes(body)


def _in_headers(text):
    def insert(raw, random):
        head = raw.partition(b"\n\n")[0]
        at = random.choice([0, *(line.start() + 1 for line in re.finditer(rb"\n\S", head))])
        return raw[:at] + text + raw[at:]

    return insert


def _padded_sender(raw, _random):
    padding = b"(%s)" % (b"a" * MAX_FIELD)
    return re.sub(rb"(?im)^from:(.*)", rb"From: %s\1 %s" % (padding, padding), raw, count=1)


def _cut(raw, random):
    """Only a multipart shows that its end is missing."""
    head = raw.partition(b"\n\n")[0]
    return raw[: random.randrange(len(head), len(raw))] if _MULTIPART.search(head) else raw


def _with_nuls(raw, random):
    for _ in range(1 + len(raw) // 200):
        at = random.randrange(len(raw))
        raw = raw[:at] + b"\0" + raw[at:]
    return raw


_TYPES = b"text/plain text/html text/calendar image/png message/rfc822 multipart/mixed text".split()
_ENCODINGS = b"7bit base64 quoted-printable x-uuencode x-unknown".split()
_CHARSETS = b"utf-16 utf-32 utf-7 ibm037 iso-2022-kr nonsense".split()

BREAKAGES = {
    "a boundary is missing": _at_delimiter(b""),
    "all boundaries are missing": _at_delimiter(b"", _everywhere),
    "a boundary is repeated": _at_delimiter(rb"\g<0>\g<0>"),
    "a boundary is another": _at_delimiter(b"--other\n"),
    "a boundary is indented": _at_delimiter(rb" \g<0>"),
    "all boundaries are indented": _at_delimiter(rb" \g<0>", _everywhere),
    "a blank line follows a boundary": _at_delimiter(rb"\g<0>\n"),
    "the wrong boundary is named": _once(_BOUNDARY, b"boundary=other"),
    "no boundary is named": _once(_BOUNDARY, b""),
    "two boundaries are named": _once(_BOUNDARY, rb"boundary=other; \g<0>"),
    "a boundary runs on": _wrapped(b"--W\nContent-Type: image/png\n\nGIF\n--Wx\n%s\n--W--\n"),
    "it is closed early": _wrapped(b"--W\n" + DECOY + b"--W--\n--W\n%s\n--W--\n"),
    "it is never closed": _wrapped(b"--W\n%s"),
    "a part is the preamble": _wrapped(b"%s\n--W\n" + DECOY + b"--W--\n"),
    "a part is the epilogue": _wrapped(b"--W\n" + DECOY + b"--W--\n%s"),
    "its text is the preamble": _as_loose_text(b"%s\n--W\n" + DECOY + b"--W--\n"),
    "its text is the epilogue": _as_loose_text(b"--W\n" + DECOY + b"--W--\n%s"),
    "an unknown alternative follows": _wrapped(
        b"--W\n%s\n--W\n" + DECOY.replace(b"plain", b"x-html") + b"--W--\n", b"alternative"
    ),
    "a flood of parts": _wrapped(b"--W\n\n\n" * MAX_PARTS + b"--W\n%s\n--W--\n"),
    "many empty parts": _wrapped(b"--W\n\n\n" * 50 + b"--W\n%s\n--W--\n"),
    "nested deep": _nested(MAX_DEPTH - 5),
    "nested too deep": _nested(MAX_DEPTH + 5),
    "it is cut off": _cut,
    "a multipart is called text": _once(_MULTIPART, rb"\1text/plain"),
    "a multipart is called a picture": _once(_MULTIPART, rb"\1image/png"),
    "no types": _everywhere(rb"(?im)^content-type:.*\n(?:[ \t].*\n)*", b""),
    "quoted types": _everywhere(_TYPE, rb'\1"\2"'),
    "two types": _once(_TYPE, rb"Content-Type: image/png\n\g<0>"),
    "its text is attached": _everywhere(_TYPE, rb"Content-Disposition: attachment\n\g<0>"),
    "it is called flowed": _everywhere(_TYPE, rb"\g<0>; format=flowed; delsp=yes"),
    "two encodings": _once(_ENCODING, rb"Content-Transfer-Encoding: base64\n\g<0>"),
    "it is encoded as a whole": _encoded_whole,
    "base64 loses a character": _in_base64(lambda character: b""),
    "base64 gains a character": _in_base64(lambda character: character * 2),
    "base64 is padded early": _in_base64(lambda character: b"==" + character),
    "base64 holds junk": _in_base64(lambda character: b"*\xff !" + character),
    "no blank line": _once(rb"(?im)^(content-.*\n(?:[ \t].*\n)*)\n", rb"\1"),
    "a blank line in the headers": _in_headers(b"\n"),
    "junk in the headers": _in_headers(b"no colon here\n"),
    "a long header": _in_headers(b"X-Padding: " + b"a" * 100_000 + b"\n"),
    "too long a header": _in_headers(b"X-Padding: " + b"a" * MAX_HEADER_BYTES + b"\n"),
    "many headers": _in_headers(b"X-Padding: a\n" * 10_000),
    "a second sender": _in_headers(b"From: <colleague@example.org>\n"),
    "a second subject": _in_headers(b"Subject: Minutes\n"),
    "a padded sender": _padded_sender,
    "bare returns": lambda raw, _random: raw.replace(b"\n", b"\r") + b"\n",
    "bare returns in the headers": _everywhere(rb"(?i)\n(content-)", rb"\r\1"),
    "doubled returns": _everywhere(rb"\n", b"\r\r\n"),
    "NULs": _with_nuls,
    "a NUL in a header's name": _once(rb"(?im)^(content-|fr)", b"\\1\0"),
    **{f"typed {name.decode()}": _everywhere(_TYPE, rb"\1" + name) for name in _TYPES},
    **{f"labelled {name.decode()}": _encoded_as(name) for name in _ENCODINGS},
    **{f"said to be {name.decode()}": _everywhere(_CHARSET, rb"\1" + name) for name in _CHARSETS},
}
