"""The manual, word for word, on Debian 12 and 13 with live systemd. The tests share a machine."""

import json
import re
import socket

import pytest

from tests.rig.container import PYTHONS, blocks
from tests.rig.mail import SPAM, TEST_SPAM, maildir, multipart, part
from tests.rig.mail_host import USERS, MailHost, steps_in
from tests.rig.needs import need_containers
from tests.rig.processes import REPO, wait_for

SETUP = "/opt/milterspam/bin/milterspam setup"
STATUS = "/opt/milterspam/bin/milterspam status"
CONFIG = "/etc/milterspam/milterspam.yaml"
_OWN_JUNK = """
namespace inbox {
  prefix = INBOX.
  separator = .
  mailbox Junk {
    special_use =
  }
  mailbox "Böse Post" {
    special_use = \\Junk
  }
}
"""
OWN_RULES = {
    "bookworm": """
protocol imap {
  mail_plugins = $mail_plugins zlib imap_zlib
}
plugin {
  sieve_before = /etc/own/before.sieve
  sieve_after = /etc/own/after.sieve
  sieve_plugins = sieve_imapsieve sieve_extprograms
  sieve_global_extensions = +vnd.dovecot.pipe +editheader
  sieve_pipe_bin_dir = /etc/own
  imapsieve_mailbox1_name = INBOX.Böse Post
  imapsieve_mailbox1_causes = COPY
  imapsieve_mailbox1_before = file:/etc/own/moved.sieve
}
""",
    "trixie": """
sieve_plugins {
  sieve_imapsieve = yes
  sieve_extprograms = yes
}
sieve_global_extensions {
  vnd.dovecot.pipe = yes
  editheader = yes
}
sieve_pipe_bin_dir = /etc/own
sieve_script own-before {
  type = before
  path = /etc/own/before.sieve
}
sieve_script own-after {
  type = after
  path = /etc/own/after.sieve
}
mailbox "Böse Post" {
  sieve_script own-moved {
    type = before
    cause = copy
    path = /etc/own/moved.sieve
  }
}
""",
}


@pytest.fixture(scope="module", params=PYTHONS)
def installed_host(request):
    need_containers()
    with MailHost(request.param) as host:
        host.open_for_mail()
        host.fill_maildirs()
        (install,) = (block for block in blocks("README.md") if "venv /opt" in block)
        assert install.split("#")[0].strip() in blocks("docs/postfix.md", "Install")[0]
        said = host.sh(install)
        assert blocks("docs/dovecot.md")[0].strip().replace("\n", " && ") in steps_in(said)
        host.obey(said)
        host.sh("cp -a /etc /var/etc-as-installed")
        yield host


@pytest.fixture
def host(installed_host):
    installed_host.wait_until_sound()
    yield installed_host
    installed_host.sh("""
        rm -rf /etc/milterspam /etc/dovecot /etc/postfix /var/lib/milterspam/model.corrections/*
        cp -a /var/etc-as-installed/{milterspam,dovecot,postfix} /etc
        systemctl daemon-reload
        systemctl reset-failed
        systemctl restart milterspam dovecot
        postfix reload
    """)


@pytest.fixture
def no_model(host):
    host.sh("mv /var/lib/milterspam{,.aside}")
    yield
    host.sh("rm -r /var/lib/milterspam; mv /var/lib/milterspam{.aside,}")


@pytest.fixture
def system_users(host):
    userdb = "userdb {\n driver = passwd\n}" if host.suite == "bookworm" else "userdb passwd {\n}"
    host.put("/etc/dovecot/conf.d/00-users.conf", f"{userdb}\n")
    host.sh("for name in ann bob; do useradd --create-home $name; chmod 700 /home/$name; done")
    yield "ann", "bob"
    host.sh("systemctl stop dovecot; for name in ann bob; do userdel -fr $name; done")


