"""Comments and quoted strings in a header (RFC 5322), as parts for regular expressions."""

QUOTED = r'"(?:[^"\\]++|\\.)*+"'

_MAX_DEPTH = 5


def comment_of(text: str) -> str:
    """A comment, and those nested in it, whose other content matches `text`."""
    pattern = rf"\((?:{text}|\\.)*+\)"
    for _ in range(_MAX_DEPTH - 1):
        pattern = rf"\((?:{text}|\\.|{pattern})*+\)"
    return pattern


COMMENT = comment_of(r"[^()\\]++")
