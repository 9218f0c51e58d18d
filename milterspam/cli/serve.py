"""`serve`: the daemon, in the foreground."""

from argparse import Namespace
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ..daemon import worker
from ..daemon.listener import Access, listening
from ..daemon.service import Service
from ..daemon.supervisor import Job, serve
from ..errors import UserError
from ..mailboxes import corrections
from ..mailboxes.formats import is_mail
from ..milter.session import Session as MilterSession
from ..spamd.session import Session as SpamdSession
from .common import settings


def run(options: Namespace) -> None:
    serve(Service(lambda: settings(options)), _engine)


class _Corrections:
    """Reports that come by spamd's TELL go where `learn` files its own."""

    def __init__(self, service: Service) -> None:
        self._live = service.live

    def file(self, raw: bytes, is_spam: bool, mailbox: str) -> None:
        if not is_mail(raw):
            raise UserError("not filed: it is not a mail message")
        corrections.file_correction(self._live.path, raw, is_spam, mailbox)

    def withdraw(self, raw: bytes, mailbox: str) -> None:
        waiting = corrections.pending(self._live.path)
        own = [Path(path) for path, _, reporter, _ in waiting if reporter == mailbox.lower()]
        if not (same := [path for path in own if path.read_bytes() == raw]):
            raise UserError("no such report waits for a training; report it as the other class")
        for path in same:
            path.unlink(missing_ok=True)


def _engine(service: Service, sockets: ExitStack) -> Job:
    config = service.config
    access, others = config.part(Access), {}
    if config.spamd_socket:
        listener = sockets.enter_context(listening(config.spamd_socket, access))
        others[listener] = partial(SpamdSession, _Corrections(service))
    if config.engine == "builtin":
        listener = sockets.enter_context(listening(config.socket, access))
        return partial(worker.run, service, {listener: MilterSession, **others})
    try:
        from ..milter import pymilter_engine
    except ImportError:
        raise UserError(
            "the pymilter engine is not installed. It needs a C compiler and libmilter-dev; then, "
            "in milterspam's source folder, install milterspam[pymilter]: pip install '.[pymilter]'"
        ) from None
    if config.workers > 1:
        raise UserError("the pymilter engine runs in one process; set workers to 1")
    # libmilter binds it anew, with vaguer errors.
    sockets.enter_context(listening(config.socket, access)).close()
    return partial(pymilter_engine.run, service, config.socket, access, others)