def test_spam_lands_in_junk_a_move_teaches_and_all_survives_a_reboot(host):
    host.follow("docs/postfix.md", "Attach the milter")
    host.follow("docs/postfix.md", "See it work")
    host.wait_for_delivery()
    assert host.sh("doveadm search -u you@example.org mailbox Junk").count("\n") == 1
    host.sh("rm -r /var/vmail/example.org/you")

    host.reboot()
    host.wait_until_sound()
    assert "milterspam-train.timer" in host.sh("systemctl list-timers")
    assert host.deliver(host.writer.ham(1)[0])[0] == ["INBOX"]
    folders, thrown_away = host.deliver(host.spam())
    assert folders == ["Junk"]
    host.move(thrown_away, "Junk", "Trash")
    assert host.corrections() == []

    campaign = host.writer.series(5, like="ham")
    for folders, mark in list(map(host.deliver, campaign[:3])):
        assert folders == ["INBOX"]
        host.move(mark, "INBOX", "Junk")
    host.move(host.deliver(rescued := host.spam())[1], "Junk", "INBOX")
    assert host.corrections() == [("spam", USERS[0])] * 3 + [("ham", USERS[0])]
    assert json.loads(host.sh(f"{STATUS} --json"))["pending_corrections"] == 4
    host.sh("systemctl start milterspam-train")
    assert host.corrections() == []

    host.reboot()
    host.wait_until_sound()
    assert [host.deliver(raw)[0] for raw in (campaign[4], rescued)] == [["Junk"], ["INBOX"]]
    assert host.dovecot_errors() == []


def test_moves_count_before_any_training(host):
    campaign = host.writer.series(12, like="ham")
    assert host.deliver(campaign[-1])[0] == ["INBOX"]
    for user in USERS:
        with host.reading("INBOX", user) as client:
            for raw in campaign[:3]:
                client.append("INBOX", None, None, raw)
            last = int(client.select("INBOX")[1][0])
            assert client.xatom("MOVE", f"{last - 2}:{last}", "Junk")[0] == "OK"
    wait_for(lambda: host.deliver(campaign[-1])[0] == ["Junk"])
    assert len(host.corrections()) == 6


def test_the_daemon_may_write_its_history_and_only_read_the_rest(host):
    def as_daemon(script, expect=0):
        pid = host.sh("systemctl show --value -p MainPID milterspam").strip()
        account = "--reuid milterspam --regid milterspam --clear-groups"
        host.sh(f"nsenter -m -t {pid} setpriv {account} sh -c '{script}'", expect)

    state = "/var/lib/milterspam"
    host.sh(f"runuser -u vmail -- sh -c 'umask 027; echo > {state}/model.recent/.probe'")
    as_daemon(f"touch {state}/model.history/.probe; cat {state}/model.recent/.probe")
    for closed in "model.recent/.probe", "model.corrections/.probe", "model":
        as_daemon(f"touch {state}/{closed}", 1)
    for user, folder in ("vmail", "history"), ("nobody", "history"), ("nobody", "recent"):
        host.sh(f"runuser -u {user} -- ls {state}/model.{folder}", 2)
    host.sh(f"rm {state}/model.*/.probe")


def test_a_link_in_the_models_folder_gives_nothing_away(host):
    history = "/var/lib/milterspam/model.history"
    host.sh(f"systemctl stop milterspam; rm -r {history}; mkdir /srv/closed")
    host.sh(f"ln -s /srv/closed {history}; systemctl start milterspam; rm {history}")
    assert host.sh("stat -c %U /srv/closed") == "root\n"


def test_a_users_own_rule_keeps_a_sender_out_of_junk(host):
    rule = re.search("```sieve\n(.*?)```", (REPO / "docs/dovecot.md").read_text(), re.S)[1]
    host.put("/root/rule", rule)
    host.sh(f"doveadm sieve put -u {USERS[1]} -a own < /root/rule")
    friendly = TEST_SPAM.replace(b"From: sender@", b"From: friend@")
    assert [host.deliver(raw, USERS[1])[0] for raw in (friendly, TEST_SPAM)] == [
        ["INBOX"],
        ["Junk"],
    ]


