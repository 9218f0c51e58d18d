"""Read samples into examples: each message's distinct tokens, fingerprint and date."""

import hashlib
import re
from collections.abc import Callable, Sequence
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from typing import NamedTuple

from ..errors import attempt
from ..mailboxes.left_out import LeftOut, Reason, UnreadableError
from ..mailboxes.samples import Evidence, Sample
from ..mailboxes.stored import is_mail
from ..parallel import in_batches
from ..reading import Bag, Content, Reader, Tokens

Progress = Callable[[str, int, int], None]  # the stage, how much is done, and of how much

_OUR_TAG = re.compile(rb"\nX-Spam(?:-Flag|-Status)?: Y")
_PLUS_ADDRESS = re.compile(rb"\n(?:Delivered-To|X-Original-To|Envelope-To):[^\n@]*\+", re.I)
_END_OF_HEADER = re.compile(rb"\n\r?\n")


class Example(NamedTuple):
    sample: Sample
    fingerprint: str
    date: float | None
    bag: Bag


class _Facts(NamedTuple):
    fingerprint: str
    date: float | None
    packed_bag: bytes
    was_tagged: bool
    has_plus_address: bool


def read_examples(
    samples: Sequence[Sample], reader: Reader, left_out: LeftOut, progress: Progress
) -> list[Example]:
    examples, done = [], 0
    for batch in in_batches(partial(_read_batch, reader), samples, _load_scipy):
        for sample, outcome in zip(samples[done : done + len(batch)], batch, strict=True):
            if isinstance(outcome, UnreadableError):
                left_out.add_error(outcome, sample.stored.name)
                continue
            if sample.evidence is Evidence.UNTOUCHED and not outcome.was_tagged:
                sample = sample._replace(evidence=Evidence.FILED)
            elif sample.evidence is Evidence.ARCHIVED:
                evidence = Evidence.FILED if outcome.has_plus_address else Evidence.VOUCHED
                sample = sample._replace(evidence=evidence)
            examples.append(Example(sample, *outcome[:2], Bag.unpack(outcome.packed_bag)))
        done += len(batch)
        progress("Reading", done, len(samples))
    return examples


def _load_scipy() -> None:
    import scipy.sparse  # noqa: F401  (slow to load, and needed next)


def _read_batch(reader: Reader, samples: Sequence[Sample]) -> list[_Facts | UnreadableError]:
    opened = [attempt(_open, reader, sample) for sample in samples]
    read = [attempt(_facts, reader, *each) if isinstance(each, tuple) else each for each in opened]
    return [_reason(each) if isinstance(each, BaseException) else each for each in read]


def _open(reader: Reader, sample: Sample) -> tuple[Content, bool, bool]:
    raw = sample.stored.read(reader.max_bytes)
    if not is_mail(raw):
        raise UnreadableError(Reason.NOT_MAIL)
    end = _END_OF_HEADER.search(raw)
    header = b"\n" + raw[: end.start() if end else None]
    return reader.content(raw), bool(_OUR_TAG.search(header)), bool(_PLUS_ADDRESS.search(header))


def _facts(reader: Reader, content: Content, was_tagged: bool, has_plus_address: bool) -> _Facts:
    bag = Tokens(content, reader.as_in_paper).bag()
    return _Facts(fingerprint(content), _date(content), bag.pack(), was_tagged, has_plus_address)


def _reason(error: BaseException) -> UnreadableError:
    if isinstance(error, UnreadableError):
        return error
    return UnreadableError(Reason.READER_FAULT, type(error).__name__)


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
