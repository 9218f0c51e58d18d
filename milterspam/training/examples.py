"""Read samples into examples: each message's distinct tokens, fingerprint and date."""

import hashlib
import re
from collections.abc import Callable, Sequence
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from typing import NamedTuple

from ..errors import attempt
from ..mailboxes.listing import LeftOut
from ..mailboxes.samples import Evidence, Sample
from ..mailboxes.stored import UnreadableError, is_mail
from ..parallel import in_batches
from ..reading import Bag, Content, Reader, Tokens

Progress = Callable[[str, int, int], None]  # the stage, how much is done, and of how much

_OUR_TAG = re.compile(rb"\nX-Spam(?:-Flag|-Status)?: Y")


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


def read_examples(
    samples: Sequence[Sample], reader: Reader, left_out: LeftOut, progress: Progress
) -> list[Example]:
    examples, done = [], 0
    for batch in in_batches(partial(_read_batch, reader), samples, _load_scipy):
        for sample, outcome in zip(samples[done : done + len(batch)], batch, strict=True):
            if isinstance(outcome, str):
                left_out.add(outcome, sample.stored.name)
                continue
            if sample.evidence is Evidence.UNTOUCHED and not outcome.was_tagged:
                sample = sample._replace(evidence=Evidence.FILED)
            examples.append(Example(sample, *outcome[:2], Bag.unpack(outcome.packed_bag)))
        done += len(batch)
        progress("Reading", done, len(samples))
    return examples


def _load_scipy() -> None:
    import scipy.sparse  # noqa: F401  (slow to load, and needed next)


def _read_batch(reader: Reader, samples: Sequence[Sample]) -> list[_Facts | str]:
    """A string says why the message was left out."""
    opened = [attempt(_open, reader, sample) for sample in samples]
    read = [attempt(_facts, reader, *each) if isinstance(each, tuple) else each for each in opened]
    return [_reason(each) if isinstance(each, BaseException) else each for each in read]


def _open(reader: Reader, sample: Sample) -> tuple[Content, bool]:
    """Its content, and whether it lies untouched where our tag put it."""
    raw = sample.stored.read(reader.max_bytes)
    if not is_mail(raw):
        raise UnreadableError("not mail")
    is_untouched = sample.evidence is Evidence.UNTOUCHED
    return reader.content(raw), is_untouched and bool(_OUR_TAG.search(b"\n" + raw[: 2**17]))


def _facts(reader: Reader, content: Content, was_tagged: bool) -> _Facts:
    bag = Tokens(content, reader.as_in_paper).bag()
    return _Facts(fingerprint(content), _date(content), bag.pack(), was_tagged)


def _reason(error: BaseException) -> str:
    if isinstance(error, UnreadableError):
        return str(error)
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