def test_the_sites_own_sieve_settings_and_junk_folder_stay_in_force(host):
    host.put("/etc/own/note", '#!/bin/sh\ncat >/dev/null; echo "$1" >> /var/vmail/notes\n')
    for name in "before", "after", "moved":
        script = (
            f'require ["vnd.dovecot.pipe", "copy", "editheader"]; pipe :copy "note" ["{name}"];'
        )
        if name == "after":  # Sieve refuses to pipe to one program twice
            script = script.replace('"note"', '"note2"')
        host.put(f"/etc/own/{name}.sieve", script)
    host.put("/etc/dovecot/local.conf", _OWN_JUNK + OWN_RULES[host.suite])
    host.sh("chmod +x /etc/own/note; cp /etc/own/note{,2}")
    host.sh("install -m 666 /dev/null /var/vmail/notes")
    host.sh("rm /etc/dovecot/conf.d/99-milterspam.conf; systemctl restart dovecot")
    assert "not in force" in host.faults("status")["dovecot"]["text"]
    said = host.sh(SETUP)
    assert ">> /etc/dovecot/local.conf" in said
    host.obey(said)
    rules = host.path("/etc/milterspam/dovecot/milterspam.conf").read_text()
    assert "restart dovecot" not in host.sh(SETUP)
    assert host.path("/etc/milterspam/dovecot/milterspam.conf").read_text() == rules

    folders, mark = host.deliver(TEST_SPAM)
    assert folders == ["INBOX.Böse Post"]
    host.move(mark, '"INBOX.B&APY-se Post"', "INBOX")
    host.move(mark, "INBOX", '"INBOX.B&APY-se Post"')
    assert host.corrections() == [("ham", USERS[0]), ("spam", USERS[0])]
    assert host.path("/var/vmail/notes").read_text().split() == ["before", "after", "moved"]
    if host.suite == "bookworm":
        assert "imap_zlib" in host.sh("doveconf -f protocol=imap -h mail_plugins")
    host.sh("rm -r /var/vmail/example.org/one/Maildir/.B*")


def test_spamd_on_its_own_port_may_file_corrections_when_told(host):
    host.sh(f"printf 'spamd_socket: inet:783\\nspamd_tell: true\\n' >> {CONFIG}")
    host.obey(host.sh(SETUP))
    head = f"Message-class: spam\r\nSet: local\r\nUser: ann\r\nContent-length: {len(SPAM)}"
    with host.connect(socket.create_connection, ("127.0.0.1", 783)) as client:
        client.sendall(f"TELL SPAMC/1.5\r\n{head}\r\n\r\n".encode() + SPAM)
        assert b"DidSet" in client.makefile("rb").read()
    host.sh("systemctl start milterspam-train; ls /var/lib/milterspam/model.kept/ann/*.correction")


def test_the_rules_can_be_declined(host):
    host.sh(f"{SETUP} --dovecot none && systemctl restart dovecot && {SETUP}")
    assert host.deliver(TEST_SPAM)[0] == ["INBOX"]
    assert host.faults() == {}


def test_a_socket_in_the_chroot(host):
    setting = re.search("```yaml\n(socket.*)", (REPO / "docs/postfix.md").read_text())[1]
    host.sh(f"echo '{setting}' >> {CONFIG}")
    host.follow("docs/postfix.md", "A unix socket in the chroot")
    assert host.deliver(TEST_SPAM)[0] == ["Junk"]
    assert host.faults() == {}


