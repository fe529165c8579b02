"""The server's chores: taking up changed settings and new decisions, and tending the database."""

import logging
import threading
import time
from collections.abc import Callable

from tellwhy.core.errors import TellwhyError
from tellwhy.core.times import HOUR, MINUTE
from tellwhy.serve.service import Service
from tellwhy.site.history import learn_senders
from tellwhy.site.store import claims
from tellwhy.site.store.database import StoreError
from tellwhy.site.store.retention import purge

_TICK_SECONDS = 2
_PROBE = ("probe", "write")
_log = logging.getLogger(__name__)


class Upkeep:
    """Does the chores in a thread, from now until `stop`."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._stopping = threading.Event()
        threading.Thread(target=self._work, name="upkeep", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _work(self) -> None:
        seconds_between = {
            self._service.flush: 0,
            self._service.reload: 0,
            self._try_failing_database: 0,
            self._learn: MINUTE,
            self._purge: HOUR,
        }
        due = dict.fromkeys(seconds_between, time.monotonic())
        while not self._stopping.wait(_TICK_SECONDS):
            for chore, seconds in seconds_between.items():
                if time.monotonic() >= due[chore]:
                    due[chore] = time.monotonic() + seconds
                    self._attempt(chore)

    def _attempt(self, chore: Callable[[], None]) -> None:
        try:
            chore()
        except StoreError as error:
            self._service.note_trouble(error)
        except TellwhyError as error:
            _log.error("%s", error)
        except Exception:
            _log.exception("A chore of the server's failed.")

    def _try_failing_database(self) -> None:
        """Otherwise only the next message would show that it works again."""
        if "database" in self._service.troubles:
            claims.claim(self._service.store, *_PROBE)
            claims.give_up(self._service.store, *_PROBE)
            self._service.note_recovery()

    def _learn(self) -> None:
        """Decisions also come through the API, and through other servers."""
        learn_senders(self._service.home, self._service.store)

    def _purge(self) -> None:
        purge(self._service.store, self._service.scanner.knowledge.settings.retention_days)
