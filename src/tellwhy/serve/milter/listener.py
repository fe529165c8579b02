"""Takes the mail server's connections, and answers for each message.

Whatever goes wrong here closes the connection, and Postfix then has the sender try again later.
"""

import asyncio
import logging
import socket
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from tellwhy.respond.response import Response
from tellwhy.serve.batching import Batcher
from tellwhy.serve.milter import protocol
from tellwhy.serve.milter.gate import admit
from tellwhy.serve.milter.session import Session
from tellwhy.serve.milter.transaction import Arrival, Transaction
from tellwhy.serve.service import Service
from tellwhy.site.store.entry import MILTER

PROGRESS_SECONDS = 4.0
"""Sendmail gives up on a milter that is silent for ten seconds, and a scan can take longer."""

_log = logging.getLogger(__name__)


def milter(service: Service) -> Callable[[], asyncio.Protocol]:
    """What makes each connection. Their messages are scanned together."""
    return partial(_Connection, service, Batcher(partial(admit, service)))


class _Connection(asyncio.Protocol):
    def __init__(self, service: Service, gate: Batcher[Arrival, Response]) -> None:
        self._service, self._gate = service, gate
        self._session = Session(lambda: service.settings.server.max_bytes)
        self._progress: asyncio.TimerHandle | None = None
        """Set while a message is being scanned."""

    def connection_made(self, transport: Any) -> None:
        self._transport: asyncio.Transport = transport

    def data_received(self, data: bytes) -> None:
        try:
            self._take(data)
        except Exception as error:
            self._fail(error)

    def pause_writing(self) -> None:
        self._transport.pause_reading()

    def resume_writing(self) -> None:
        self._transport.resume_reading()

    def _take(self, data: bytes) -> None:
        if self._progress:
            # It has given the message up, and would take the answer for that of the next one.
            raise protocol.ProtocolError("it did not wait for an answer")
        answers, message = self._session.receive(data)
        if answers:
            self._send(answers)
        if message:
            self._answer(message)
        elif self._session.is_over:
            self._transport.close()
        elif not answers and sys.platform == "linux":
            # Postfix holds its next packets back until these are acknowledged, which takes 40 ms.
            channel = self._transport.get_extra_info("socket")
            channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    def _answer(self, message: Transaction) -> None:
        service = self._service
        if any(map(service.has_issued, message.passes)):
            self._conclude("own", message.answer_as_own())
        elif message.is_submitted or service.settings.server.is_inside(message.client.address):
            self._conclude("outbound", message.answer_as_outbound())
        else:
            answer = partial(self._answer_scanned, message, time.perf_counter())
            self._gate.submit(message.arrival()).add_done_callback(answer)
            self._show_progress_later()

    def _answer_scanned(
        self, message: Transaction, began: float, response: asyncio.Future[Response]
    ) -> None:
        if self._progress:
            self._progress.cancel()
        self._progress = None
        self._service.metrics.seconds.labels(MILTER).observe(time.perf_counter() - began)
        try:
            self._conclude(response.result().fate, message.answer(response.result()))
        except Exception as error:
            self._fail(error)

    def _conclude(self, fate: str, answer: bytes) -> None:
        self._service.metrics.mail.labels(fate).inc()
        self._send(answer)

    def _show_progress_later(self) -> None:
        def show() -> None:
            self._send(protocol.PROGRESS)
            self._show_progress_later()

        self._progress = asyncio.get_running_loop().call_later(PROGRESS_SECONDS, show)

    def _send(self, packets: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(packets)

    def _fail(self, error: Exception) -> None:
        if isinstance(error, protocol.ProtocolError):
            _log.warning("A connection to the milter was closed, as %s.", error)
        else:
            _log.error("A message was deferred by a fault in the milter.", exc_info=error)
        self._transport.close()
