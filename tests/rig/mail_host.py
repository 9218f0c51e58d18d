"""A container as a site has it before milterspam: Postfix, Dovecot and mailboxes with mail."""

import contextlib
import imaplib
import json
import re
import smtplib

from milterspam.mailboxes.corrections import pending

from .container import Machine, blocks
from .mail import Writer, maildir
from .processes import wait_for

USERS = "one@example.org", "two@example.org"
_RECEIVED = """Return-Path: <sender@example.net>
Received: from client.example.net (client.example.net [203.0.113.9])
\tby mail.example.org (Postfix) with ESMTP id 4F2A1C0DE; Tue, 14 Nov 2023 22:13:20 +0000"""
_SITE = """
useradd --system --user-group --uid 500 --home /var/vmail vmail
install -d -o vmail -g vmail -m 770 /var/vmail
sed -i '/auth-system/d' /etc/dovecot/conf.d/10-auth.conf
sed -i '/^ *auth_username_format/d' /etc/dovecot/conf.d/20-lmtp.conf
postconf -e myhostname=mail.example.org virtual_mailbox_domains=example.org mydestination=
postconf -e smtpd_authorized_xclient_hosts=127.0.0.1 smtpd_peername_lookup=no in_flow_delay=0
"""
_SETTINGS = {
    "bookworm": """
mail_location = {driver}:~/{folder}
passdb {{
  driver = static
  args = password=secret
}}
userdb {{
  driver = static
  args = uid=vmail gid=vmail home=/var/vmail/%d/%n
}}
""",
    "trixie": """
mail_driver = {driver}
mail_path = ~/{folder}
mail_inbox_path = {inbox}
passdb static {{
  password = secret
}}
userdb static {{
  fields {{
    uid = vmail
    gid = vmail
    home = /var/vmail/%{{user | domain}}/%{{user | username}}
  }}
}}
sieve_script personal {{
  path = ~/sieve
  active_path = ~/.dovecot.sieve
}}
""",
}


class MailHost(Machine):
    def __init__(self, suite):
        super().__init__(suite)
        self.suite, self.writer = suite, Writer(distinctness=0.5)
        self._blatant = Writer(distinctness=1)  # in the same language

    def open_for_mail(self, driver="maildir", more=""):
        self.sh(_SITE)
        self.configure_dovecot(driver, more)
        self.sh(blocks("docs/dovecot.md", "Put the rules in force")[1])

    def configure_dovecot(self, driver="maildir", more=""):
        folder, inbox = ("Maildir", ".") if driver == "maildir" else (driver, "")
        settings = _SETTINGS[self.suite].format(driver=driver, folder=folder, inbox=inbox)
        self.put("/etc/dovecot/conf.d/92-site.conf", settings + more)
        self.sh("systemctl restart dovecot")

    def fill_maildirs(self):
        for user in USERS:
            root = self.path(f"/var/vmail/example.org/{user.partition('@')[0]}/Maildir")
            maildir(root, map(self._as_received, self.writer.ham(200)))
            maildir(root / ".Junk", map(self._as_received, self.writer.spam(100)))
        self.sh("chown -R vmail: /var/vmail")

    def spam(self):
        """A message that no trained model would miss."""
        bodies = (raw.partition(b"\n\n")[2] for raw in self._blatant.spam(3))
        return self.writer.about(b" ".join(bodies).decode().split())

    def follow(self, page, heading, block=0):
        """As the manual says, `milterspam` stands for the installed program."""
        return self.sh(f"PATH=$PATH:/opt/milterspam/bin\n{blocks(page, heading)[block]}")

    def obey(self, said):
        """Runs the commands that `setup` printed."""
        return self.sh("\n".join(steps_in(said)))

    def faults(self, command="doctor"):
        said = self.sh(f"PATH=$PATH:/opt/milterspam/bin; milterspam {command} --json", None)
        return {f["check"]: f for f in json.loads(said)["findings"] if f["level"] != "ok"}

    def wait_until_sound(self):
        """The daemon takes a moment to see a new model."""
        with contextlib.suppress(TimeoutError):
            wait_for(lambda: not self.faults())
        assert self.faults() == {}

    def corrections(self):
        """The label and mailbox of each that is pending."""
        filed = pending(str(self.path("/var/lib/milterspam/model")))
        return [("spam" if each.is_spam else "ham", each.mailbox) for each in filed]

    def send(self, raw, user=USERS[0]):
        """From outside. Returns a mark that the message bears."""
        mark = self._mark()
        with self.connect(smtplib.SMTP, "127.0.0.1", 25, "client.example.net", 120) as client:
            client.ehlo()
            assert client.docmd("XCLIENT", "NAME=client.example.net ADDR=203.0.113.9")[0] == 220
            client.ehlo()
            text = f"Message-ID: {mark}\n".encode() + self._anew(raw)
            client.sendmail("sender@example.net", user, text.replace(b"\n", b"\r\n"))
        return mark

    def wait_for_delivery(self):
        wait_for(lambda: not self.sh("postqueue -j"), 60)

    def deliver(self, raw, user=USERS[0]):
        """The folders in which it ends up, and its mark."""
        mark = self.send(raw, user)
        self.wait_for_delivery()
        found = self.sh(f"doveadm -f tab fetch -u {user} mailbox header message-id '{mark}'")
        return found.splitlines()[1:], mark

    @contextlib.contextmanager
    def reading(self, folder, user=USERS[0]):
        with self.connect(imaplib.IMAP4, "127.0.0.1") as client:
            client.login(user, "secret")
            assert client.select(folder)[0] == "OK"
            yield client

    def move(self, mark, folder, destination, user=USERS[0]):
        with self.reading(folder, user) as client:
            (number,) = client.search(None, "HEADER", "Message-ID", f'"{mark}"')[1][0].split()
            client.create(destination)
            assert client.xatom("MOVE", number, destination)[0] == "OK"

    def _mark(self):
        return f"<{self.writer.chance.getrandbits(60):020}@example.net>"

    def _as_received(self, raw):
        """Or the fields that only sent mail has would be all that a correction teaches."""
        return f"{_RECEIVED}\nMessage-ID: {self._mark()}\n".encode() + self._anew(raw)

    def _anew(self, raw):
        """From another sender each time, or users' moves would judge the sender, not the text."""
        return raw.replace(b"From: sender@", b"From: s%d@" % self.writer.chance.getrandbits(30))

    def dovecot_errors(self):
        return re.findall(".*(?:Error|Fatal|Panic):.*", self.sh("journalctl -u dovecot -o cat"))


def steps_in(said):
    listed = said.partition("Now run, as root:\n")[2].partition("\n\n")[0]
    return [line.strip() for line in listed.splitlines()]
