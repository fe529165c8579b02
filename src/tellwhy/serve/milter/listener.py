"""Takes the mail server's connections, and answers for each message.

Whatever goes wrong here closes the connection, and Postfix then has the sender try again later.
"""

import asyncio
import logging
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from tellwhy.serve.batching import Batcher
from tellwhy.serve.milter import protocol
from tellwhy.serve.milter.gate import admit
from tellwhy.serve.milter.session import Session
from tellwhy.serve.milter.transaction import Transaction
from tellwhy.serve.service import Service
from tellwhy.site.store.entry import MILTER

PROGRESS_SECONDS = 4.0
"""Sendmail gives up on a milter that is silent for ten seconds, and a scan can take longer."""

_READ_BYTES = 1 << 18
_log = logging.getLogger(__name__)


class Milter:
    """Serves connections, whose messages are scanned together."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._gate = Batcher(partial(admit, service))

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            await self._converse(reader, writer)
        except protocol.ProtocolError as error:
            _log.warning("A connection to the milter was closed, as %s.", error)
        except (ConnectionError, asyncio.CancelledError):
            pass  # The mail server has gone, or this one is stopping.
        except Exception:
            _log.exception("A message was deferred by a fault in the milter.")
        finally:
            writer.close()

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        session = Session(self._service.settings.server.max_bytes)
        while not session.is_over and (chunk := await reader.read(_READ_BYTES)):
            session.room = self._service.settings.server.max_bytes
            event = None
            for event in session.receive(chunk):
                answer = event if isinstance(event, bytes) else await self._answer(event, writer)
                writer.write(answer)
            if event is None:
                _acknowledge(writer)
            await writer.drain()

    async def _answer(self, message: Transaction, writer: asyncio.StreamWriter) -> bytes:
        """The changes to a message that has ended, and what becomes of it."""
        service, metrics = self._service, self._service.metrics
        if any(map(service.has_issued, message.passes)):
            metrics.mail.labels("own").inc()
            return message.answer_as_own()
        if message.is_submitted or service.settings.server.is_inside(message.client.address):
            metrics.mail.labels("outbound").inc()
            return message.answer_as_outbound()
        with metrics.seconds.labels(MILTER).time(), _meanwhile(partial(_show_progress, writer)):
            response = await self._gate.submit(message.arrival())
        metrics.mail.labels(response.fate).inc()
        return message.answer(response)


def _acknowledge(writer: asyncio.StreamWriter) -> None:
    """Postfix holds its next packets back until the last are acknowledged, which can take 40 ms."""
    if sys.platform == "linux" and not writer.is_closing():
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)


def _show_progress(writer: asyncio.StreamWriter) -> None:
    if not writer.is_closing():
        writer.write(protocol.PROGRESS)


@contextmanager
def _meanwhile(action: Callable[[], None]) -> Iterator[None]:
    """Repeats an action for as long as the block waits."""
    loop = asyncio.get_running_loop()

    def repeat() -> None:
        nonlocal timer
        action()
        timer = loop.call_later(PROGRESS_SECONDS, repeat)

    timer = loop.call_later(PROGRESS_SECONDS, repeat)
    try:
        yield
    finally:
        timer.cancel()
