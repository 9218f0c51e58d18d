"""The Debian package, by the manual's own commands, on machines with no compiler or network."""

import functools
import json
import threading

import pytest

from tests.rig.container import PYTHONS, RELEASED, Machine, blocks, output
from tests.rig.mail import TEST_SPAM
from tests.rig.mail_host import USERS, MailHost, steps_in
from tests.rig.needs import need_containers
from tests.rig.processes import REPO, wait_for

PAGE = "docs/installing.md"
STATE = "/var/lib/milterspam"
_CRYPT = {
    "bookworm": """
mail_plugins = mail_crypt
plugin {
  mail_crypt_global_private_key = </etc/crypt.key
  mail_crypt_global_public_key = </etc/crypt.pub
  mail_crypt_save_version = 2
}
""",
    "trixie": """
mail_plugins {
  mail_crypt = yes
}
crypt_global_public_key_file = /etc/crypt.pub
crypt_global_private_key main {
  crypt_private_key_file = /etc/crypt.key
}
""",
}
_KEYS = """
openssl genpkey -algorithm ec -pkeyopt ec_paramgen_curve:prime256v1 -out /etc/crypt.key
openssl pkey -in /etc/crypt.key -pubout -out /etc/crypt.pub
chgrp vmail /etc/crypt.key; chmod 640 /etc/crypt.key
"""
_NEXT_RELEASE = """
dpkg-deb -R milterspam_*.deb /root/next; rm milterspam_*.deb
sed -i '/^Version/s/$/+1/' /root/next/DEBIAN/control
echo '# changed' | tee -a /root/next/usr/lib/milterspam/lib/*/*/milterspam/__init__.py
dpkg-deb -Znone --build /root/next .
"""


def test_the_readme_gives_the_same_commands():
    (short,) = (block for block in blocks("README.md") if "make deb" in block)
    commands = short.partition("#")[0].strip().replace(" && ", "\n")
    assert commands == "".join(blocks(PAGE, "The Debian package")).strip()


@functools.cache
def package(suite):
    with Machine(suite) as builder:
        builder.sh(blocks(PAGE, "The Debian package")[0])
        (built,) = builder.path("/root/milterspam").glob("milterspam_*.deb")
        return built.name, built.read_bytes()


def server(suite):
    need_containers()
    return MailHost(suite)


def hand_over(host):
    name, content = package(host.suite)
    host.put(f"/root/milterspam/{name}", content)
    host.put("/etc/apt/apt.conf.d/yes", 'APT::Get::Assume-Yes "true";\n')


def status(host, program="milterspam"):
    return json.loads(host.sh(f"{program} status --json", None))


@pytest.mark.parametrize("suite", PYTHONS)
def test_install_upgrade_under_steady_mail_and_remove(suite):
    with server(suite) as host:
        host.open_for_mail()
        host.fill_maildirs()
        hand_over(host)
        host.sh("command -v cc gcc", 1)
        said = host.follow(PAGE, "The Debian package", 1)
        assert [step.split()[0] for step in steps_in(said)] == ["postconf"]
        host.obey(said)
        host.wait_until_sound()
        folders, mark = host.deliver(host.spam())
        assert folders == ["Junk"]
        host.move(mark, "Junk", "INBOX")
        assert host.corrections() == [("ham", USERS[0])]

        host.sh(_NEXT_RELEASE)
        build, sent, failures, stop = status(host)["daemon"]["build"], [], [], threading.Event()

        def keep_sending():
            try:
                while not stop.wait(0.1):
                    sent.append(host.send(TEST_SPAM, "steady@example.org"))
            except Exception as error:
                failures.append(error)

        (sender := threading.Thread(target=keep_sending)).start()
        try:
            wait_for(lambda: sent)
            install, *rest = blocks(PAGE, "Upgrade the package")[0].splitlines()
            host.sh(install)
            assert status(host)["daemon"]["build"] != build
            host.sh("\n".join(rest))
        finally:
            stop.set()
            sender.join()
        assert failures == []
        host.wait_for_delivery()
        stored = host.sh("doveadm fetch -u steady@example.org hdr.message-id all").split()
        assert sorted(word for word in stored if word[0] == "<") == sorted(sent)

        host.sh("apt remove milterspam")
        assert not host.path("/usr/lib/milterspam").exists()
        assert host.path(f"{STATE}/model").exists()
        assert "milterspam" not in host.sh("systemctl list-unit-files; doveconf -n")
        assert host.deliver(TEST_SPAM)[0] == ["INBOX"]
        assert steps_in(host.follow(PAGE, "The Debian package", 1)) == []
        assert host.deliver(TEST_SPAM)[0] == ["Junk"]

        for block in 0, 1:
            host.follow(PAGE, "Remove it", block)
        assert host.sh("find /etc /usr /var/lib -name '*milterspam*' ! -type s") == ""
        host.reboot()
        assert host.deliver(TEST_SPAM)[0] == ["INBOX"]


