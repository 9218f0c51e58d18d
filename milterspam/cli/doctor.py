"""`doctor`: what is wrong with the set-up, and how to mend it."""

from argparse import Namespace
from collections.abc import Iterator

from ..config import Config
from ..operations.discovery import NONE, Machine, find_machine
from ..operations.doctor import examine
from ..operations.findings import Finding
from ..operations.status import Status
from .status import report


def run(options: Namespace) -> int:
    def findings(config: Config, status: Status) -> Iterator[Finding]:
        machine = find_machine(options.config, options.postfix, options.sendmail, options.dovecot)
        if options.dovecot == NONE:
            machine = Machine(machine.config_file, machine.mta, None)
        return examine(config, status, machine)

    return report(options, findings)
