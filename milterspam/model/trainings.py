"""The record of recent trainings, `MODEL.trainings`, which the model's group may read.

It is JSON: {"version": 1, "trainings": [...]}, oldest first, each with the fields of `Record`.
It holds no text of any message, and no password.
"""

import json
from enum import StrEnum
from typing import NamedTuple

VERSION = 1
_MOST_RECORDS = 60
_MOST_SOURCES = 20
_LONGEST_TEXT = 500


class Outcome(StrEnum):
    LIVE = "live"
    REFUSED = "refused"  # by a safety check, which --force overrides
    FAILED = "failed"


class Record(NamedTuple):
    time: float  # when it ended
    outcome: Outcome
    reason: str = ""  # why it is not live, or what went wrong after it was
    model: str = ""  # the id of the model that went live
    spam: int = 0
    ham: int = 0
    sources: tuple[str, ...] = ()  # entries of `mailboxes`, or paths


def path_of(model_path: str) -> str:
    return f"{model_path}.trainings"


def recent(model_path: str) -> list[Record]:
    """Oldest first. A record that is missing, closed, damaged or of a later version is empty."""
    try:
        with open(path_of(model_path), "rb") as file:
            document = json.load(file)
        return list(map(_record, document["trainings"])) if document["version"] == VERSION else []
    except (OSError, ValueError, LookupError, TypeError):
        return []


def encode(records: list[Record]) -> bytes:
    trainings = [
        record._asdict()
        | {
            "reason": record.reason[:_LONGEST_TEXT],
            "sources": [source[:_LONGEST_TEXT] for source in record.sources[:_MOST_SOURCES]],
        }
        for record in records[-_MOST_RECORDS:]
    ]
    return json.dumps({"version": VERSION, "trainings": trainings}, indent=1).encode()


def _record(fields: dict[str, str]) -> Record:
    return Record(
        float(fields["time"]),
        Outcome(fields["outcome"]),
        str(fields["reason"]),
        str(fields["model"]),
        int(fields["spam"]),
        int(fields["ham"]),
        tuple(map(str, fields["sources"])),
    )