@pytest.mark.parametrize("suite", PYTHONS)
def test_a_new_server_with_an_encrypted_dbox_store_beside_another_filter(suite):
    with server(suite) as host:
        host.open_for_mail()
        host.sh(_KEYS)
        host.configure_dovecot({"bookworm": "mdbox", "trixie": "sdbox"}[suite], _CRYPT[suite])
        host.sh("postconf -e 'smtpd_milters = { inet:127.0.0.1:11332, default_action=accept }'")
        with host.reading("INBOX") as client:
            client.create("Junk")
        hand_over(host)
        said = host.follow(PAGE, "The Debian package", 1)
        assert "No model yet" in said
        assert "doveadm:/var/vmail/*/*" in said
        host.obey(said)

        with host.reading("INBOX") as client:
            for folder, mail in ("INBOX", host.writer.ham(200)), ("Junk", host.writer.spam(60)):
                for raw in mail:
                    client.append(folder, r"\Seen", None, raw)
        host.sh(f"rm {STATE}/model.corrections/*; systemctl start milterspam-train")
        host.wait_until_sound()
        assert (status(host)["model"]["spam"], status(host)["model"]["ham"]) == (60, 200)

        assert host.deliver(host.spam())[0] == ["INBOX"]
        comparing = blocks("docs/moving.md", "1. Run beside it")[0]
        assert len(host.sh(comparing.replace("-A", f"-u {USERS[0]}")).splitlines()) == 1
        host.sh("postconf -e 'smtpd_milters = { inet:127.0.0.1:8895, default_action=accept }'")
        host.sh("postfix reload")
        host.follow("docs/moving.md", "3. Switch")
        wait_for(lambda: not status(host)["daemon"]["observe"])
        assert host.deliver(host.spam())[0] == ["Junk"]


def install_the_last_release(host):
    """As its users did, who had to repeat two of its commands to get them through."""
    host.put("/root/released.tar", output("git", "-C", REPO, "archive", RELEASED))
    said = host.sh("""
        mkdir /root/released; cd /root/released; tar -xf ../released.tar
        python3 -m venv /opt/milterspam && /opt/milterspam/bin/pip install .
        /opt/milterspam/bin/milterspam setup
    """)
    add_user, enable, attach = steps_in(said)
    host.sh(f"""
        cd /root/released
        {add_user}
        systemctl link /etc/milterspam/milterspam-train.timer
        {enable}
        {attach}
        install -d /etc/dovecot/milterspam
        install -m 644 etc/dovecot/*.sieve /etc/dovecot/milterspam
        install -m 755 etc/dovecot/milterspam-learn /etc/dovecot/milterspam
        install -m 644 etc/dovecot/95-milterspam.conf /etc/dovecot/conf.d
        systemctl restart dovecot; sievec /etc/dovecot/milterspam
        echo 'subject_tag: "[ours]"' >> /etc/milterspam/milterspam.yaml
        systemctl restart milterspam
    """)


def report_a_message(host):
    before = len(host.corrections())
    assert host.deliver(host.spam())[0] == ["Junk"]
    host.move(host.deliver(host.writer.ham(1)[0])[1], "INBOX", "Junk")
    assert host.corrections()[before:] == [("spam", USERS[0])]


@pytest.mark.parametrize("way", ["Move from pip to the package", "Upgrade a pip install"])
def test_from_the_last_release(way):
    with server("bookworm") as host:
        host.open_for_mail()
        host.fill_maildirs()
        install_the_last_release(host)
        report_a_message(host)
        stored = f"cd {STATE}; find model model.kept model.corrections -type f | sort | xargs cksum"
        before = host.sh(f"cksum /etc/milterspam/*.yaml; {stored}")
        first, *rest = blocks(PAGE, way)[0].splitlines()
        if "package" in way:
            hand_over(host)
            host.sh(f"{first}\n{rest.pop(0)}")
        else:
            host.sh(first)
            assert "daemon-version" in host.faults("status")
            host.sh(rest.pop(0))
        assert host.sh(f"cksum /etc/milterspam/*.yaml; {stored}") == before
        report_a_message(host)  # after pip, still by the old units and the old rules

        said = host.sh("\n".join(rest[:-1] if "package" in way else rest))
        host.obey(said)
        host.sh("systemctl start milterspam-train")
        assert host.corrections() == []
        assert len(list(host.path(f"{STATE}/model.kept").rglob("*.spam.correction"))) == 2
        host.reboot()
        host.wait_until_sound()
        report_a_message(host)
        assert host.sh(f"stat -c %U {STATE}/model.history") == "milterspam\n"
        assert "95-milterspam.conf.old" in host.sh("ls /etc/dovecot/conf.d")

        if "package" in way:
            host.sh(rest[-1])
        else:
            for block in 0, 2:
                host.follow(PAGE, "Remove it", block)
            assert "milterspam" not in host.sh("systemctl list-unit-files; doveconf -n")
            assert host.deliver(TEST_SPAM)[0] == ["INBOX"]
