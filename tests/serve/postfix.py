"""Debian's Postfix in a folder of its own, on loopback, unable to send mail out. Needs root."""

import re
import shutil
import smtplib
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.serve.server import LOOPBACK, free_port, wait_until

GUIDE = Path(__file__).parents[2] / "docs" / "mail-server.md"
DOMAIN = "example.org"

_NOBODY = 65534
_MAIN = """
compatibility_level = 3.6
myhostname = mx.{domain}
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mydestination =
mynetworks =
alias_maps =
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file_prefixes = {folder}
maillog_file = {folder}/log
smtpd_peername_lookup = no
smtpd_authorized_xclient_hosts = 127.0.0.1
smtpd_error_sleep_time = 0
in_flow_delay = 0
default_transport = error:nothing leaves
relay_transport = error:nothing leaves
virtual_mailbox_domains = {domain}
virtual_mailbox_base = {folder}/mail
virtual_mailbox_maps = static:inbox/
virtual_uid_maps = static:{nobody}
virtual_gid_maps = static:{nobody}
"""
_MASTER = """
127.0.0.1:{port} inet n - n - - smtpd
127.0.0.1:{submission_port} inet n - n - - smtpd -o milter_macro_daemon_name=ORIGINATING
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
error unix - - n - - error
retry unix - - n - - error
virtual unix - n n - - virtual
anvil unix - - n - 1 anvil
proxymap unix - - n - - proxymap
postlog unix-dgram n - n - 1 postlogd
"""


class Postfix:
    """With a `milter_port`, it is set up by the guide's own commands, and then by `settings`."""

    def __init__(self, milter_port=None, settings=()):
        self.milter_port, self._settings = milter_port, settings
        self.port, self.submission_port = free_port(), free_port()

    def __enter__(self):
        # Postfix's own user must be able to reach the folder, which rules out pytest's.
        self.folder = Path(tempfile.mkdtemp(prefix="tellwhy-postfix-"))
        self.folder.chmod(0o755)
        for name in ("config", "queue", "mail"):
            (self.folder / name).mkdir()
            (self.folder / name).chmod(0o755)
        shutil.chown(self.folder / "mail", _NOBODY, _NOBODY)
        config = self.folder / "config"
        (config / "main.cf").write_text(
            _MAIN.format(folder=self.folder, domain=DOMAIN, nobody=_NOBODY)
        )
        (config / "master.cf").write_text(_MASTER.format(**vars(self)))
        environment = {"MAIL_CONFIG": str(config), "PATH": "/usr/sbin:/usr/bin:/bin"}
        for command in self._commands_of_the_guide():
            subprocess.run(["sh", "-c", command], env=environment, check=True)
        for setting in self._settings:
            subprocess.run(["postconf", "-e", setting], env=environment, check=True)
        subprocess.run(["/usr/sbin/postfix", "-c", config, "check"], check=True)
        master = ["/usr/lib/postfix/sbin/master", "-c", config, "-d"]
        # It ends its whole process group when it stops.
        self._master = subprocess.Popen(master, start_new_session=True)
        wait_until(self._greets, "Postfix to start")
        return self

    def __exit__(self, *_):
        self._master.terminate()
        self._master.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def connect(self, port=None):
        return smtplib.SMTP(LOOPBACK, port or self.port, "client.example.net", timeout=120)

    def delivered(self):
        """Every message that has been accepted since the last call, once it is in the inbox."""
        wait_until(self._is_idle, "Postfix to empty its queue")
        paths = sorted(self.folder.glob("mail/inbox/new/*"))
        messages = [path.read_bytes() for path in paths]
        for path in paths:
            path.unlink()
        return messages

    def _commands_of_the_guide(self):
        commands = re.findall(r"(?m)^postconf -e .*", GUIDE.read_text()) if self.milter_port else []
        return [command.replace(":8895", f":{self.milter_port}") for command in commands]

    def _greets(self):
        with suppress(ConnectionError), socket.create_connection((LOOPBACK, self.submission_port)):
            return True
        return False

    def _is_idle(self):
        # A message moves from the first of these to the second, so they are read in that order.
        queues = [self.folder / "queue" / name for name in ("incoming", "active")]
        return not any(any(queue.iterdir()) for queue in queues)
