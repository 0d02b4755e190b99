"""What goes with a prediction, learned from the recipe's own out-of-fold predictions."""

import numpy as np
from scipy.special import stdtrit

from sequela.core.arrays import Floats
from sequela.core.privacy import FEWEST_SHOWN
from sequela.fitting.logistic import fit_logistic
from sequela.fitting.rounding import inner_quantiles
from sequela.model.forms.basis import ABOVE, VALUE, Clip, Scale, Terms
from sequela.model.forms.form import Form, chain
from sequela.model.forms.linear import Linear, Link, line
from sequela.model.outcome_model import COVERAGE

_SLOPES = np.linspace(0, 3, 31)
_TAILS = np.arange(0.10, 0.004, -0.0025)
_MOST_ROWS = 20_000
# With fewer, a tail holds so few patients that a bound would be one patient's extreme score.
_FEWEST_FOR_QUANTILES = 150


def interval_form(predicted: Floats, observed: Floats) -> Form:
    """From a predicted score to the bounds of its 90% interval.

    Each bound is a quantile regression on the prediction, so the interval widens and leans as the scores
    do. Its tails are then the largest that still cover 90%: on a floor the lower tail costs nothing.
    """
    limits = Clip(*(np.full(2, limit) for limit in _limits(observed)))
    if len(observed) < _FEWEST_FOR_QUANTILES:
        return chain(_normal_bounds(observed - predicted), limits)
    step = -(-len(observed) // _MOST_ROWS)
    predicted, observed = predicted[::step], observed[::step]
    residuals = np.sort(observed - _SLOPES[:, None] * predicted, axis=1)
    # Each line is drawn through about two of these rows, which new patients cannot count on.
    wanted = COVERAGE + 3 / len(observed)
    for tail in _TAILS:
        slopes, intercepts = np.transpose([_quantile_line(residuals, share) for share in (tail, 1 - tail)])
        form = chain(Linear(slopes[None].copy(), intercepts.copy()), limits)
        low, high = form(predicted[:, None]).T
        if np.mean((low <= observed) & (observed <= high)) >= wanted:
            break
    return form


def _normal_bounds(errors: Floats) -> Linear:
    rows = len(errors)
    reach = stdtrit(rows - 1, (1 + COVERAGE) / 2) * errors.std(ddof=1) * np.sqrt(1 + 1 / rows)
    return Linear(np.ones((1, 2)), errors.mean() + np.array([-reach, reach]))


def _quantile_line(residuals: Floats, share: float) -> tuple[float, float]:
    """The slope and intercept with the least pinball loss, given the sorted residuals for each slope."""
    rows = residuals.shape[1]
    intercepts = residuals[:, np.clip(int(share * rows), FEWEST_SHOWN - 1, rows - FEWEST_SHOWN)]
    errors = residuals - intercepts[:, None]
    best = np.maximum(share * errors, (share - 1) * errors).sum(axis=1).argmin()
    return _SLOPES[best], intercepts[best]


def _limits(observed: Floats) -> tuple[float, float]:
    """A floor or ceiling is an extreme that several patients share. A score never negative stops at 0."""
    low, high = observed.min(), observed.max()
    floor = low if (observed == low).sum() >= FEWEST_SHOWN else 0.0 if low >= 0 else -np.inf
    return floor, high if (observed == high).sum() >= FEWEST_SHOWN else np.inf


def chance_form(predicted: Floats, observed: Floats, cutoff: float) -> Form:
    """From a predicted score to the chance of a score at or above the cut-off.

    A logistic curve with two gently penalised bends assumes nothing about the shape of the errors.
    """
    scale = Scale(np.array([predicted.mean()]), np.array([1 / max(predicted.std(), observed.std() / 10)]))
    standard = scale(predicted[:, None])
    bends = inner_quantiles(standard, np.array([0.4, 0.8]))[:, 0]
    terms = Terms.of([[(0, VALUE, 0.0)], *([(0, ABOVE, bend)] for bend in bends)])
    # Half a patient on each side keeps the chance off 0 and 1 when nobody, or everybody, passed.
    passed = ((observed >= cutoff) * len(observed) + 0.5) / (len(observed) + 1)
    beta, _ = fit_logistic(terms(standard), passed, np.ones(len(observed)), np.array([0.1, 3.0, 3.0]))
    return chain(scale, terms, line(beta[1:], beta[0]), Link("logistic"))


def risk_percentiles(risks: Floats) -> Floats:
    """The 99 percentiles of the development cohort's risks, to four decimals."""
    return np.quantile(risks, np.arange(1, 100) / 100).round(4)
