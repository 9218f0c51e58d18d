"""A stand-in for an MTA: SMTP on loopback, through the real milter socket, into a maildir."""

import asyncio
import mailbox
import os
import signal
from email.utils import formatdate

from aiosmtpd.smtp import SMTP, Envelope, Session

from .address import Address
from .daemon.listener import listen
from .errors import describe, log, printable
from .milter.client import REMOTE_ADDRESS, REMOTE_NAME, Answer, Client, Message, fetch_report
from .milter.codec import ProtocolError
from .policy import OBSERVER_HEADER, SPAM_HEADERS

_LARGEST_MESSAGE = 100 * 2**20


class _Server(SMTP):
    line_length_limit = _LARGEST_MESSAGE  # spam breaks the 1,000-byte rule, and MTAs let it


class _Delivery:
    def __init__(self, milter: Address, maildir: str, quiet: bool) -> None:
        self._milter, self._quiet, self._count = milter, quiet, 0
        os.makedirs(maildir, 0o700, exist_ok=True)
        for part in "tmp", "new", "cur":
            os.makedirs(os.path.join(maildir, part), 0o700, exist_ok=True)
        self._maildir = mailbox.Maildir(maildir)

    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
        self._count += 1
        return await asyncio.to_thread(self._deliver, envelope, f"SMTP{self._count}")

    def _deliver(self, envelope: Envelope, queue_id: str) -> str:
        message = Message.parse(envelope.original_content or b"")
        sender = (envelope.mail_from or "").strip("<>")
        try:
            with Client(self._milter) as client:
                answer = client.offer(message, sender, envelope.rcpt_tos, i=queue_id)
        except (OSError, ProtocolError) as error:
            log(f"{queue_id}: delivering unfiltered: {self._milter}: {describe(error)}")
            ours = [name.lower().encode() for name in SPAM_HEADERS]
            fields = [field for field in message.fields if field[0].lower() not in ours]
            message, answer = message._replace(fields=fields), Answer([])
        if answer.refusal:
            outcome = f"rejected: {answer.refusal}"
        else:
            folder = self._maildir.add_folder("Held") if answer.hold_reason else self._maildir
            client_part = f"from {REMOTE_NAME} ({REMOTE_NAME} [{REMOTE_ADDRESS}])"
            received = f"Received: {client_part}\n\tby localhost (milterspam); {formatdate()}\n"
            name = folder.add(received.encode() + message.edited(answer.edits))
            status = answer.added("X-Spam-Status") or answer.added(OBSERVER_HEADER) or "unfiltered"
            outcome = (
                f"{status}: {'held in .Held/' if answer.hold_reason else 'delivered to '}new/{name}"
            )
        if not self._quiet:
            print(printable(f"{queue_id} from <{sender}>: {outcome}") + "\n", end="", flush=True)
        return answer.refusal or f"250 2.0.0 Ok: queued as {queue_id}"


def serve(address: Address, milter: Address, maildir: str, quiet: bool) -> None:
    async def until_stopped() -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        for number in signal.SIGINT, signal.SIGTERM:
            loop.add_signal_handler(number, stop.set)
        await loop.create_server(session, sock=listener)
        if not quiet:
            where = f"{address.host}:{address.port}"
            print(f"Taking mail on {where}, through {milter}, into {maildir}", flush=True)
        await stop.wait()

    def session() -> SMTP:
        limit = _LARGEST_MESSAGE
        return _Server(delivery, hostname="localhost", data_size_limit=limit, enable_SMTPUTF8=True)

    with listen(address) as listener:
        delivery = _Delivery(milter, maildir, quiet)
        try:
            fetch_report(milter)
        except (OSError, ProtocolError) as error:
            log(f"no milter on {milter} ({describe(error)}); start `milterspam serve`")
        asyncio.run(until_stopped())
