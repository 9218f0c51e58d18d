"""Train on the bundled mail, start the real daemon and SMTP front end, and send them unseen mail.

The mail is model-written. Everything happens in a temporary folder, on loopback.
"""

import contextlib
import email.parser
import email.policy
import mailbox
import smtplib
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError

MAIL = Path(__file__).parent / "mail"
_REJECT_SCORE = 8
# Ninety ham cannot show a budget of 0.1%, and the threshold would then be very cautious.
_CONFIG = """\
model: {home}/model
socket: inet:127.0.0.1:{port}
ham_budget: 1
reject_score: {reject_score}
"""
_START_SECONDS = 60


class Playground(NamedTuple):
    home: Path
    config_file: Path
    milter_port: int
    smtp_port: int

    def command(self, *words: str) -> list[str]:
        return [sys.executable, "-m", "milterspam", "--config", str(self.config_file), *words]

    def serving(self) -> contextlib.AbstractContextManager[None]:
        return _running(self.command("serve"), self.milter_port)


@contextlib.contextmanager
def playground() -> Iterator[Playground]:
    with tempfile.TemporaryDirectory(prefix="milterspam-demo-") as folder:
        place = Playground(Path(folder), Path(folder, "milterspam.yaml"), *_free_ports())
        settings = _CONFIG.format(home=folder, port=place.milter_port, reject_score=_REJECT_SCORE)
        place.config_file.write_text(settings)
        yield place


def show() -> Iterator[str]:
    with playground() as place:
        home, smtp_port, command = place.home, place.smtp_port, place.command()
        yield "1. milterspam train, on model-written sample mail in English and Chinese"
        sources = ["--spam", str(MAIL / "spam.mbox"), "--ham", str(MAIL / "ham.mbox")]
        training = subprocess.run([*command, "train", *sources], capture_output=True, text=True)
        if training.returncode:
            raise UserError(f"the demo's training failed: {training.stderr.strip()}")
        yield from (f"   {line}" for line in training.stdout.splitlines()[:4])

        yield f"2. milterspam serve --reject-score {_REJECT_SCORE}, and milterspam smtp before it"
        front_end = ["smtp", "--listen", str(smtp_port), "--maildir", str(home / "Maildir")]
        with place.serving(), _running(command + front_end, smtp_port):
            yield "3. Mail that it has never seen, by SMTP"
            yield from _report(list(_send_unseen(smtp_port, home / "Maildir/new")))


def _send_unseen(port: int, inbox: Path) -> Iterator[tuple[str, str, str, str]]:
    """For each message: its true class, its fate, its subject, and the header or the reply."""
    parser = email.parser.BytesParser(policy=email.policy.default)
    with smtplib.SMTP("127.0.0.1", port, "localhost") as client:
        for label in "ham", "spam":
            unseen = mailbox.mbox(MAIL / f"unseen/{label}.mbox", create=False)
            for raw in map(unseen.get_bytes, unseen.keys()):
                subject = str(parser.parsebytes(raw)["Subject"])
                try:
                    wire = raw.replace(b"\n", b"\r\n")
                    client.sendmail("sender@example.net", "user@example.org", wire)
                except smtplib.SMTPDataError as error:
                    text = error.smtp_error
                    reply = text.decode() if isinstance(text, bytes) else text
                    yield label, "rejected", subject, f"{error.smtp_code} {reply}"
                    continue
                (delivered,) = inbox.iterdir()
                header = parser.parsebytes(delivered.read_bytes())
                delivered.unlink()
                fate = "tagged" if header["X-Spam"] == "Yes" else "passed"
                yield label, fate, subject, f"X-Spam-Status: {header['X-Spam-Status']}"


def _report(outcomes: list[tuple[str, str, str, str]]) -> Iterator[str]:
    fates = ("passed", "tagged", "rejected")
    for wanted in fates:
        for _, fate, subject, answer in [each for each in outcomes if each[1] == wanted][:1]:
            yield f"   {fate:<9} Subject: {subject}"
            yield f"   {'':<9} {answer}"
    for wanted in "ham", "spam":
        own = [fate for label, fate, *_ in outcomes if label == wanted]
        yield f"   Of {len(own)} {wanted}: " + ", ".join(f"{own.count(f)} {f}" for f in fates)


def _free_ports() -> tuple[int, int]:
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


@contextlib.contextmanager
def _running(command: list[str], port: int) -> Iterator[None]:
    pipe, deadline = subprocess.PIPE, time.monotonic() + _START_SECONDS
    with subprocess.Popen(command, stdout=pipe, stderr=subprocess.STDOUT, text=True) as process:
        try:
            while not _is_listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    process.kill()
                    raise UserError(f"the demo could not start: {process.communicate()[0].strip()}")
                time.sleep(0.02)
            yield
        finally:
            process.terminate()
            process.wait()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
