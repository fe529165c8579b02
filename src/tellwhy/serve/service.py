"""What every way in shares: the scanner, the database, the settings and the way out."""

import logging
import secrets
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress

from tellwhy.core.artifact import Artifact
from tellwhy.core.errors import TellwhyError
from tellwhy.core.result import Result
from tellwhy.respond import relay
from tellwhy.respond.headers import PASS, as_block, verdict_fields
from tellwhy.respond.notifier import Notifier
from tellwhy.scanner.tree import TreeScanner
from tellwhy.serve.loaded import Loaded, stamp
from tellwhy.serve.metrics import Metrics
from tellwhy.serve.recorder import Recorder
from tellwhy.serve.settings import ServiceSettings
from tellwhy.serve.token import site_token
from tellwhy.site.home import Home
from tellwhy.site.store.database import StoreError
from tellwhy.site.store.entry import Entry
from tellwhy.site.store.kept import Kept

_log = logging.getLogger(__name__)


class Service:
    """One running installation. Threads may share it, and its methods block."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._stamp = stamp(home)
        self.loaded = Loaded.load(home)
        self.token = site_token(home.folder)
        self.store = home.store()
        self.metrics = Metrics()
        self.troubles: dict[str, str] = {}
        """What is failing now, by part: `database` or `settings`."""
        self._reloading = threading.Lock()
        self._passes: set[str] = set()
        self._recorder = Recorder(self.store, self.metrics)
        self._notifier = Notifier(self.store, self.send)

    @property
    def settings(self) -> ServiceSettings:
        return self.loaded.settings

    @property
    def scanner(self) -> TreeScanner:
        return self.loaded.scanner

    def explain(self, artifacts: Iterable[Artifact]) -> list[Result]:
        """Results for a person to read, with reasons and text even where they are benign."""
        return [result for batch in self.loaded.showing.scan_batches(artifacts) for result in batch]

    def reload(self) -> None:
        """Take up whatever has changed in the site's folder. What is faulty changes nothing."""
        with self._reloading:
            latest = stamp(self.home)
            if latest == self._stamp:
                return
            try:
                self.loaded = Loaded.load(self.home)
            except TellwhyError as error:
                self.note_trouble(error, "settings")
            else:
                self.note_recovery("settings")
                _log.info("The site's settings, rules and models were reloaded.")
            self._stamp = latest

    def note_trouble(self, error: TellwhyError, part: str = "database") -> None:
        """Log a failure once, however many messages meet it, and have `/health` show it."""
        if self.troubles.get(part) != str(error):
            _log.error("%s", error)
        self.troubles[part] = str(error)

    def note_recovery(self, part: str = "database") -> None:
        if self.troubles.pop(part, None):
            _log.info("The fault in the %s is over.", part)

    def record(self, entries: Sequence[Entry]) -> None:
        """Store those that are kept and tell the admins of new campaigns, or raise `StoreError`.

        The others may wait for the next `flush`.
        """
        if not self._recorder.put_off(entries):
            self.flush(entries)
            self._notifier.tell(entries, self.settings.notify, self.settings.relay)

    def flush(self, entries: Sequence[Entry] = ()) -> None:
        """Store these and all that wait, or raise `StoreError`."""
        try:
            if self._recorder.write(entries):
                self.note_recovery()
        except StoreError as error:
            self.note_trouble(error)
            raise

    def send(self, sender: str, recipients: Sequence[str], raw: bytes) -> None:
        """Send mail that this server's own milter lets through. Raises `TellwhyError`."""
        secret = secrets.token_hex(16)
        self._passes.add(secret)
        try:
            relay.send(self.settings.relay, sender, recipients, as_block([(PASS, secret)]) + raw)
        finally:
            self._passes.discard(secret)

    def has_issued(self, secret: str) -> bool:
        """Whether a pass belongs to a message that is being sent at this moment."""
        return secret in self._passes

    def deliver(self, kept: Kept) -> None:
        """Send a held message on to those it was for, as it came and with its verdict."""
        fields = [("X-Tellwhy-Released", "yes"), *verdict_fields(kept.result, kept.row.id)]
        self.send(kept.envelope.sender, kept.envelope.recipients, as_block(fields) + kept.original)

    def close(self) -> None:
        with suppress(StoreError):
            self.flush()
        self._notifier.close()
        self.store.close()
