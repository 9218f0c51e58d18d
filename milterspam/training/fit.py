"""Select features and give each a weight: plain naive Bayes, or naive Bayes with fitted weights.

A message with weight zero is held out: it adds nothing to the fit, but is scored by it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..errors import UserError
from ..model import Floats, zone_length
from .corpus import NOTHING_IN_COMMON, Corpus, Places
from .minimise import minimise
from .recipe import Recipe
from .selection import Counts, best

FEWEST_MESSAGES = {"fitted": 2, "plain": 3}  # that hold a token, for it to be a candidate
_ZONE_SCALES = np.array([2.0, 1.2], np.float32)  # body, header
_PULL = 0.6  # weights are drawn to this share of naive Bayes, not to zero
_COST = 1000.0  # of a mistake, against the square of the distance from there
_STEPS = 20
_CORRECTION_MARGIN = 6.0  # in log-odds: a correction must clear the threshold, not just zero


class Fit(NamedTuple):
    columns: Places
    weights: Floats
    spreads: Floats
    bias: float
    log_odds: Floats  # of every message in the corpus


def fit(corpus: Corpus, weights: Floats, config: Recipe) -> Fit:
    counts = corpus.counts(weights)
    columns = candidates(corpus, weights, config.weights)
    columns = columns[best(counts.of(columns), config.selector, config.features)]
    if config.weights == "fitted" and (reported := corpus.is_correction & (weights > 0)).any():
        columns = np.union1d(columns, np.flatnonzero(corpus.messages_with(reported)))
    if not len(columns):
        raise UserError(NOTHING_IN_COMMON)
    if config.weights == "plain":
        return plain(corpus, counts, columns)
    return _fitted(corpus, weights, _log_ratios(counts.of(columns)), columns)


def candidates(corpus: Corpus, weights: Floats, kind: str) -> Places:
    return np.flatnonzero(corpus.messages_with(weights > 0) >= FEWEST_MESSAGES[kind])


def plain(corpus: Corpus, counts: Counts, columns: Places) -> Fit:
    """Multinomial naive Bayes over features present or absent, with Laplace smoothing."""
    ratios = _log_ratios(counts.of(columns))
    prior = float(np.log(counts.n_spam / counts.n_ham))
    log_odds = _sums(corpus, columns, ratios).sum(1) + prior
    return Fit(columns, ratios, np.zeros_like(ratios), prior, log_odds)


def _log_ratios(counts: Counts) -> Floats:
    spam, ham = counts.df_spam + 1, counts.df_ham + 1
    ratios: Floats = np.log(spam / spam.sum()) - np.log(ham / ham.sum())
    return ratios


def _sums(corpus: Corpus, columns: Places, values: Floats) -> Floats:
    by_token = np.zeros(len(corpus.keys), np.float32)
    by_token[columns] = values
    return corpus.sum_by_zone(by_token)


def _fitted(corpus: Corpus, weights: Floats, ratios: Floats, columns: Places) -> Fit:
    """Class-balanced logistic loss over the features' naive Bayes values, sign(r) * sqrt|r|."""
    spreads = np.abs(ratios)
    values = np.sign(ratios) * np.sqrt(spreads)
    scales = _ZONE_SCALES / zone_length(_sums(corpus, columns, spreads))
    signs = np.where(corpus.is_spam, 1, -1).astype(np.float32)
    class_totals = np.where(corpus.is_spam, weights @ corpus.is_spam, weights @ ~corpus.is_spam)
    costs = (_COST * weights * weights.sum() / 2 / class_totals).astype(np.float32)
    required = (_CORRECTION_MARGIN * corpus.is_correction).astype(np.float32)

    def log_odds(point: Floats) -> Floats:
        sums = _sums(corpus, columns, _PULL * ratios + values * point[:-1]) * scales
        result: Floats = sums[:, 0] + sums[:, 1] + point[-1]
        return result

    def loss(point: Floats) -> tuple[float, Callable[[], Floats]]:
        shortfalls = required - signs * log_odds(point)
        losses = np.logaddexp(0, shortfalls)

        def gradient() -> Floats:
            slopes = -signs * costs * np.exp(shortfalls - losses)
            by_token = corpus.sum_by_token(scales * slopes[:, None]).take(columns)
            return np.append(values * by_token + point[:-1], slopes.sum())

        return float(costs @ losses + point[:-1] @ point[:-1] / 2), gradient

    point = minimise(loss, len(columns) + 1, _STEPS)
    zone_scales = _ZONE_SCALES[corpus.keys[columns] & 1]
    fitted = (_PULL * ratios + values * point[:-1]) * zone_scales
    return Fit(columns, fitted, spreads, float(point[-1]), log_odds(point))
