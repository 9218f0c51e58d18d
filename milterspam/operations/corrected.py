"""The users' corrections, whether a training has absorbed them or they still wait for one."""

import time
from contextlib import suppress

from ..config import Config
from ..corrections.folder import waiting
from ..history.corrections import Correction, absorbed
from ..mailboxes.corrections import pending


def corrections_on_record(config: Config) -> list[Correction]:
    """Of the days that the history covers."""
    found = set(absorbed(config.model))
    try:
        found.update((each.time, each.is_spam) for each in pending(config.model))
    except OSError:  # the spool is closed to the daemon's user, who may read their digests
        with suppress(OSError):
            found.update((each.time, each.is_spam) for each in waiting(config.model))
    oldest = time.time() - config.history_days * 86400
    return sorted(each for each in found if each[0] >= oldest)
