"""A throw-away Postfix, Sendmail or Exim on loopback that delivers everything to one maildir."""

import os
import re
import shutil
import smtplib
import subprocess
import tempfile
from pathlib import Path

from .processes import free_port, is_listening, running, wait_for

NOBODY = 65534
# Debian's two MTAs cannot both be installed, so Sendmail may be unpacked under this folder.
SENDMAIL_ROOT = Path(os.environ.get("SENDMAIL_ROOT", "/"))
SENDMAIL = SENDMAIL_ROOT / "usr/libexec/sendmail/sendmail"
EXIM = SENDMAIL_ROOT / "usr/sbin/exim4"

_MAIN_CF = """\
compatibility_level = 3.6
queue_directory = {home}/queue
data_directory = {home}/data
maillog_file = {home}/log
maillog_file_prefixes = {home}
myhostname = mx.example.org
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mynetworks = 127.0.0.0/8 10.1.0.0/16
mydestination =
alias_maps =
local_header_rewrite_clients =
smtpd_peername_lookup = no
smtpd_authorized_xclient_hosts = 127.0.0.1
default_transport = error
virtual_mailbox_domains = example.org
virtual_mailbox_base = {home}/mail
virtual_mailbox_maps = static:box/
virtual_uid_maps = static:65534
virtual_gid_maps = static:65534
virtual_mailbox_limit = 0
message_size_limit = 100000000
in_flow_delay = 0
"""
_MASTER_CF = """\
127.0.0.1:{port} inet n - {chroot} - - smtpd
cleanup unix n - {chroot} - 0 cleanup
pickup unix n - n 60 1 pickup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
virtual unix - n n - - virtual
error unix - - n - - error
retry unix - - n - - error
anvil unix - - n - 1 anvil
proxymap unix - - n - - proxymap
postlog unix-dgram n - n - 1 postlogd
"""
_SENDMAIL_MC = """\
OSTYPE(`linux')dnl
define(`QUEUE_DIR', `{home}/queue')dnl
define(`confPID_FILE', `{home}/pid')dnl
define(`STATUS_FILE', `{home}/statistics')dnl
define(`confSERVICE_SWITCH_FILE', `{home}/switch')dnl
define(`confDEF_USER_ID', `65534:65534')dnl
define(`confDONT_PROBE_INTERFACES', `True')dnl
define(`confDONT_BLAME_SENDMAIL', `GroupWritableDirPathSafe')dnl
define(`confTO_IDENT', `0')dnl
define(`confQUEUE_LA', `1000')define(`confREFUSE_LA', `1000')dnl
undefine(`ALIAS_FILE')dnl
FEATURE(`no_default_msa')FEATURE(`nocanonify')FEATURE(`promiscuous_relay')dnl
FEATURE(`accept_unresolvable_domains')dnl
DAEMON_OPTIONS(`Addr=127.0.0.1, Port={port}, Name=MTA')dnl
{filter}
MAILER(`local')MAILER(`smtp')dnl
MAILER_DEFINITIONS
Mbox, P=/bin/sh, F=mn8, A=sh {home}/deliver $u
LOCAL_RULE_0
R$+\t$#box $@ box $: $1
"""
_EXIM_CONF = """\
primary_hostname = mx.example.org
local_interfaces = 127.0.0.1.{port}
spool_directory = {home}/queue
log_file_path = {home}/queue/%slog
pid_file_path = {home}/queue/pid
deliver_drop_privilege = true
keep_environment =
tls_advertise_hosts =
host_lookup =
acl_smtp_rcpt = accept
acl_smtp_data = data
{main}
begin acl
data:
{data_acl}
accept
begin routers
all:
  driver = accept
  transport = box
begin transports
box:
  driver = appendfile
  directory = {home}/mail/box
  maildir_format
  user = 65534
  group = 65534
"""


class _Mta:
    def __init__(self):
        self.port = free_port()
        self.home = Path(tempfile.mkdtemp(prefix="mta-"))
        self.home.chmod(0o755)
        self.inbox = self.home / "mail/box/new"
        for folder in "mail", "mail/box", "mail/box/new", "mail/box/tmp", "mail/box/cur":
            (self.home / folder).mkdir()
            os.chown(self.home / folder, NOBODY, NOBODY)
        (self.home / "queue").mkdir(0o755)

    def send(self, raw, to="user@example.org", client=None, sender="sender@example.net"):
        """The SMTP code and text of the answer to the message."""
        if client is None:
            with self.connect() as client:
                return self.send(raw, to, client, sender)
        client.ehlo_or_helo_if_needed()
        assert client.mail(sender)[0] == client.rcpt(to)[0] == 250
        code, text = client.data(re.sub(rb"\r?\n", b"\r\n", raw))
        return code, text.decode()

    def delivered(self, count):
        wait_for(lambda: len(os.listdir(self.inbox)) >= count, 30)
        return sorted(self.inbox.iterdir())

    def pass_through(self, raw, **envelope):
        """The message as it is delivered."""
        code, text = self.send(raw, **envelope)
        assert code == 250, text
        (path,) = self.delivered(1)
        stored = path.read_bytes()
        path.unlink()
        return stored


