"""Whether predictions mean what they say: regressions of the outcome on the prediction.

For a risk they are logistic, on the logit of the prediction and under censoring weights.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Bools, Floats
from sequela.core.privacy import FEWEST_SHOWN
from sequela.fitting.logistic import fit_logistic
from sequela.model.forms.linear import logistic, logit
from sequela.validation.disclosure import bands, curve, curve_through, inner_range, round_grid
from sequela.validation.estimates import (
    NORMAL_QUANTILE,
    Statistic,
    estimate,
    student_interval,
    wilson_interval,
)
from sequela.validation.facts import Curve, Estimate
from sequela.validation.observations import Observations

BINS = 10
FEW_KNOTS, MORE_KNOTS = (0.1, 0.5, 0.9), (0.05, 0.35, 0.65, 0.95)
ENOUGH_FOR_MORE_KNOTS = 100
CURVE_DRAWS, MOST_NEWTON_STEPS = 1000, 40
# A tree's risks of exactly 0 or 1 have no logit.
LEAST_RISK = 1e-5

Transform = Callable[[Floats], Floats]


def link(seen: Observations) -> tuple[Transform, Transform]:
    """To the scale on which the outcome is regressed, and back."""
    return (_bounded_logit, logistic) if seen.outcome.is_risk else (np.asarray, np.asarray)


def _bounded_logit(risk: Floats) -> Floats:
    return logit(np.clip(risk, LEAST_RISK, 1 - LEAST_RISK))


def _regress(seen: Observations, x: Floats) -> list[Statistic]:
    """The intercept and coefficients, with sandwich errors."""
    design = np.column_stack([np.ones(len(x)), x])
    if seen.outcome.is_risk:
        coefficients, _ = fit_logistic(x, seen.y, seen.weights)
        fitted = logistic(design @ coefficients)
        curvature = seen.weights * fitted * (1 - fitted)
        inverse = np.linalg.pinv((design.T * curvature) @ design)
    else:
        inverse = np.linalg.pinv((design.T * seen.weights) @ design)
        coefficients = inverse @ (design.T @ (seen.weights * seen.y))
        fitted = design @ coefficients
    influences = inverse @ design.T * (seen.weights * (seen.y - fitted))
    return [seen.statistic(*pair) for pair in zip(coefficients, influences, strict=True)]


def _has_slope(seen: Observations, predicted: Floats) -> bool:
    """Not if predictions differ only between folds, nor if they part the cases from the controls."""
    if all(np.ptp(predicted[fold]) <= 1e-12 * abs(predicted[fold[0]]) for fold in seen.by_fold):
        return False
    if not seen.outcome.is_risk:
        return True
    cases, controls = predicted[seen.cases], predicted[seen.controls]
    return bool(cases.min() < controls.max() and controls.min() < cases.max())


def in_the_large(seen: Observations, predicted: Floats) -> Statistic:
    """The shift of the predictions, or of their logits, that would make their mean right."""
    if not seen.outcome.is_risk:
        return seen.mean(seen.y - predicted)
    scores = _bounded_logit(predicted)
    shift = 0.0
    for _ in range(MOST_NEWTON_STEPS):
        shifted = logistic(scores + shift)
        # A full Newton step would overshoot where most risks are 0 or 1.
        step = np.clip(seen.weights @ (seen.y - shifted) / (seen.weights @ (shifted * (1 - shifted))), -1, 1)
        shift += float(step)
        if abs(step) < 1e-10:
            break
    return seen.mean(seen.y - shifted).mapped(shift, 1 / seen.mean(shifted * (1 - shifted)).value)


def slope(seen: Observations, predicted: Floats) -> Statistic:
    if not _has_slope(seen, predicted):
        return seen.unknown()
    scores = link(seen)[0](predicted)
    spread = scores.std() or 1.0
    return _regress(seen, (scores - scores.mean())[:, None] / spread)[1] * (1 / spread)


def _spline(scores: Floats, knots: Floats) -> Floats:
    """A restricted cubic spline's basis, which is a straight line with fewer than three knots."""
    unit = np.ptp(knots) or 1.0
    x, knots = (scores - knots[0]) / unit, (knots - knots[0]) / unit
    beyond = np.maximum(x - knots[:, None], 0)
    cubes = beyond * beyond * beyond
    tails = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
    return np.vstack([x, tails[:-1] - tails[-1:]]).T


@dataclass(frozen=True, eq=False)
class SmoothCalibration:
    """The outcome as a restricted cubic spline of the prediction."""

    seen: Observations
    predicted: Floats
    knots: Floats
    coefficients: Floats
    covariance: Floats

    def _design(self, predicted: Floats) -> Floats:
        scores = link(self.seen)[0](predicted)
        return np.column_stack([np.ones(len(scores)), _spline(scores, self.knots)])

    def curve(self) -> Curve:
        grid = round_grid(*inner_range(self.predicted, 0.01), 60)
        design, back = self._design(grid), link(self.seen)[1]
        centre = design @ self.coefficients
        margin = NORMAL_QUANTILE * np.sqrt(np.abs((design @ self.covariance * design).sum(axis=1)))
        return curve(grid, back(centre), back(centre - margin), back(centre + margin))

    def mean_error(self) -> Estimate:
        """The mean distance of the curve from the diagonal (the integrated calibration index).

        Noise alone makes that distance positive, so a bootstrap interval never holds 0. This one follows
        from the triangle inequality: the error is off by at most the curve's distance from the true curve.
        """
        back = link(self.seen)[1]
        error = np.abs(back(self._design(self.predicted) @ self.coefficients) - self.predicted).mean()
        design = self._design(np.quantile(self.predicted, (np.arange(100) + 0.5) / 100))
        draws = np.random.default_rng(0).multivariate_normal(
            self.coefficients, self.covariance, CURVE_DRAWS, check_valid="ignore"
        )
        distances = np.abs(back(draws @ design.T) - back(design @ self.coefficients)).mean(axis=1)
        margin = np.quantile(distances, 0.95)
        return estimate(error, max(error - margin, 0), error + margin)


def smooth_calibration(seen: Observations, predicted: Floats) -> SmoothCalibration | None:
    if not _has_slope(seen, predicted):
        return None
    scores = link(seen)[0](predicted)
    sides = (seen.cases, seen.controls) if seen.outcome.is_risk else (slice(None),)
    is_large = min(seen.count_patients(side) for side in sides) >= ENOUGH_FOR_MORE_KNOTS
    knots = np.unique(np.quantile(scores, MORE_KNOTS if is_large else FEW_KNOTS))
    fitted = _regress(seen, _spline(scores, knots))
    influences = np.array([term.influence for term in fitted])
    coefficients = np.array([term.value for term in fitted])
    return SmoothCalibration(seen, predicted, knots, coefficients, influences @ influences.T)


def binned_calibration(seen: Observations, predicted: Floats) -> Curve:
    """Tenths of the predictions, joined with their neighbours until each point rests on enough patients."""

    def is_enough(group: Bools) -> bool:
        if not seen.outcome.is_risk:
            return seen.count_patients(group) >= 2 * FEWEST_SHOWN
        return all(seen.count_patients(group & side) >= FEWEST_SHOWN for side in (seen.cases, seen.controls))

    groups = bands(predicted, np.quantile(predicted, np.arange(1, BINS) / BINS), is_enough)
    interval = wilson_interval if seen.outcome.is_risk else student_interval
    observed = [interval(seen.mean(seen.y, group)) for group in groups]
    return curve_through([predicted[group].mean() for group in groups], observed)
