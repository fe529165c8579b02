"""Starts every part of the server in one process, and stops them again."""

import asyncio
import gc
import logging
import os
import signal
import socket
import traceback
from contextlib import ExitStack, closing, suppress
from typing import Any

import uvicorn

from tellwhy.core.errors import TellwhyError
from tellwhy.serve import token, watcher
from tellwhy.serve.app import create_app
from tellwhy.serve.milter.listener import milter
from tellwhy.serve.service import Service
from tellwhy.serve.settings import MILTER_PORT, Server
from tellwhy.serve.upkeep import Upkeep
from tellwhy.site.home import Home

_BACKLOG = 2048
_CLOSING_SECONDS = 10
_log = logging.getLogger(__name__)


def run(home: Home, port: int | None, milter_port: int | None) -> None:
    """Serve until interrupted or terminated. The ports override those of the settings."""
    os.umask(0o077)
    _start_logging()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as parts:
        service = parts.enter_context(closing(Service(home)))
        server = service.settings.server
        web = parts.enter_context(_listen(server.host, server.port if port is None else port))
        mail = _listen_for_mail(server, server.milter_port if milter_port is None else milter_port)
        config = uvicorn.Config(
            create_app(service),
            # A request's address can hold a file's name or a search.
            access_log=False,
            log_config=None,
            log_level="warning",
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=_CLOSING_SECONDS,
        )
        parts.callback(Upkeep(service).stop)
        if stop_watching := watcher.start(service):
            parts.callback(stop_watching)
        _announce(home, web, mail)
        # Results hold no cycles, so frequent collections would only cost time.
        gc.collect()
        gc.freeze()
        gc.set_threshold(50_000)
        with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
            runner.run(_serve(service, config, web, mail))


async def _serve(
    service: Service, config: uvicorn.Config, web: socket.socket, mail: socket.socket | None
) -> None:
    with ExitStack() as parts:
        if mail:
            loop = asyncio.get_running_loop()
            listening = loop.create_server(milter(service), sock=mail, backlog=_BACKLOG)
            parts.enter_context(closing(await listening))
        await uvicorn.Server(config).serve([web])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = str(error.strerror or error).partition(" (while")[0]
        raise TellwhyError(f"Cannot listen on port {port} of {host}: {cause}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _listen_for_mail(server: Server, port: int | None) -> socket.socket | None:
    """A second server on one machine can still serve HTTP, unless it was told to be a milter."""
    try:
        return _listen(server.milter_host, MILTER_PORT if port is None else port)
    except TellwhyError as error:
        if port is not None:
            raise
        _log.warning("%s There is no milter, unless --milter-port gives it another.", error)
        return None


def _announce(home: Home, web: socket.socket, mail: socket.socket | None) -> None:
    _log.info("The review page and the API are at http://%s/", _place(web))
    if mail:
        _log.info("The milter is at inet:%s", _place(mail))
    is_given = os.environ.get(token.VARIABLE, "").strip()
    _log.info("The token is in %s", token.VARIABLE if is_given else home.folder / token.FILE_NAME)


def _place(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class _DiscreetFormatter(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        """Where it failed and how, but not the error's own words, which may quote mail."""
        return "".join([*traceback.format_tb(ei[2]), ei[0].__name__])


def _start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_DiscreetFormatter("%(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("tellwhy").setLevel(logging.INFO)