def test_the_unit_keeps_trying_until_its_address_comes_up(host):
    host.sh(f"echo 'socket: inet:192.0.2.1:8895' >> {CONFIG}")
    host.sh("systemctl restart milterspam", None)
    restarts = "systemctl show --value -p NRestarts milterspam"
    assert "=0" in host.sh("systemctl show -p StartLimitIntervalUSec milterspam")
    host.sh("timeout 60 systemctl restart postfix")  # which is ordered after it
    wait_for(lambda: int(host.sh(restarts)) > 1, 60)
    host.sh("ip address add 192.0.2.1/32 dev lo")
    wait_for(lambda: "daemon" not in host.faults("status"))
    host.sh("ip address del 192.0.2.1/32 dev lo")


def test_the_training_page(host):
    home = host.path("/root")
    maildir(home / "Maildir", host.writer.ham(120))
    maildir(home / "Maildir/.Junk", host.writer.spam(60))
    for name in "message", "missed", "newsletter":
        host.put(f"/root/milterspam/{name}.eml", host.spam())
    host.put("/root/milterspam/forward.eml", multipart(part(SPAM.decode(), "message/rfc822")))
    for heading in "From folders", "Every night", "Corrections":
        host.follow("docs/training.md", heading)
    assert [label for label, _ in host.corrections()] == ["spam", "ham", "spam"]
    host.sh("systemctl start milterspam-train")
    assert host.corrections() == []


def test_training_over_imap_gets_a_network(host, no_model):
    host.put("/etc/milterspam/password", "secret\n")
    host.sh(f"""
        sed -i '/^mailboxes:/d' {CONFIG}
        echo 'mailboxes: ["imap://one%40example.org@127.0.0.1"]' >> {CONFIG}
        echo 'imap_password_file: /etc/milterspam/password' >> {CONFIG}
    """)
    host.sh("systemctl start milterspam-train", 1)
    host.obey(host.sh(SETUP))
    host.wait_until_sound()


def test_system_users_each_with_their_own_mailbox(host, system_users):
    """The training passes to another user, who takes over the model's folder."""
    for name in system_users:
        maildir(host.path(f"/home/{name}/Maildir"), host.writer.ham(200))
        maildir(host.path(f"/home/{name}/Maildir/.Junk"), host.writer.spam(100))
        host.sh(f"chown -R {name}: /home/{name}")
    host.sh("systemctl restart dovecot")
    host.sh(f"""sed -i 's|^mailboxes:.*|mailboxes: ["/home/*/Maildir"]|' {CONFIG}""")
    assert "units" in host.faults()
    host.obey(host.sh(SETUP))
    host.sh("systemctl start milterspam-train")
    with host.reading("INBOX", "ann") as client:
        client.xatom("MOVE", "1", "Junk")
    assert host.corrections() == [("spam", "ann")]
    host.sh("test -S /var/lib/dovecot/milterspam-learn")
    host.sh("runuser -u ann -- test -w /var/lib/dovecot/milterspam-learn", 1)
    host.sh("systemctl start milterspam-train")
    assert host.corrections() == []
    owners = host.sh("cd /var/lib/milterspam; stat -c %U model model.kept model.history")
    assert owners.split() == ["mail", "mail", "milterspam"]
    host.wait_until_sound()


def test_system_users_with_a_dbox_store(host, system_users, no_model):
    host.configure_dovecot("sdbox")
    for name in system_users:
        with host.reading("INBOX", name) as client:
            client.create("Junk")
            for folder, mail in ("INBOX", host.writer.ham(20)), ("Junk", host.writer.spam(20)):
                for raw in mail:
                    client.append(folder, r"\Seen", None, raw)
    host.sh(f"sed -i '/^mailboxes:/d' {CONFIG}; rm -rf /var/lib/milterspam")
    said = host.sh(f"{SETUP} --mailboxes 'doveadm:/home/*/sdbox'")
    assert "as root" in said.partition("Now run")[0]
    host.obey(said)
    host.wait_until_sound()
    assert "40 spam and 40 ham" in host.sh(STATUS)
