"""spamc against milterspam, and against SpamAssassin's spamd with only its Bayes on."""

import contextlib
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.rig.processes import Daemon, free_port, is_listening, running

from .corpora import workspace
from .load import command
from .peers import cpu_seconds

WORKERS, CLIENTS = 2, 4
_PLUGINS = "".join(f"loadplugin Mail::SpamAssassin::Plugin::{n}\n" for n in ("Check", "Bayes"))
_SETTINGS = """\
bayes_path {home}/bayes
bayes_file_mode 0666
bayes_auto_learn 0
bayes_auto_expire 0
bayes_min_spam_num 1
bayes_min_ham_num 1
report_safe 0
score BAYES_99 5
"""


@contextlib.contextmanager
def spamassassin(mail):
    """Trained on the folders spam/ and ham/ in `mail`. Yields its port and process id."""
    home, port = mail / "spamassassin", free_port()
    for folder in home / "rules", home / "site":
        folder.mkdir(parents=True)
    mail.chmod(0o755), home.chmod(0o777)  # spamd does not score as root
    for name in "10_default_prefs.cf", "20_aux_tlds.cf", "23_bayes.cf":
        shutil.copy(f"/usr/share/spamassassin/{name}", home / "rules")
    (home / "site/init.pre").write_text(_PLUGINS)
    (home / "site/local.cf").write_text(_SETTINGS.format(home=home))
    paths = [f"--configpath={home}/rules", f"--siteconfigpath={home}/site", "--local"]
    for label in "spam", "ham":
        command(*paths, "-p", home / "prefs", f"--{label}", mail / label, program=["sa-learn"])
    children = [f"--{name}={WORKERS}" for name in ("min-children", "max-children")]
    server = ["spamd", *paths, *children, "-x", "-s", "null", f"--listen=127.0.0.1:{port}"]
    with running([*server, "--max-conn-per-child=99999"], lambda: is_listening(port)) as process:
        yield port, process.pid


def by_spamc(port, raw):
    words = ["spamc", "-x", "-d", "127.0.0.1", "-p", str(port)]
    return subprocess.run(words, input=raw, capture_output=True, check=True).stdout


def by_socket(port, raw):
    """As Exim asks, with no program to start for each message."""
    with socket.create_connection(("127.0.0.1", port)) as client, client.makefile("rb") as answer:
        client.sendall(b"PROCESS SPAMC/1.5\r\nContent-length: %d\r\n\r\n%b" % (len(raw), raw))
        return answer.read()


def measure(name, port, pid, messages):
    for ask in by_spamc, by_socket:
        with ThreadPoolExecutor(CLIENTS) as clients:
            list(clients.map(partial(ask, port), messages[:20]))
            cpu, started = cpu_seconds([pid]), time.perf_counter()
            answers = list(clients.map(partial(ask, port), messages))
        rate = len(messages) / (time.perf_counter() - started)
        cpu = (cpu_seconds([pid]) - cpu) / len(messages)
        tagged = sum(b"X-Spam-Flag: YES" in answer for answer in answers)
        print(f"| {name} | {ask.__name__[3:]} | {rate:,.0f} | {cpu * 1e6:,.0f} µs | {tagged} |")


def main():
    with workspace(__doc__, count={"type": int, "default": 1000}) as (space, options):
        rows = [row for row in space.rows("spamassassin") if row[1].stat().st_size < 500_000]
        rows = rows[:: max(1, len(rows) // (2 * options.count))]
        known, unseen = rows[::2], [path.read_bytes() for _, path in rows[1::2]]
        model, port = space.trained(known), free_port()
        print(f"{len(unseen)} messages, {sum(spam for spam, _ in rows[1::2])} of them spam.\n")
        print("| server | client | messages a second | server's CPU a message | tagged |")
        print("|---|---|---|---|---|")
        with Daemon(model.parent, model=model, workers=WORKERS, spamd_socket=f"inet:{port}") as own:
            measure("milterspam", port, own.process.pid, unseen)
        with spamassassin(model.parent) as (port, pid):
            measure("SpamAssassin", port, pid, unseen)


if __name__ == "__main__":
    main()
