"""What the watcher talks to, each on a loopback port of its own."""

import email
import email.policy
import getpass
import grp
import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

from aiosmtpd.controller import Controller
from imapclient import IMAPClient

from tests.serve.server import free_port, wait_until

PASSWORD = 'pä"ss word'
CLIENT_SECRET = "the-client-secret"

DOVECOT_CONF = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
default_login_user = {login_user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_location = maildir:{folder}/mail/%n
mail_fsync = never
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {folder}/oauth2.conf
}}
passdb {{
  driver = passwd-file
  mechanisms = plain
  args = {folder}/users
}}
userdb {{
  driver = static
  args = uid={user} gid={group} allow_all_users=yes
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""
OAUTH2_CONF = """
introspection_mode = post
introspection_url = {url}/introspect
username_attribute = username
active_attribute = active
active_value = true
"""


class Sink:
    """An SMTP server that keeps what it is sent."""

    def __init__(self):
        self.envelopes = []
        self.refusals = 0
        self.mood = "accepting"
        self.port = free_port()
        self.controller = Controller(self, "127.0.0.1", self.port, server_hostname="sink")

    @property
    def answers(self):
        return [
            email.message_from_bytes(envelope.content, policy=email.policy.default)
            for envelope in self.envelopes
        ]

    async def handle_DATA(self, server, session, envelope):
        if self.mood == "refusing":
            self.refusals += 1
            return "451 Try later"
        self.envelopes.append(envelope)
        if self.mood == "hanging up":
            server.transport.abort()
        return "250 Taken"


class Provider(ThreadingHTTPServer):
    """An OAuth provider. Each refresh token works once, and Dovecot asks it about tokens."""

    def __init__(self, user):
        super().__init__(("127.0.0.1", 0), _ProviderHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.user, self.refresh_token, self.access_tokens = user, "refresh-0", []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def issue(self):
        # Microsoft's tokens are about this long.
        self.access_tokens.append(f"access-{os.urandom(900).hex()}")
        return self.access_tokens[-1]

    def reply_to(self, path, form):
        if path == "/introspect":
            return 200, {"active": form["token"] in self.access_tokens, "username": self.user}
        if (form.get("client_id"), form.get("client_secret")) != ("tellwhy", CLIENT_SECRET):
            return 401, {"error": "invalid_client", "error_description": str(form)}
        if form["grant_type"] == "client_credentials":
            return 200, {"access_token": self.issue(), "expires_in": 3599}
        if form["refresh_token"] != self.refresh_token:
            return 400, {"error": "invalid_grant", "error_description": str(form)}
        self.refresh_token = f"refresh-{os.urandom(8).hex()}"
        return 200, {"access_token": self.issue(), "refresh_token": self.refresh_token}


class _ProviderHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        status, reply = self.server.reply_to(self.path, form)
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Dovecot:
    """Debian's Dovecot with one mailbox, and a certificate from an authority of its own."""

    def __init__(self, user, provider, more_settings=""):
        import trustme

        self.user, self.port, self.tls_port = user, free_port(), free_port()
        # Its processes give up root, so they could not enter pytest's folders.
        self.folder = Path(tempfile.mkdtemp(prefix="dovecot-"))
        self.folder.chmod(0o755)
        self.authority = self.folder / "authority.pem"
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.authority)
        certificate = authority.issue_cert("127.0.0.1")
        certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "server.pem")
        is_root = os.geteuid() == 0
        owner = "dovecot" if is_root else getpass.getuser()
        settings = DOVECOT_CONF.format(
            folder=self.folder,
            user=owner,
            login_user="dovenull" if is_root else owner,
            group=grp.getgrgid(pwd.getpwnam(owner).pw_gid).gr_name,
            port=self.port,
            tls_port=self.tls_port,
        )
        (self.folder / "dovecot.conf").write_text(settings + more_settings)
        (self.folder / "oauth2.conf").write_text(OAUTH2_CONF.format(url=provider.url))
        (self.folder / "users").write_text(f"{user}:{{PLAIN}}{PASSWORD}\n", "utf-8")
        (self.folder / "mail").mkdir()
        for name in ("mail", "users", "oauth2.conf"):
            shutil.chown(self.folder / name, owner)
        self.maildir = self.folder / "mail" / user.partition("@")[0]

    def start(self):
        program = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "These tests need Debian's dovecot-imapd."
        command = [program, "-F", "-c", self.folder / "dovecot.conf"]
        self._process = subprocess.Popen(command, start_new_session=True)
        wait_until(self._is_listening, "Dovecot to listen")

    def stop(self):
        """With the processes that it has started, which would let busy clients stay on."""
        os.killpg(self._process.pid, signal.SIGTERM)
        self._process.wait()

    def _is_listening(self):
        assert self._process.poll() is None, "Dovecot did not start."
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @contextmanager
    def client(self):
        with IMAPClient("127.0.0.1", self.port, ssl=False, timeout=60) as imap:
            imap.plain_login(self.user, PASSWORD)
            yield imap

    def deliver(self, *reports, flags=()):
        with self.client() as imap:
            for raw in reports:
                imap.append("INBOX", raw, flags)

    def count(self, folder, what="MESSAGES"):
        with self.client() as imap:
            return imap.folder_status(folder, [what])[what.encode()]

    def wait_until_left(self, number):
        with self.client() as imap:
            wait_until(
                lambda: imap.select_folder("INBOX", True)[b"EXISTS"] == number, "the watcher"
            )
