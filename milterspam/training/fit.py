"""Select features and give each a weight: plain naive Bayes, or naive Bayes with fitted weights."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..errors import UserError
from ..model import Floats
from ..model.formula import WHOLE, WHOLE_TEXT, WITH_HIDDEN, WORST_VIEW, Formula
from ..reading.bag import HIDDEN
from .corpus import NOTHING_IN_COMMON, Corpus
from .matrix import Matrix, Places
from .minimise import minimise
from .recipe import Recipe
from .selection import Counts, best

_FEWEST_MESSAGES = {"fitted": 2, "plain": 3}  # that hold a token, for it to be a candidate
_SMOOTHING = 0.15  # messages added to each count
_REFERENCE_WEIGHT = 2.0  # of a bundled message, in messages of the site
_KIND_SCALES = np.array([2.0, 1.0], np.float32)  # of a token of the text, and of the header
_PULL = 0.65  # weights are drawn to this share of naive Bayes, not to zero
_COST = 80.0  # of a mistake, against the square of the distance from there
_PART_VIEW_COST = 0.5
_TYPICAL_CURVATURE = 0.001  # of the loss, in which most messages lie far from the line
_STEPS = 12
_BIAS_PULL = 40.0  # to even odds, or "unlike this site" would come to mean spam
_CORRECTION_COST = 3.0
_CORRECTION_MARGIN = 6.0  # in log-odds: a correction must clear the threshold, not just zero


class Fit(NamedTuple):
    columns: Places
    weights: Floats
    spreads: Floats
    bias: float
    formula: Formula

    def log_odds(self, matrix: Matrix) -> Floats:
        sums, scales = _sums(matrix, self.columns, self.weights), _scales(matrix, self)
        worst: Floats = self.formula.log_odds(sums, scales).max(1) + np.float32(self.bias)
        return worst


def fit(corpus: Corpus, weights: Floats, insistence: Floats, recipe: Recipe) -> Fit:
    """`insistence`, from 0 to 1, is how far each message is fitted as a correction."""
    places = np.flatnonzero(weights)
    matrix, counts = corpus.presence.of(places), corpus.counts(weights)
    columns = candidates(matrix, recipe.weights)
    columns = columns[best(counts.of(columns), recipe.selector, recipe.features)]
    if not recipe.is_papers and (insistence := insistence[places]).any():
        columns = np.union1d(columns, np.flatnonzero(matrix.messages_with(insistence)))
    if not len(columns):
        raise UserError(NOTHING_IN_COMMON)
    if recipe.is_papers:
        return plain(counts, columns)
    start, reach = _starting_point(corpus, counts.of(columns), columns)
    return _refined(start, reach, matrix, corpus.is_spam[places], weights[places], insistence)


def candidates(matrix: Matrix, kind: str) -> Places:
    holders = matrix.messages_with(np.ones(len(matrix.sizes), bool))
    return np.flatnonzero(holders >= _FEWEST_MESSAGES[kind])


def plain(counts: Counts, columns: Places) -> Fit:
    """Multinomial naive Bayes over features present or absent, with Laplace smoothing."""
    ratios = _log_ratios(counts.of(columns), 1)
    prior = float(np.log(counts.n_spam / counts.n_ham))
    return Fit(columns, ratios, np.zeros_like(ratios), prior, WHOLE_TEXT)


def _log_ratios(counts: Counts, smoothing: float) -> Floats:
    spam, ham = counts.df_spam + smoothing, counts.df_ham + smoothing
    ratios: Floats = np.log(spam / spam.sum()) - np.log(ham / ham.sum())
    return ratios


def _starting_point(corpus: Corpus, counts: Counts, columns: Places) -> tuple[Fit, Floats]:
    """Naive Bayes, and how far each weight moves with a unit of the fit."""
    ratios = _log_ratios(counts, _SMOOTHING)
    # What all mail of both classes holds says nothing, and must not stand in for the bias.
    ratios *= np.maximum(
        0, 1 - np.minimum(counts.df_spam / counts.n_spam, counts.df_ham / counts.n_ham)
    )
    spreads = np.abs(ratios)
    # The bundled good mail counts as ham only until a token is neutral: anyone can copy from it.
    # It yields to the site's mail: it adds little to a token that much ham holds, and at a small
    # site it weighs no more than half of what the site has.
    holders, total = corpus.in_reference
    weight = min(_REFERENCE_WEIGHT, (counts.n_spam + counts.n_ham) / 2 / total)
    excuse = np.log1p(weight * holders[columns] / (counts.df_ham + _SMOOTHING))
    ratios -= np.clip(ratios, 0, excuse)
    scales = _KIND_SCALES[corpus.keys[columns] & 1]
    start = Fit(columns, _PULL * ratios * scales, spreads, 0.0, WORST_VIEW)
    return start, np.sqrt(np.abs(ratios)) * scales


def _refined(
    start: Fit,
    reach: Floats,
    matrix: Matrix,
    is_spam: np.ndarray,
    weights: Floats,
    insistence: Floats,
) -> Fit:
    """Class-balanced logistic loss on every view of every message."""
    formula, columns, scales = start.formula, start.columns, _scales(matrix, start)
    signs = np.where(is_spam, 1, -1).astype(np.float32)[:, None]
    costs = _costs(matrix, is_spam, weights * (1 + (_CORRECTION_COST - 1) * insistence))
    required = _CORRECTION_MARGIN * insistence[:, None]

    def by_feature(by_zone: Floats) -> Floats:
        return matrix.sum_by_token(by_zone).take(columns)

    pulls = np.append(np.ones_like(reach), np.float32(_BIAS_PULL))
    # In units of each weight's own curvature, a dozen steps do the work of twenty-five.
    stiffness = np.append(reach**2 * by_feature(formula.slopes(costs, scales**2)), costs.sum())
    units: Floats = ((pulls + _TYPICAL_CURVATURE * stiffness) ** -0.5).astype(np.float32)

    def fit_at(moves: Floats) -> Fit:
        return start._replace(weights=start.weights + reach * moves[:-1], bias=float(moves[-1]))

    def loss(point: Floats) -> tuple[float, Callable[[], Floats]]:
        trial = fit_at(moves := point * units)
        log_odds = formula.log_odds(_sums(matrix, columns, trial.weights), scales) + moves[-1]
        shortfalls, strains = required - signs * log_odds, pulls * moves
        losses = np.maximum(shortfalls, 0) + np.log1p(np.exp(-np.abs(shortfalls)))

        def gradient() -> Floats:
            slopes = -signs * costs * np.exp(shortfalls - losses)
            by_move = np.append(reach * by_feature(formula.slopes(slopes, scales)), slopes.sum())
            by_point: Floats = (by_move + strains) * units
            return by_point

        return float(np.vdot(costs, losses) + moves @ strains / 2), gradient

    return fit_at(minimise(loss, len(columns) + 1, _STEPS) * units)


def _costs(matrix: Matrix, is_spam: np.ndarray, weights: Floats) -> Floats:
    """Of each view of each message."""
    views = WORST_VIEW.views
    class_totals = np.where(is_spam, weights @ is_spam, weights @ ~is_spam)
    costs: Floats = np.outer(
        _COST * weights * weights.sum() / 2 / class_totals,
        [1 if view is WHOLE else _PART_VIEW_COST for view in views],
    ).astype(np.float32)
    # What spam hides is often good text, which must not be fitted as its pitch.
    costs[is_spam | (matrix.sizes[:, HIDDEN] == 0), views.index(WITH_HIDDEN)] = 0
    return costs


def _sums(matrix: Matrix, columns: Places, values: Floats | float) -> Floats:
    by_token = np.zeros(matrix.rows.shape[1], np.float32)
    by_token[columns] = values
    return matrix.sum_by_zone(by_token)


def _scales(matrix: Matrix, fit: Fit) -> Floats:
    known = _sums(matrix, fit.columns, 1)
    return fit.formula.scales(_sums(matrix, fit.columns, fit.spreads), known, matrix.sizes - known)
