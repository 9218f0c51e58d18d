"""When users corrected the filter, kept past the training that absorbs their corrections.

The trainer may not open the history, so this is a file of its own, `MODEL.absorbed`. It is JSON:
{"version": 1, "corrections": [[time, is spam], ...]}. It names no user and no message.
"""

import contextlib
import json
import os
import time
from collections.abc import Iterable

from ..atomic import replacing

VERSION = 1
_KEPT_DAYS = 400

Correction = tuple[float, bool]  # when it was filed, and whether as spam


def absorbed(model_path: str) -> list[Correction]:
    """A record that is missing, closed, damaged or of a later version is empty."""
    with (
        contextlib.suppress(OSError, ValueError, LookupError, TypeError),
        open(f"{model_path}.absorbed", "rb") as file,
    ):
        if (document := json.load(file))["version"] == VERSION:
            return [(float(when), bool(is_spam)) for when, is_spam in document["corrections"]]
    return []


def note_absorbed(model_path: str, corrections: Iterable[Correction]) -> None:
    """Under the training's lock. Noting one twice counts it once. It is as open as the model."""
    known, oldest = set(absorbed(model_path)), time.time() - _KEPT_DAYS * 86400
    if (kept := {each for each in known.union(corrections) if each[0] >= oldest}) != known:
        model = os.stat(model_path)
        with replacing(f"{model_path}.absorbed", model.st_mode & 0o660, model.st_gid) as file:
            with contextlib.suppress(PermissionError):
                os.fchown(file.fileno(), model.st_uid, -1)
            file.write(json.dumps({"version": VERSION, "corrections": sorted(kept)}).encode())
