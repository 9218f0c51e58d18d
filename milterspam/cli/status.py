"""`status`: what is loaded and how it is doing."""

import json
from argparse import Namespace
from collections.abc import Callable, Iterable

from ..config import Config
from ..errors import UserError, describe
from ..operations.discovery import find_machine
from ..operations.doctor import glance
from ..operations.findings import Finding, critical
from ..operations.status import Status
from .common import say, settings


def run(options: Namespace) -> int:
    return report(
        options, lambda config, status: glance(config, status, find_machine(options.config))
    )


def report(options: Namespace, examine: Callable[[Config, Status], Iterable[Finding]]) -> int:
    """The exit code is that of the worst finding."""
    status = None
    try:
        config = settings(options)
        status = Status(config)
        findings = list(examine(config, status))
    except (UserError, OSError) as error:
        findings = [critical("config", describe(error), "mend that, and run this again")]
    worst = max(finding.level for finding in findings)
    if options.json:
        document = {
            "status": worst.name.lower(),
            "daemon": status and status.daemon,
            "model": status and status.model,
            "last_training": status and status.last_training and status.last_training._asdict(),
            "pending_corrections": status and status.pending_corrections,
            "findings": [each._asdict() | {"level": each.level.name.lower()} for each in findings],
        }
        print(json.dumps(document))
        return int(worst)
    for level, check, text, cure in findings:
        if level:
            say(f"{level.name:<9}{check}: {text}", f"{'':<9}cure: {cure}")
        elif not options.quiet:
            say(f"{'ok':<9}{check}: {text}")
    return int(worst)
