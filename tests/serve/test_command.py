import json
import socket
import stat
import subprocess
import sys

import pytest

from tellwhy.serve.token import site_token
from tests.serve.builders import PHISHING
from tests.serve.mail_server import MailServer
from tests.serve.server import LOOPBACK, Server, wait_until


def test_one_command_starts_everything_privately(home, tmp_path):
    with Server(home, tmp_path / "log", token="") as server:
        token = (home / "token").read_text().strip()
        assert server.request("POST", "/v1/scan", PHISHING, "wrong")[0] == 401
        answer = server.request("POST", "/v1/scan?name=PayPal.eml", PHISHING, token)[1]
        assert json.loads(answer)["verdict"] == "malicious"
        assert server.request("GET", "/")[0] < 400
        with MailServer(server.milter_port) as mta:
            assert mta.pass_on(PHISHING).values("X-Tellwhy-Verdict") == ["malicious"]
            assert not any(stat.S_IMODE(p.stat().st_mode) & 0o077 for p in [home, *home.iterdir()])
            (home / "settings.toml").write_text('[policy]\nmalicious = "reject"')
            wait_until(lambda: "reloaded" in server.log.read_text(), "the new settings")
            assert mta.pass_on(PHISHING).reply.startswith("550")
            # Postfix keeps its connections open, which must not keep the server from stopping.
            server.process.terminate()
            assert server.process.wait() == 0
    log = server.log.read_text()
    assert f"http://{LOOPBACK}:{server.port}/" in log and f"inet:{LOOPBACK}:" in log
    assert all(line.startswith("INFO") for line in log.splitlines())
    assert token not in log and "paypa" not in log.lower()


def test_a_port_in_use_is_named():
    with socket.create_server((LOOPBACK, 0)) as taken:
        port = str(taken.getsockname()[1])
        command = [sys.executable, "-m", "tellwhy", "serve", "--port", port]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and f"Cannot listen on port {port}" in done.stderr


def test_the_token_lasts_and_yields_to_the_environment(home, monkeypatch):
    monkeypatch.delenv("TELLWHY_TOKEN", raising=False)
    assert site_token(home) == site_token(home) != site_token(home / "another")
    monkeypatch.setenv("TELLWHY_TOKEN", "given")
    assert site_token(home) == "given"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_token_may_be_saved_by_a_windows_editor(home, monkeypatch, encoding):
    monkeypatch.delenv("TELLWHY_TOKEN", raising=False)
    home.mkdir()
    (home / "token").write_text("chosen\r\n", encoding)
    assert site_token(home) == "chosen"
