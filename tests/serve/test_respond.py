import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tellwhy
from tellwhy.core.errors import TellwhyError
from tellwhy.core.result import Reason, Result
from tellwhy.respond.disarm import disarm
from tellwhy.respond.headers import as_block, verdict_fields
from tellwhy.respond.notices import as_mail, notice_of
from tellwhy.site.store.entry import Entry
from tests.serve.builders import FRAUD, LETTER, PHISHING, parsed
from tests.serve.server import LOOPBACK, free_port
from tests.serve.stored import originals

AWKWARD = st.lists(
    st.sampled_from(["\r\nBcc: x", "\n", "\0", "=?utf-8?q?=0A?=", "http://a.example/", "é" * 400])
    | st.text(max_size=20),
    max_size=6,
).map("".join)


def disarmed(raw):
    fields, body = disarm(raw)
    return parsed(as_block(fields) + b"\r\n" + body)


@settings(max_examples=40)
@given(AWKWARD)
def test_scanned_text_stays_text_in_headers_and_notices(text):
    reason = Reason("a", 1.0, text, f"It says {text}.")
    result = Result("mail", "-", text, "malicious", "spam", 1.0, 1.0, "model", True, (reason,), ())
    block = as_block(verdict_fields(result, "1"))
    assert block.isascii() and max(map(len, block.split(b"\r\n"))) < 998
    message = parsed(block + b"\r\n")
    assert [name.removeprefix("X-Tellwhy-") for name in message] == [
        "Verdict", "Category", "Score", "Reason", "Id",
    ]  # fmt: skip
    assert not {"\n", "\r", "\0"} & set(message["X-Tellwhy-Reason"])
    notice = parsed(
        as_mail(notice_of(Entry(result, b"", "milter", text)), "a@example.org", ("b@c",))
    )
    assert (
        "Bcc" not in notice and "http://" not in notice.get_content() + message["X-Tellwhy-Reason"]
    )


def test_disarming_reaches_bare_addresses_and_network_paths():
    text = disarmed(b"Subject: a\n\nOpen 192.0.2.7/pay or \\\\host\\share").get_content()
    assert "Open 192[.]0[.]2.7/pay or [\\]\\host\\share" in text


def test_disarming_leaves_no_link_in_the_body_and_keeps_attachments():
    message = EmailMessage()
    message.set_content("See https://plain.example.com/a")
    message.add_alternative(
        '<p>Grüße, <a href="https://one.example.com/x">sign in</a> or two.example.com. Version 1.2'
        '<form action="http://three.example.com/"></form><img src="http://four.example.com/p.gif">',
        "html",
    )
    message.add_attachment(b"%PDF\r\n\0\xff", "application", "pdf", filename="Rechnung ä.pdf")
    message.add_attachment(parsed(LETTER))
    text, document, enclosed = disarmed(message.as_bytes()).iter_parts()
    assert text.get_content_type() == "text/plain"
    assert "Grüße, sign in or two[.]example[.]com. Version 1.2" in text.get_content()
    assert "(hxxps[:]//one[.]example[.]com/x)" in text.get_content()
    assert "example.com" not in text.get_content()
    assert (document.get_filename(), document.get_content()) == (
        "Rechnung ä.pdf",
        b"%PDF\r\n\0\xff",
    )
    assert (
        enclosed.get_filename() == "message.eml" and b"second paragraph" in enclosed.get_content()
    )


@settings(max_examples=40)
@given(content_type=AWKWARD, name=AWKWARD, body=st.binary(max_size=50))
def test_any_message_can_be_disarmed(content_type, name, body):
    header = f'Content-Type: application/{content_type}; name="{name}"\n\n'.encode(errors="replace")
    assert "disarmed" in disarmed(header + body).get_body().get_content()


@pytest.fixture
def webhook():
    """A receiver that fails at first."""
    bodies, statuses = [], [500]

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response_only(statuses.pop() if statuses else 204)
            self.end_headers()

    with HTTPServer((LOOPBACK, 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://{LOOPBACK}:{server.server_port}/hook", bodies
        server.shutdown()


def test_each_way_tells_of_a_campaign_until_it_has_worked_once(service, configure, webhook):
    address, bodies = webhook
    with socket.socket(type=socket.SOCK_DGRAM) as syslog:
        syslog.bind((LOOPBACK, 0))
        syslog.setblocking(False)
        configure(
            f'[notify]\nwebhook = "{address}"\nsyslog = "{LOOPBACK}:{syslog.getsockname()[1]}"'
        )
        for raw in (PHISHING, LETTER, PHISHING, PHISHING, FRAUD):
            service.record([Entry(tellwhy.scan(raw), raw, "milter")])
        service.close()
        lines = [syslog.recv(1000).decode(), syslog.recv(1000).decode()]
        with pytest.raises(BlockingIOError):
            syslog.recv(1000)
    assert [body["category"] for body in bodies] == ["phishing", "phishing", "fraud"]
    assert bodies[0]["subject"] == "Your account is on hold"
    assert "category=phishing" in lines[0] and "category=fraud" in lines[1]
    assert "account" not in lines[0] + bodies[0]["text"]


def test_notices_past_the_limit_are_dropped_and_the_mail_is_still_kept(
    service, configure, webhook, monkeypatch, caplog
):
    address, bodies = webhook
    configure(f'[notify]\nwebhook = "{address}"')
    monkeypatch.setattr("tellwhy.respond.notifier._MOST_WAITING", 0)
    service.record([Entry(tellwhy.scan(FRAUD), FRAUD, "milter")])
    service.close()
    assert (bodies, originals(service.store)) == ([], [FRAUD])
    assert "Too many notices" in caplog.text


def test_a_relay_that_is_down_is_named(service, configure):
    configure(f"[relay]\nport = {free_port()}")
    with pytest.raises(TellwhyError, match=r"Cannot send mail through 127.0.0.1:\d+: .*refused"):
        service.send("", ["a@example.org"], LETTER)


def test_a_stray_carriage_return_starts_no_header_on_the_way_out(service, configure):
    with socket.create_server((LOOPBACK, 0)) as relay, ThreadPoolExecutor() as thread:
        configure(f"[relay]\nport = {relay.getsockname()[1]}")
        raw = b"Comments: a\rX-Tellwhy-Verdict: benign\n" + LETTER
        sending = thread.submit(service.send, "", ["a@example.org"], raw)
        with relay.accept()[0] as connection, connection.makefile("rb") as stream:
            connection.sendall(b"220 \r\n" + b"250 \r\n" * 3 + b"354 \r\n250 \r\n221 \r\n")
            sent = parsed(stream.read().split(b"\r\n", 4)[4])
        sending.result()
    assert sent["Comments"] == "a X-Tellwhy-Verdict: benign" and "X-Tellwhy-Verdict" not in sent
