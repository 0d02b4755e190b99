"""Proximal Newton steps for a linear or logistic regression, from one penalty to the next."""

from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.compiled import vector_kernel
from sequela.core.vector_math import dot
from sequela.fitting.elastic_net import TOLERANCE, descend
from sequela.fitting.likelihood import Likelihood, centred_gram, slope_and_curvature

# An old Gram matrix serves while each step gains less than this share of what the one before did.
SLOW_PROGRESS = 0.15
LONGEST_STEP = 2.0
NEGLIGIBLE_GAIN = 0.01
MOST_STEPS = 50


class _Curvature(NamedTuple):
    gram: Floats
    means: Floats
    total: float


class _Fit(NamedTuple):
    coefficients: Floats
    """The intercept comes last."""
    scores: Floats


class Newton:
    """Minimises the summed loss + l1 × Σ|b| + l2 × Σb²/2. Each solution starts the next."""

    def __init__(self, x: Floats, likelihood: Likelihood) -> None:
        self.x, self.likelihood = np.ascontiguousarray(x), likelihood
        start = likelihood.null_score
        self.fit = _Fit(np.append(np.zeros(x.shape[1]), start), np.full(len(x), start))
        self.curvature = self._measure_curvature()

    def _measure_curvature(self) -> _Curvature:
        weights = self.likelihood.derivatives(self.fit.scores)[1]
        return _Curvature(*centred_gram(self.x, weights), float(weights.sum()))

    def solve(self, l1: float, l2: float) -> tuple[Floats, float]:
        """The coefficients and the intercept."""
        rows = self.x, self.likelihood.y, self.likelihood.mass, self.likelihood.is_risk
        steps, gain = MOST_STEPS, np.inf
        while True:
            root = self.curvature.gram
            if not l1:
                root = np.asarray(np.linalg.cholesky(root + np.diag(np.full(len(root), l2))), dtype=float)
            steps, gain = _step_while_quick(*rows, self.curvature, root, l1, l2, self.fit, steps, gain)
            if not steps:
                return self.fit.coefficients[:-1].copy(), float(self.fit.coefficients[-1])
            self.curvature = self._measure_curvature()


@vector_kernel
def _step_while_quick(
    x: Floats,
    y: Floats,
    mass: Floats,
    is_risk: bool,
    curvature: _Curvature,
    root: Floats,
    l1: float,
    l2: float,
    fit: _Fit,
    steps: int,
    last_gain: float,
) -> tuple[int, float]:
    """Returns the steps left, which are none once the fit has settled, and the last one's gain."""
    (gram, means, total), (coefficients, scores), columns = curvature, fit, x.shape[1]
    moments, step, moves = np.empty(columns), np.empty(columns), np.empty(len(x))
    while steps:
        slopes = 0.0
        for j in range(columns):
            moments[j], step[j] = dot(gram[j], coefficients), coefficients[j]
        for row in range(len(x)):
            slope = slope_and_curvature(y[row], mass[row], scores[row], is_risk)[0]
            slopes += slope
            for j in range(columns):
                moments[j] += slope * (x[row, j] - means[j])
        if l1:
            descend(gram, moments, l1, l2, TOLERANCE, step)
        else:
            _solve(root, moments, step)
        for j in range(columns):
            step[j] -= coefficients[j]
        shift, longest = slopes / total - dot(means, step), LONGEST_STEP
        for row in range(len(x)):
            moves[row] = dot(x[row], step) + shift
            longest = max(longest, abs(moves[row]))
        share, gain = LONGEST_STEP / longest if is_risk else 1.0, slopes * slopes / total
        for j in range(columns):
            coefficients[j] += share * step[j]
            gain += step[j] * dot(gram[j], step)
        coefficients[columns] += share * shift
        for row in range(len(x)):
            scores[row] += share * moves[row]
        steps = steps - 1 if is_risk and gain >= NEGLIGIBLE_GAIN else 0
        if gain > SLOW_PROGRESS * last_gain:
            return steps, gain
        last_gain = gain
    return steps, last_gain


@vector_kernel
def _solve(root: Floats, right: Floats, out: Floats) -> None:
    """root × rootᵀ × out = right, for a lower triangle."""
    for j in range(len(out)):
        out[j] = (right[j] - dot(root[j, :j], out)) / root[j, j]
    for j in range(len(out) - 1, -1, -1):
        value = out[j] = out[j] / root[j, j]
        for k in range(j):
            out[k] -= value * root[j, k]
