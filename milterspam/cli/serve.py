"""`serve`: the daemon, in the foreground."""

from argparse import Namespace
from contextlib import ExitStack
from functools import partial

from ..daemon import worker
from ..daemon.listener import Access, listening
from ..daemon.service import Service
from ..daemon.supervisor import Job, serve
from ..errors import UserError
from ..milter.session import Session as MilterSession
from ..spamd.session import Session as SpamdSession
from .common import settings


def run(options: Namespace) -> None:
    serve(Service(lambda: settings(options)), _engine)


def _engine(service: Service, sockets: ExitStack) -> Job:
    config = service.config
    access, others = config.part(Access), {}
    if config.spamd_socket:
        from .tell import ToldCorrections

        listener = sockets.enter_context(listening(config.spamd_socket, access))
        others[listener] = partial(SpamdSession, ToldCorrections(service))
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
