"""The console, started as a user would."""

import contextlib
import http.client
import re
import subprocess
from urllib.parse import urlsplit

from tests.rig.processes import PROGRAM, free_port, running

HOSTILE = "</td></pre>\"'><script>document.title='run'</script><img src=x id=planted>"


@contextlib.contextmanager
def started(*words, program=PROGRAM):
    """Gives the address that it prints."""
    command = [*program, *words, "--listen", free_port()]
    with running(command, lambda: True, stdout=subprocess.PIPE, text=True) as process:
        yield next(found[0] for line in process.stdout if (found := re.search(r"http\S+", line)))


def console(model, *flags):
    own = "--model", model, "--socket", f"inet:127.0.0.1:{free_port()}", "--dovecot", "none"
    return started("console", *own, *flags)


def get(url, method="GET", **headers):
    parts = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(parts.netloc)) as connection:
        connection.request(method, f"{parts.path}?{parts.query}", headers=headers)
        answer = connection.getresponse()
        return answer.status, answer.read().decode()