class Postfix(_Mta):
    def __init__(self, milter="", chroot=False, services="", **settings):
        super().__init__()
        self.folder, self.queue = self.home / "etc", self.home / "queue"
        self.folder.mkdir()
        settings = {"smtpd_milters": milter, **settings}
        extra = "".join(f"{name} = {value}\n" for name, value in settings.items())
        (self.folder / "main.cf").write_text(_MAIN_CF.format(home=self.home) + extra)
        master = _MASTER_CF.format(port=self.port, chroot="y" if chroot else "n")
        (self.folder / "master.cf").write_text(master + services)
        for file in self.folder.iterdir():  # Postfix waits while a file is under a second old
            os.utime(file, (0, 0))

    def __enter__(self):
        self.control("start")
        return self

    def __exit__(self, *error):
        subprocess.run(["postfix", "-c", self.folder, "abort"], capture_output=True)
        shutil.rmtree(self.home, ignore_errors=True)

    def control(self, action):
        subprocess.run(["postfix", "-c", self.folder, action], check=True, capture_output=True)

    def connect(self, remote=True, login="", name="client.example.net", address="203.0.113.9"):
        client = smtplib.SMTP("127.0.0.1", self.port, "client.example.net", 120)
        if remote:
            client.ehlo()
            attributes = f"NAME={name} ADDR={address}" + (login and f" LOGIN={login}")
            assert client.docmd("XCLIENT", attributes)[0] == 220
            client.ehlo()
        return client

    def held(self):
        return [path for path in (self.queue / "hold").rglob("*") if path.is_file()]


class _ForegroundMta(_Mta):
    def _start(self, command):
        self._running = running(command, lambda: is_listening(self.port), stderr=None)
        self._running.__enter__()
        return self

    def __exit__(self, *error):
        self._running.__exit__(None, None, None)
        shutil.rmtree(self.home, ignore_errors=True)


class Sendmail(_ForegroundMta):
    """With no XCLIENT, a remote client is played by 127.0.0.2."""

    def __init__(self, filter_line):
        super().__init__()
        self.cf = self.home / "sendmail.cf"
        box = self.inbox.parent
        files = {
            "deliver": f'f=$(mktemp -p {box}/tmp) && cat >"$f" && mv "$f" {box}/new\n',
            "switch": "hosts files\naliases files\n",
            "hosts": "127.0.0.1 localhost\n127.0.0.2 client.example.net\n"
            "127.0.0.3 mx.example.org\n",
            "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\nservices: files\n",
            "sendmail.mc": _SENDMAIL_MC.format(home=self.home, port=self.port, filter=filter_line),
        }
        for name, text in files.items():
            (self.home / name).write_text(text)
        macros = SENDMAIL_ROOT / "usr/share/sendmail/cf"
        m4 = ["m4", f"-D_CF_DIR_={macros}/", macros / "m4/cf.m4", self.home / "sendmail.mc"]
        self.cf.write_bytes(subprocess.run(m4, check=True, capture_output=True).stdout)

    def _on_its_host(self, script):
        # Sendmail insists on a dotted host name. Its own hosts file keeps it from asking DNS.
        host = (
            f"hostname mx.example.org; mount --bind {self.home}/hosts /etc/hosts; "
            f"mount --bind {self.home}/nsswitch.conf /etc/nsswitch.conf"
        )
        return ["unshare", "--uts", "--mount", "sh", "-ec", f"{host}\n{script}"]

    def obey(self, commands):
        """Runs lines meant for the machine's own Sendmail on this one."""
        script = f'sendmail() {{ {SENDMAIL} -C {self.cf} "$@"; }}\n{commands}'
        return subprocess.check_output(self._on_its_host(script), text=True)

    def __enter__(self):
        command = self._on_its_host(f"exec {SENDMAIL} -C {self.cf} -bD")
        return self._start(command)

    def connect(self, remote=True):
        source = ("127.0.0.2" if remote else "127.0.0.1", 0)
        return smtplib.SMTP("127.0.0.1", self.port, "client.example.net", 120, source)

    def held(self):
        return list((self.home / "queue").glob("hf*"))


class Exim(_ForegroundMta):
    def __init__(self, main, data_acl):
        super().__init__()
        text = _EXIM_CONF.format(home=self.home, port=self.port, main=main, data_acl=data_acl)
        (self.home / "exim.conf").write_text(text)
        # Unpacked but not installed, Exim lacks its user. Files that it alone sees supply one.
        users = "root:x:0:0::/:/bin/false\nDebian-exim:x:65534:65534::/:/bin/false\n"
        (self.home / "passwd").write_text(users)
        (self.home / "group").write_text("root:x:0:\nDebian-exim:x:65534:\n")
        os.chown(self.home / "queue", NOBODY, NOBODY)

    def __enter__(self):
        script = (
            f"mount --bind {self.home}/passwd /etc/passwd && "
            f"mount --bind {self.home}/group /etc/group && "
            f"exec {EXIM} -C {self.home}/exim.conf -bdf"
        )
        command = ["unshare", "--mount", "sh", "-c", script]
        return self._start(command)

    def connect(self):
        return smtplib.SMTP("127.0.0.1", self.port, "client.example.net", 120)
