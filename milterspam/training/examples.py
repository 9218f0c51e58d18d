"""Read samples into examples: each message's distinct tokens, fingerprint and date."""

import hashlib
import re
from collections.abc import Callable, Sequence
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..mailboxes.listing import LeftOut
from ..mailboxes.samples import Evidence, Sample
from ..mailboxes.stored import UnreadableError, is_mail
from ..parallel import in_batches
from ..reading import Keys, Reader, Tokens

Progress = Callable[[str, int, int], None]  # the stage, how much is done, and of how much

_OUR_TAG = re.compile(rb"\nX-Spam(?:-Flag|-Status)?: Y")


class Example(NamedTuple):
    sample: Sample
    fingerprint: str
    date: float | None
    has_links: bool
    keys: Keys  # distinct, the body's first
    repeats: NDArray[np.uint8]  # occurrences of each key after its first
    body_size: int


class _Facts(NamedTuple):
    fingerprint: str
    date: float | None
    has_links: bool
    size: int
    body_size: int
    was_tagged: bool


class _Batch(NamedTuple):
    """Two large arrays cross between processes much faster than many small ones."""

    outcomes: list[_Facts | str]  # a string says why the message was left out
    keys: Keys
    repeats: NDArray[np.uint8]


def read_examples(
    samples: Sequence[Sample], reader: Reader, left_out: LeftOut, progress: Progress
) -> list[Example]:
    examples, done = [], 0
    for batch in in_batches(partial(_read_batch, reader), samples, _load_scipy):
        start = 0
        for sample, outcome in zip(
            samples[done : done + len(batch.outcomes)], batch.outcomes, strict=True
        ):
            if isinstance(outcome, str):
                left_out.add(outcome, sample.stored.name)
                continue
            if sample.evidence is Evidence.UNTOUCHED and not outcome.was_tagged:
                sample = sample._replace(evidence=Evidence.FILED)
            span = slice(start, start := start + outcome.size)
            examples.append(
                Example(
                    sample, *outcome[:3], batch.keys[span], batch.repeats[span], outcome.body_size
                )
            )
        done += len(batch.outcomes)
        progress("Reading", done, len(samples))
    return examples


def _load_scipy() -> None:
    import scipy.sparse  # noqa: F401  (slow to load, and needed next)


def _read_batch(reader: Reader, samples: Sequence[Sample]) -> _Batch:
    outcomes: list[_Facts | str] = []
    all_keys, all_counts = [np.empty(0, np.uint32)], [np.empty(0, np.intp)]
    for sample in samples:
        try:
            raw = sample.stored.read(reader.max_bytes)
        except UnreadableError as error:
            outcomes.append(str(error))
            continue
        if not is_mail(raw):
            outcomes.append("not mail")
            continue
        try:
            tokens = reader.read(raw)
        except Exception as error:  # one message must not stop every training to come
            outcomes.append(f"failed in the reader ({type(error).__name__})")
            continue
        # Rotated by one bit, the keys sort by zone first.
        keys = np.sort(tokens.keys >> 1 | tokens.keys << 31)
        edges = np.concatenate(([True], keys[1:] != keys[:-1], [True])).nonzero()[0][
            : len(keys) + 1
        ]
        keys = keys.take(edges[:-1])
        all_keys.append(keys)
        all_counts.append(edges[1:] - edges[:-1])
        body_size = int(keys.searchsorted(np.uint32(2**31)))
        tagged = sample.evidence is Evidence.UNTOUCHED and bool(
            _OUR_TAG.search(b"\n" + raw[: 2**17])
        )
        identity = fingerprint(tokens), _date(tokens), tokens.content.has_links
        outcomes.append(_Facts(*identity, len(keys), body_size, tagged))
    keys, counts = np.concatenate(all_keys), np.concatenate(all_counts)
    return _Batch(outcomes, keys << 1 | keys >> 31, np.minimum(counts - 1, 255).astype(np.uint8))


def fingerprint(tokens: Tokens) -> str:
    """Of what the reader is shown, so copies match whatever their route or encoding.

    A few words do not identify a message, so short ones must also share their other tokens.
    """
    content = tokens.content
    shown = f"{content.subject}\0{content.body}".encode(errors="replace").translate(
        None, b" \t\r\n>"
    )
    if len(shown) < 100:
        shown += repr((content.header_passages, sorted(set(content.shape_marks)))).encode()
    return hashlib.sha256(shown).hexdigest()[:24]


def _date(tokens: Tokens) -> float | None:
    try:
        parts = parsedate_tz(tokens.content.date[:100])
        return float(mktime_tz(parts)) if parts else None
    except (ValueError, OverflowError, IndexError):
        return None
