"""The users' corrections, whether a training has absorbed them or they still wait for one."""

import time
from contextlib import suppress

from ..config import Config
from ..history.corrections import Correction, absorbed
from ..mailboxes.corrections import pending


def corrections_on_record(config: Config) -> list[Correction]:
    """Of the days that the history covers."""
    found = set(absorbed(config.model))
    with suppress(OSError):
        found.update((when, is_spam) for _, is_spam, _, when in pending(config.model))
    oldest = time.time() - config.history_days * 86400
    return sorted(each for each in found if each[0] >= oldest)
