"""How long a mail client waits when it moves 60 messages to Junk, on real Dovecot 2.3 and 2.4.

python -m benchmarks.moves    # as root, with what the container tests need
"""

import statistics
import time

from tests.rig.container import PYTHONS, blocks
from tests.rig.mail_host import MailHost
from tests.rig.processes import wait_for

MOVED, TURNS = 60, 3
_HOOK = "/etc/milterspam/dovecot/learn.sh"
_LEARN = 'exec /opt/milterspam/bin/milterspam learn --quiet "--$1" "--mailbox=$2"'


def seconds(host, reports):
    """The median. Every move must have been filed by the time that the client is answered."""
    times = []
    for _ in range(TURNS):
        with host.reading("INBOX") as client:
            for raw in host.writer.spam(MOVED):
                client.append("INBOX", None, None, raw)
            before, start = len(host.corrections()), time.perf_counter()
            assert client.xatom("MOVE", f"1:{MOVED}", "Junk")[0] == "OK"
            times.append(time.perf_counter() - start)
        assert len(host.corrections()) - before == reports
    return statistics.median(times)


def seconds_to_count(host):
    """From a move until a variant of the moved mail is filed in Junk."""
    *reported, variant = host.writer.series(4, like="ham")
    assert host.deliver(variant)[0] == ["INBOX"]
    for mark in [host.deliver(raw)[1] for raw in reported]:
        host.move(mark, "INBOX", "Junk")
    start = time.perf_counter()
    wait_for(lambda: host.deliver(variant)[0] == ["Junk"])
    return time.perf_counter() - start


def main():
    for suite in PYTHONS:
        with MailHost(suite) as host:
            host.open_for_mail()
            host.fill_maildirs()
            results = {"no rules": seconds(host, 0)}
            host.obey(host.sh(blocks("docs/postfix.md", "Install")[0]))
            host.wait_until_sound()
            delay = seconds_to_count(host)
            results["the rules"] = seconds(host, MOVED)
            host.put(_HOOK, _LEARN)
            results["`learn` for each"] = seconds(host, MOVED)
            version = host.sh("dovecot --version").split()[0]
        print(f"Dovecot {version}:", ", ".join(f"{k} {v:.2f} s" for k, v in results.items()))
        print(f"  A move counts after {delay:.1f} s")


if __name__ == "__main__":
    main()
