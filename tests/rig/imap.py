"""A throw-away Dovecot on loopback with TLS, a master user and a store of any kind."""

import contextlib
import imaplib
import shutil
import subprocess
import time

from .processes import free_port, is_listening, running

PASSWORD, MASTER_PASSWORD = 'sé"cret 4711', "master-0815"
USERS = "one@example.org", "two@example.org", "trap@example.net"
_CONF = """\
base_dir = {home}/run
state_dir = {home}/state
log_path = {home}/log
protocols = imap
listen = 127.0.0.1
ssl_cert = <{home}/cert.pem
ssl_key = <{home}/key.pem
first_valid_uid = 1
mail_fsync = never
mail_location = {store}:~/Maildir
auth_failure_delay = 0
auth_master_user_separator = *
namespace inbox {{
  inbox = yes
  mailbox Refuse {{
    special_use = \\Junk
  }}
  mailbox Dustbin {{
    special_use = \\Trash
  }}
}}
passdb {{
  driver = passwd-file
  args = {home}/masters
  master = yes
}}
passdb {{
  driver = passwd-file
  args = {home}/users
}}
userdb {{
  driver = passwd-file
  args = {home}/users
  default_fields = uid=mail gid=mail home={home}/mail/%d/%n
}}
service anvil {{
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""
_CRYPT = """\
mail_plugins = mail_crypt
plugin {{
  mail_crypt_global_private_key = <{home}/crypt.key
  mail_crypt_global_public_key = <{home}/crypt.pub
  mail_crypt_save_version = 2
}}
"""


def _openssl(home, command):
    subprocess.run(["openssl", *command.split()], cwd=home, check=True, capture_output=True)


class ImapServer:
    def __init__(self, home, store="maildir", encrypted=False, more=""):
        self.home, self.port, self.tls_port = home, free_port(), free_port()
        self.conf, self.certificate = home / "conf", home / "cert.pem"
        (home / "mail").mkdir(parents=True)
        shutil.chown(home / "mail", "mail", "mail")
        curve = "-pkeyopt ec_paramgen_curve:prime256v1"
        _openssl(
            home,
            f"req -x509 -newkey ec {curve} -nodes -keyout key.pem -out cert.pem -subj /CN=test "
            "-addext subjectAltName=IP:127.0.0.1",
        )
        _openssl(home, f"genpkey -algorithm ec {curve} -out crypt.key")
        _openssl(home, "pkey -in crypt.key -pubout -out crypt.pub")
        (home / "crypt.key").chmod(0o640)
        shutil.chown(home / "crypt.key", group="mail")
        (home / "users").write_text("".join(f"{u}:{{PLAIN}}{PASSWORD}::::::\n" for u in USERS))
        (home / "masters").write_text(f"boss:{{PLAIN}}{MASTER_PASSWORD}\n")
        ports = {"port": self.port, "tls_port": self.tls_port}
        self.conf.write_text(
            (_CONF + _CRYPT * encrypted).format(home=home, store=store, **ports) + more
        )

    def __enter__(self):
        command = ["dovecot", "-F", "-c", self.conf]
        self._running = running(command, lambda: is_listening(self.port), stderr=None)
        self._running.__enter__()
        return self

    def __exit__(self, *error):
        self._running.__exit__(None, None, None)
        print((self.home / "log").read_text()[-2000:])

    @contextlib.contextmanager
    def session(self, user, folder=None):
        with imaplib.IMAP4("127.0.0.1", self.port) as client:
            client.login(f"{user}*boss", MASTER_PASSWORD)
            assert not folder or client.select(folder)[0] == "OK"
            yield client

    def put(self, user, folder, messages, flags="\\Seen"):
        """As mail that arrived yesterday."""
        with self.session(user) as client:
            client.create(folder)
            for raw in messages:
                answer = client.append(folder, flags or None, time.time() - 86400, raw)
                assert answer[0] == "OK"

    def move(self, user, folder, numbers, destination):
        with self.session(user, folder) as client:
            client.create(destination)
            assert client.xatom("MOVE", numbers, destination)[0] == "OK"
