"""Undo transfer encodings (RFC 2045) as a mail client does: never refuse, show what there is."""

import binascii
import re

KNOWN_ENCODINGS = ("", "base64", "quotedprintable", "uue", "xuue", "uuencode", "xuuencode")

_NOT_BASE64 = re.sub(rb"[A-Za-z0-9+/=]", b"", bytes(range(256)))
_BASE64_RUN = re.compile(rb"[^=]++=*+\s*+")
_PROSE = re.compile(rb"\s*+(?:<|(?:[^\s]{1,20}+ ){2}[^\s]{1,20}+\s)")
_READABLE_RUN = re.compile(rb"[ -~\0]{20}")
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t][ \t]*+(?=\r?\n)")
_UUENCODED_LINE = re.compile(rb"^[!-M][ -`]*+(?![^\r\n])", re.MULTILINE)


def is_prose(data: bytes) -> bool:
    """Whether it starts as words or markup do, and as no encoded content should."""
    return bool(_PROSE.match(data)) or data.count(b" ", 0, 200) > 15


def undo_text_encoding(data: bytes, encoding: str) -> bytes:
    """A body, which a list or a relay may have decoded without changing its label."""
    decoded = undo_transfer_encoding(data, encoding)
    if decoded is data or "quotedprintable" in encoding:
        return decoded
    if not is_prose(data) and 2 * len(decoded) >= len(data.strip()) - 4:
        return decoded
    # Clients skip what does not belong in the encoding, so words can be put in front as a decoy.
    return decoded + b"\n" + data if _READABLE_RUN.search(decoded) else data


def undo_transfer_encoding(data: bytes, encoding: str) -> bytes:
    """The bytes that an encoding stands for, as `transfer_encoding` spells it."""
    if "base64" in encoding:
        return decode_base64(data)
    if "quotedprintable" in encoding:
        return binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"=", data))
    if "uue" in encoding:
        try:
            return b"".join(map(binascii.a2b_uu, _UUENCODED_LINE.findall(data))) or data
        except binascii.Error:
            return data
    return data


def is_damaged_base64(data: bytes) -> bool:
    """Whether it has lost or gained a character, which makes noise of all that follows."""
    return len(data.translate(None, _NOT_BASE64)) % 4 != 0 and not is_prose(data)


def decode_base64(data: bytes) -> bytes:
    """Skip stray characters, and read on past padding that comes early."""
    return b"".join(map(_decode_base64_run, _BASE64_RUN.findall(data)))


def _decode_base64_run(run: bytes) -> bytes:
    for missing in (b"", b"==", b"A=="):
        try:
            return binascii.a2b_base64(run + missing)
        except binascii.Error:
            continue
    return b""
