"""The report mailbox over IMAP. What waits is in one folder, and what is done in another."""

import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError

from tellwhy.core.errors import TellwhyError
from tellwhy.serve.watcher.settings import Watcher

_PATIENCE_SECONDS = 60
_LARGEST_NUMBER = 2**32 - 1

# Its debugging lines quote mail and tokens.
logging.getLogger("imapclient").setLevel(logging.WARNING)


class MailboxError(TellwhyError):
    """The IMAP server is away or has refused something. The connection is of no more use."""


class Delivery(NamedTuple):
    """A report as it lies in the mailbox."""

    raw: bytes
    arrived_at: float
    whole: bool
    """False when it passed the limit on size, so that `raw` is only its start."""


class Mailbox:
    """One connection. Its methods raise `MailboxError`."""

    def __init__(self, settings: Watcher, secret: str) -> None:
        self._settings = settings
        context = ssl.create_default_context()
        with self._trying("connect"):
            self._imap = IMAPClient(
                settings.host,
                settings.port,
                ssl=settings.tls == "implicit",
                ssl_context=context,
                timeout=_PATIENCE_SECONDS,
            )
        self._imap.normalise_times = False
        try:
            if settings.tls == "starttls":
                with self._trying("start TLS"):
                    self._imap.starttls(context)
            self._log_in(secret)
            self._handled = self._make_folder(settings.handled_folder)
            self._uid_validity = self._open_folder(settings.folder)
        except MailboxError:
            self.close()
            raise

    def waiting(self) -> dict[str, int]:
        """The UID of each report, oldest first, under a name that no other report ever has."""
        with self._trying("list the reports"):
            self._imap.noop()
            uids = sorted(self._imap.search("UNDELETED"))
        folder = f"{self._settings.address}/{self._settings.folder}"
        return {f"{folder};UIDVALIDITY={self._uid_validity}/;UID={uid}": uid for uid in uids}

    def fetch(self, uid: int, most_bytes: int) -> Delivery | None:
        """A report, which stays unread for people. None if it has been taken away."""
        with self._trying(f"fetch the report with UID {uid}"):
            # Exchange only estimates sizes, so one byte too many is what shows the excess.
            wanted = ["INTERNALDATE", f"BODY.PEEK[]<0.{min(most_bytes + 1, _LARGEST_NUMBER)}>"]
            fetched = self._imap.fetch([uid], wanted).get(uid, {})
        raw, arrived = fetched.get(b"BODY[]<0>"), fetched.get(b"INTERNALDATE")
        if raw is None or arrived is None:
            return None
        return Delivery(raw[:most_bytes], arrived.timestamp(), len(raw) <= most_bytes)

    def file_away(self, uid: int) -> None:
        imap = self._imap
        with self._trying(f"move a report to {self._settings.handled_folder}"):
            if imap.has_capability("MOVE"):
                imap.move([uid], self._handled)
                return
            imap.copy([uid], self._handled)
            imap.delete_messages([uid], silent=True)
            # A plain EXPUNGE would also take what people have marked, and may want back.
            if imap.has_capability("UIDPLUS"):
                imap.uid_expunge([uid])

    def close(self) -> None:
        with suppress(OSError):
            self._imap.shutdown()

    def _log_in(self, secret: str) -> None:
        user = self._settings.user or self._settings.address
        with self._trying(f"log in as {user}"):
            if self._settings.login == "oauth":
                self._imap.oauth2_login(user, secret)
            elif self._imap.has_capability("AUTH=PLAIN"):
                self._imap.plain_login(user, secret)  # LOGIN cannot carry letters beyond ASCII.
            else:
                self._imap.login(user, secret)

    def _make_folder(self, written: str) -> str:
        with self._trying(f"make the folder {written}"):
            name = self._name_of(written)
            if not self._imap.folder_exists(name):
                self._imap.create_folder(name)
                self._imap.subscribe_folder(name)
            return name

    def _open_folder(self, written: str) -> int:
        with self._trying(f"open the folder {written}"):
            selected = self._imap.select_folder(self._name_of(written))
        if b"READ-ONLY" in selected:
            raise self._failure(f"move reports out of {written}", "it is read-only")
        return int(selected[b"UIDVALIDITY"])

    def _name_of(self, written: str) -> str:
        """Some servers part folders with dots, or keep them all under INBOX (RFC 2342)."""
        imap = self._imap
        is_known = written.upper() == "INBOX" or imap.folder_exists(written)
        if is_known or not imap.has_capability("NAMESPACE"):
            return written
        prefix, separator = next(iter(imap.namespace().personal or ()), ("", "/"))
        name = written.replace("/", separator or "/")
        return name if name.upper().startswith(prefix.upper()) else prefix + name

    @contextmanager
    def _trying(self, step: str) -> Iterator[None]:
        try:
            yield
        except (OSError, UnicodeError, IMAPClientError) as error:
            raise self._failure(step, _cause(error)) from None

    def _failure(self, step: str, cause: str) -> MailboxError:
        where = f"The report mailbox at {self._settings.host}"
        return MailboxError(f"{where} fails: cannot {step} ({cause}).")


def _cause(error: Exception) -> str:
    """The server's own words are left out, as they may quote mail or a secret."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted: {error.verify_message.rstrip('.')}"
    if isinstance(error, OSError):
        return str(error.strerror or error)
    return "the connection ended" if isinstance(error, IMAPClient.AbortError) else "refused"
