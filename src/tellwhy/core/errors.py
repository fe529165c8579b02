"""The two errors that a caller will want to catch, and the words that many of them share."""

from collections.abc import Iterable


class TellwhyError(ValueError):
    """The call, or a file that steers it, is wrong. The message says how, in one sentence."""


class Unreadable(Exception):
    """One scanned item cannot be read. It becomes an `unscanned` result, and the batch goes on."""


def no_such_path(path: object) -> TellwhyError:
    """The error for an input that is not there."""
    return TellwhyError(f"There is no file or folder named {path}.")


def cannot_write(path: object, error: OSError) -> TellwhyError:
    """The error for an output that the system refuses."""
    return TellwhyError(f"Cannot write to {path}: {error.strerror}.")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to follow an error about an unknown name, or nothing if no name is near."""
    import difflib

    nearest = difflib.get_close_matches(name, list(known), 1)
    return f" Did you mean {nearest[0]}?" if nearest else ""
