"""Four ways to rank features, after Chen, Wu, Yao, Song and Zhang (2009)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..model import Floats


class Counts(NamedTuple):
    """For each token and class: `df` messages hold it, `freq` times in all; the class has `n`."""

    df_spam: Floats
    df_ham: Floats
    freq_spam: Floats
    freq_ham: Floats
    n_spam: float
    n_ham: float

    def of(self, columns: NDArray[np.intp]) -> "Counts":
        df_spam, df_ham, freq_spam, freq_ham = (array[columns] for array in self[:4])
        return Counts(df_spam, df_ham, freq_spam, freq_ham, self.n_spam, self.n_ham)


def im_tfidf(counts: Counts) -> Floats:
    """The paper's formula, with one added to each df: it is undefined at zero."""
    tf = np.log(np.abs(counts.freq_spam - counts.freq_ham) + 1) + 1
    idf = np.log(counts.n_spam / (counts.df_spam + 1)) - np.log(counts.n_ham / (counts.df_ham + 1))
    weight: Floats = tf * np.abs(idf)
    return weight


def tfidf(counts: Counts) -> Floats:
    """As the paper gives it, over both classes together."""
    idf = np.log((counts.n_spam + counts.n_ham) / document_frequency(counts))
    weight: Floats = np.log(counts.freq_spam + counts.freq_ham + 1) * idf
    return weight


def document_frequency(counts: Counts) -> Floats:
    return counts.df_spam + counts.df_ham


def information_gain(counts: Counts) -> Floats:
    """In bits: the entropy of the class, less what is left once the token is known."""

    def entropy(spam: Floats | float, ham: Floats | float) -> NDArray[np.float64]:
        spam_n, ham_n = (np.maximum(n, 1e-12, dtype=np.float64) for n in (spam, ham))
        both = spam_n + ham_n
        bits: NDArray[np.float64] = spam_n * np.log2(both / spam_n) + ham_n * np.log2(both / ham_n)
        return bits

    present = entropy(counts.df_spam, counts.df_ham)
    absent = entropy(counts.n_spam - counts.df_spam, counts.n_ham - counts.df_ham)
    gain = (entropy(counts.n_spam, counts.n_ham) - present - absent) / (
        counts.n_spam + counts.n_ham
    )
    return gain.astype(np.float32)


SELECTORS: dict[str, Callable[[Counts], Floats]] = {
    "im-tfidf": im_tfidf,
    "tfidf": tfidf,
    "df": document_frequency,
    "ig": information_gain,
}


def best(counts: Counts, selector: str, most: int) -> NDArray[np.intp]:
    """The places of the `most` heaviest, in order of place. Among equals the earlier wins."""
    if most >= len(counts.df_spam):
        return np.arange(len(counts.df_spam))
    weights = SELECTORS[selector](counts)
    lightest = np.partition(weights, -most)[-most]
    chosen = weights > lightest
    chosen[np.flatnonzero(weights == lightest)[: most - chosen.sum()]] = True
    return np.flatnonzero(chosen)
