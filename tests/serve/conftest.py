import asyncio
import threading
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from tellwhy.serve.app import create_app
from tellwhy.serve.milter.listener import milter
from tellwhy.serve.service import Service
from tellwhy.site.home import Home
from tests.serve.server import LOOPBACK, TOKEN


@pytest.fixture
def service(home, monkeypatch):
    monkeypatch.setenv("TELLWHY_TOKEN", TOKEN)
    with closing(Service(Home(home))) as service:
        yield service


@pytest.fixture
def configure(service):
    def configure(settings):
        service.home.settings_path.write_text(settings)
        service.reload()
        assert not service.troubles

    return configure


@pytest.fixture
def client(service):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with TestClient(create_app(service), "http://localhost", headers=headers) as client:
        yield client


@pytest.fixture
def milter_port(service):
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        server = loop.run_until_complete(loop.create_server(milter(service), LOOPBACK, 0))
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        yield server.sockets[0].getsockname()[1]
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
