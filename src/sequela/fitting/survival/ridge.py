"""Proportional hazards with a ridge penalty, whose strength the rows themselves can choose."""

from typing import NamedTuple

import numpy as np
import scipy

from sequela.core.arrays import Floats
from sequela.fitting.likelihood import centred_gram
from sequela.fitting.survival.partial_likelihood import PartialLikelihood

# Each is one over the prior variance of a log hazard ratio.
PENALTIES = 2.0 ** np.arange(14, -1, -1)
# A column's effect may be so large that the evidence first falls a little and only then rises.
PATIENCE = 3.0


class RidgeFit(NamedTuple):
    coefficients: Floats
    evidence: float
    """The log of the Bayes factor against a model with no predictors, by Laplace's approximation."""


def fit_ridge(x: Floats, likelihood: PartialLikelihood, penalty: float | None = None) -> RidgeFit:
    """Maximise the log likelihood − ½ penalty × Σ coefficient², by default at the likeliest penalty."""
    if likelihood.is_constant or not x.shape[1]:
        return RidgeFit(np.zeros(x.shape[1]), 0.0)
    null = likelihood.evaluate(np.zeros(len(x)))
    curvatures, axes = _principal_axes(x, null.expected)

    def solve(penalty: float, start: Floats, tolerance: float) -> RidgeFit:
        # On these axes and scales the problem is nearly round, so a few gradients solve it.
        scales = 1 / np.sqrt(curvatures + penalty)

        def objective(place: Floats) -> tuple[float, Floats]:
            along = place * scales
            here = likelihood.evaluate(x @ (axes @ along))
            slopes = (likelihood.mass * likelihood.y - here.expected) @ x @ axes
            loss = null.log_likelihood - here.log_likelihood + penalty * along @ along / 2
            return float(loss), (penalty * along - slopes) * scales

        options = {"gtol": tolerance, "ftol": 0.0, "maxiter": 200}
        found = scipy.optimize.minimize(
            objective, start @ axes / scales, jac=True, method="L-BFGS-B", options=options
        )
        return RidgeFit(axes @ (found.x * scales), -found.fun - np.log1p(curvatures / penalty).sum() / 2)

    last = best = RidgeFit(np.zeros(x.shape[1]), -np.inf)
    if penalty is None:
        penalty = PENALTIES[0]
        for tried in PENALTIES:
            last = solve(tried, last.coefficients, 0.05)
            if last.evidence > best.evidence:
                best, penalty = last, tried
            elif last.evidence < best.evidence - PATIENCE:
                break
    return solve(penalty, best.coefficients, 1e-4)


def _principal_axes(x: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted sums of squares along each axis in which the rows vary, and those axes (p × k)."""
    if x.shape[1] > len(x):
        centred = (x - weights @ x / weights.sum()) * np.sqrt(weights[:, None])
        _, singular, rows = np.linalg.svd(centred, full_matrices=False)
        squares, axes = singular**2, rows.T
    else:
        squares, axes = np.linalg.eigh(centred_gram(x, weights)[0])
    return np.maximum(squares, 1e-9), axes
