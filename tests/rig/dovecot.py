"""A throw-away Dovecot on loopback, with the rules that `setup` writes. `mail` owns all mail."""

import contextlib
import grp
import imaplib
import os
import pwd
import re
import smtplib
import subprocess

from .processes import free_port, is_listening, run, running

_CONF = """\
base_dir = {home}/run
state_dir = {home}/state
log_path = {home}/log
protocols = imap lmtp
listen = 127.0.0.1
ssl = no
disable_plaintext_auth = no
auth_username_chars =
postmaster_address = postmaster@example.org
first_valid_uid = 1
mail_location = maildir:~/Maildir{layout}
mail_plugins = zlib
passdb {{
  driver = static
  args = password=secret
}}
userdb {{
  driver = static
  args = uid=mail gid=mail home={home}/mail/%d/%n
}}
service imap-login {{
  inet_listener imap {{
    port = {imap}
  }}
}}
service lmtp {{
  inet_listener lmtp {{
    port = {lmtp}
  }}
}}
plugin {{
  zlib_save = {compression}
}}
"""
MAIL_USER = {"user": "mail", "group": "mail", "extra_groups": []}


class Dovecot:
    def __init__(self, home, config=None, program=None, layout="", compression=""):
        self.home, self._imap, self._lmtp = home, free_port(), free_port()
        self.mailboxes = f"{home}/mail/*/*/Maildir"
        home.mkdir(0o755)
        (home / "mail").mkdir()
        os.chown(home / "mail", pwd.getpwnam("mail").pw_uid, grp.getgrnam("mail").gr_gid)
        config = config or home / "etc/milterspam.yaml"
        values = {"imap": self._imap, "lmtp": self._lmtp, "compression": compression}
        (home / "conf").write_text(_CONF.format(home=home, layout=layout, **values))
        said = run("setup", "--config", config, "--dovecot", home / "conf", executable=program)
        subprocess.run(re.search("printf .*", said.stdout)[0], shell=True, check=True)

    def __enter__(self):
        command = ["dovecot", "-F", "-c", self.home / "conf"]
        self._running = running(command, lambda: is_listening(self._lmtp), stderr=None)
        self._running.__enter__()
        return self

    def __exit__(self, *error):
        self._running.__exit__(None, None, None)
        print((self.home / "log").read_text()[-3000:])

    def deliver(self, user, messages):
        with smtplib.LMTP("127.0.0.1", self._lmtp, "localhost") as client:
            for raw in messages:
                client.sendmail("sender@example.net", user, raw.replace(b"\n", b"\r\n"))

    @contextlib.contextmanager
    def reading(self, user, folder):
        with imaplib.IMAP4("127.0.0.1", self._imap) as client:
            client.login(user, "secret")
            assert client.select(folder)[0] == "OK"
            yield client

    def flag(self, user, folder, numbers, flag):
        with self.reading(user, folder) as client:
            assert client.store(numbers, "+FLAGS", f"({flag})")[0] == "OK"

    def move(self, user, folder, numbers, destination):
        with self.reading(user, folder) as client:
            client.create(destination)
            assert client.xatom("MOVE", numbers, destination)[0] == "OK"
