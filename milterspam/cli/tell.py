"""Reports that come by spamd's TELL go where `learn` files its own."""

from ..daemon.service import Service
from ..errors import UserError, log
from ..mailboxes import corrections
from ..mailboxes.formats import is_mail
from ..training.reporting import Reporting, ReportSettings


class ToldCorrections:
    """TELL is not authenticated, so it is never the administrator's word."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def file(self, raw: bytes, is_spam: bool, mailbox: str) -> None:
        if not is_mail(raw):
            raise UserError("not filed: it is not a mail message")
        filed = corrections.file_correction(self._service.config.model, raw, is_spam, mailbox)
        if delay := self._reporting().try_digest(filed, raw):
            log(f"filed a report, but {delay}")

    def withdraw(self, raw: bytes, mailbox: str) -> None:
        waiting = corrections.pending(self._service.config.model)
        own = [each for each in waiting if each.mailbox == mailbox.lower()]
        if not (same := [each for each in own if not each.claims_authority and each.holds(raw)]):
            raise UserError("no such report waits for a training; report it as the other class")
        self._reporting().undo(same)

    def _reporting(self) -> Reporting:
        return Reporting(self._service.config.part(ReportSettings), self._service.filter.reader)
