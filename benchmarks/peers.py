"""Debian's rspamd (with only Bayes on) and bogofilter, and what a family of processes costs."""

import contextlib
import http.client
import os
import subprocess
import time
from pathlib import Path

from milterspam.address import Address
from tests.rig.processes import family, free_port, is_listening, running

_RSPAMD = """
options {{
  pidfile = "{home}/pid"; tempdir = "{home}"; hs_cache_dir = "{home.parent}";
  cache_file = "{home}/symbols"; url_tld = "${{SHAREDIR}}/effective_tld_names.dat";
  filters = ""; allow_raw_input = true; words_decay = 600; disable_monitoring = true;
  classify_headers = ["User-Agent", "X-Mailer", "Content-Type", "X-MimeOLE"];
  dns {{ nameserver = ["127.0.0.1"]; }}
}}
logging {{ type = "file"; filename = "{home}/log"; level = "error"; }}
actions {{ reject = 15; add_header = 4; }}
group "statistics" {{
  symbols {{ "BAYES_SPAM" {{ weight = 5.1; }} "BAYES_HAM" {{ weight = -3; }} }}
}}
classifier "bayes" {{
  tokenizer {{ name = "osb"; }} cache {{ }} new_schema = true; min_tokens = 11; min_learns = 1;
  backend = "redis"; servers = "{home}/redis";
  statfile {{ symbol = "BAYES_HAM"; spam = false; }}
  statfile {{ symbol = "BAYES_SPAM"; spam = true; }}
}}
worker "controller" {{ bind_socket = "127.0.0.1:{port}"; secure_ip = "127.0.0.1"; count = 1; }}
worker "rspamd_proxy" {{
  bind_socket = "{home}/milter"; milter = yes; count = 2;
  upstream "local" {{ default = yes; self_scan = yes; }}
}}
"""


@contextlib.contextmanager
def rspamd(home, rows):
    """Trained on `rows`. Yields its milter socket, and the process ids of it and of Redis."""
    port = free_port()
    (home / "conf").write_text(_RSPAMD.format(home=home, port=port))
    redis = [
        "redis-server",
        "--port",
        "0",
        "--unixsocket",
        home / "redis",
        "--save",
        "",
        "--dir",
        home,
    ]
    scanner = ["rspamd", "-f", "--insecure", "-c", home / "conf", f"--var=DBDIR={home}"]
    with (
        running(redis, (home / "redis").exists) as store,
        running(scanner, lambda: is_listening(port)) as main,
    ):
        for is_spam, path in rows:
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
                connection.request(
                    "POST", "/learnspam" if is_spam else "/learnham", path.read_bytes()
                )
                connection.getresponse().read()
        yield Address(path=str(home / "milter")), [store.pid, main.pid]


def bogofilter(home, flag, paths):
    names = "".join(f"{path}\n" for path in paths).encode()
    command = ["bogofilter", "-C", "-d", home, "-b", flag]
    done = subprocess.run(command, input=names, capture_output=True)
    assert done.returncode < 3, done.stderr


def cpu_seconds(pids):
    """By each process's own clock, which is exact, and in ticks for children that have ended."""
    members = [member for pid in pids for member in family(pid)]
    stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in members]
    ended = sum(int(ticks) for stat in stats for ticks in stat[13:15]) / os.sysconf("SC_CLK_TCK")
    return ended + sum(time.clock_gettime(~pid << 3 | 2) for pid in members)  # clock_getcpuclockid


def memory_megabytes(pids):
    """Proportional set size, so that pages which processes share count once."""
    members = [member for pid in pids for member in family(pid)]
    rollups = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in members]
    return sum(int(text.partition("\nPss:")[2].split()[0]) for text in rollups) / 1024
