"""The paper's experiments: ten-fold on a corpus's own parts, for each selector and each K."""

import os
import re
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import UserError
from ..mailboxes.left_out import LeftOut
from ..mailboxes.listing import list_path
from ..mailboxes.samples import Sample
from ..reading import Reader
from ..training.corpus import Corpus
from ..training.examples import Progress, read_examples
from ..training.fit import candidates, plain
from ..training.matrix import Places
from ..training.selection import SELECTORS, best

_SIZES = (50, 100, 150, 200, 250, 350, 500, 650, 800, 1000, 1500, 2000, 3000, 5000, 10_000, 30_000)


class Result(NamedTuple):
    selector: str
    features: int
    recall: float  # of spam, in percent
    precision: float
    selection_ms: float  # to rank the vocabulary and keep the K heaviest, in one fold


def experiment(
    folder: str, sizes: Sequence[int], left_out: LeftOut, progress: Progress
) -> list[Result]:
    """With no `sizes`, K runs from 50 to the whole vocabulary."""
    corpus, parts = _read(folder, left_out, progress)
    folds = [(parts != part).astype(np.float32) for part in np.unique(parts)]
    vocabularies = [candidates(corpus.presence.of(np.flatnonzero(w)), "plain") for w in folds]
    if not all(map(len, vocabularies)):
        raise UserError(f"the messages in {folder} have too few words in common")
    whole = max(map(len, vocabularies))
    sizes = sizes or [*(size for size in _SIZES if size < whole), whole]
    tagged, caught = Counter[tuple[str, int]](), Counter[tuple[str, int]]()
    seconds = defaultdict(list)
    for done, (weights, columns) in enumerate(zip(folds, vocabularies, strict=True), 1):
        counts = corpus.counts(weights)
        if not counts.n_spam or not counts.n_ham:
            raise UserError(f"{folder} needs ham, and spam named *spmsg*, in two parts or more")
        vocabulary, unseen = counts.of(columns), corpus.presence.of(np.flatnonzero(weights == 0))
        for selector in SELECTORS:
            for size in sizes:
                started = time.perf_counter()
                chosen = best(vocabulary, selector, size)
                seconds[selector, size].append(time.perf_counter() - started)
                is_tagged = plain(counts, columns[chosen]).log_odds(unseen) > 0
                tagged[selector, size] += int(is_tagged.sum())
                caught[selector, size] += int((is_tagged & corpus.is_spam[weights == 0]).sum())
        progress("Folds", done, len(folds))
    spam = int(corpus.is_spam.sum())
    return [
        Result(*key, 100 * n / spam, 100 * n / max(tagged[key], 1), 1e3 * np.median(seconds[key]))
        for key, n in caught.items()
    ]


def _read(folder: str, left_out: LeftOut, progress: Progress) -> tuple[Corpus, Places]:
    names = sorted(name for name in os.listdir(folder) if re.fullmatch(r"part\d+", name))
    if len(names) < 2:
        raise UserError(f"{folder} is not laid out like PU1: it needs folders part1 to part10")
    samples = [
        Sample(listed.stored, "spmsg" in os.path.basename(listed.stored.name), mailbox=name)
        for name in names
        for listed in list_path(os.path.join(folder, name), left_out)
    ]
    examples = read_examples(samples, Reader(as_in_paper=True), left_out, progress)
    if not examples:
        raise UserError(f"there are no messages in {folder}")
    parts = np.array([names.index(example.sample.mailbox) for example in examples])
    return Corpus(examples), parts
