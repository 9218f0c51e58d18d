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
from ..reading import Content, Keys, Reader, Tokens

Progress = Callable[[str, int, int], None]  # the stage, how much is done, and of how much

_FIRST_HEADER_KEY = np.uint32(2**31)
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
    for opened in [_open(reader, sample) for sample in samples]:
        if isinstance(opened, str):
            outcomes.append(opened)
            continue
        content, was_tagged = opened
        try:
            keys = _rotated(Tokens(content, reader.as_in_paper).keys, 1)  # to sort by zone first
        except Exception as error:
            outcomes.append(_failure(error))
            continue
        keys.sort()
        is_edge = np.ones(len(keys) + 1, bool)
        np.not_equal(keys[1:], keys[:-1], is_edge[1:-1])
        edges = is_edge.nonzero()[0]
        all_keys.append(keys := keys.take(edges[:-1]))
        all_counts.append(edges[1:] - edges[:-1])
        body_size = int(keys.searchsorted(_FIRST_HEADER_KEY))
        identity = fingerprint(content), _date(content), content.has_links
        outcomes.append(_Facts(*identity, len(keys), body_size, was_tagged))
    keys, counts = np.concatenate(all_keys), np.concatenate(all_counts)
    return _Batch(outcomes, _rotated(keys, 31), np.minimum(counts - 1, 255).astype(np.uint8))


def _rotated(keys: Keys, bits: int) -> Keys:
    return keys >> np.uint32(bits) | keys << np.uint32(32 - bits)


def _open(reader: Reader, sample: Sample) -> tuple[Content, bool] | str:
    """Its content, and whether it lies untouched where our tag put it; or why it is left out."""
    try:
        raw = sample.stored.read(reader.max_bytes)
        if not is_mail(raw):
            return "not mail"
        is_untouched = sample.evidence is Evidence.UNTOUCHED
        return reader.content(raw), is_untouched and bool(_OUR_TAG.search(b"\n" + raw[: 2**17]))
    except UnreadableError as error:
        return str(error)
    except Exception as error:
        return _failure(error)


def _failure(error: Exception) -> str:
    """A reason to leave one message out: it must not stop every training to come."""
    return f"failed in the reader ({type(error).__name__})"


def fingerprint(content: Content) -> str:
    """Of what the reader is shown, so copies match whatever their route or encoding.

    A few words do not identify a message, so short ones must also share their other tokens.
    """
    shown = f"{content.subject}\0{content.body}".encode(errors="replace").translate(
        None, b" \t\r\n>"
    )
    if len(shown) < 100:
        shown += repr((content.header_passages, sorted(set(content.shape_marks)))).encode()
    return hashlib.sha256(shown).hexdigest()[:24]


def _date(content: Content) -> float | None:
    try:
        parts = parsedate_tz(content.date[:100])
        return float(mktime_tz(parts)) if parts else None
    except (ValueError, OverflowError, IndexError):
        return None
