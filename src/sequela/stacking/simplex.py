"""The exact minimum of a convex quadratic over weights that are non-negative and sum to one."""

import numpy as np

from sequela.core.arrays import Bools, Floats

TOLERANCE = 1e-12


def simplex_minimum(quadratic: Floats, linear: Floats) -> Floats:
    """The w ≥ 0 with Σw = 1 that minimises ½ wᵀ·quadratic·w − linearᵀw, by an active-set method.

    For least squares on predictions P, quadratic = PᵀP and linear = Pᵀy; or, with less rounding, the same
    product of the errors P − y and zeros. The matrix may be singular: of identical members, the first gets
    the weight. A member left out has a weight of exactly zero.
    """
    scale = max(np.abs(quadratic).max(), np.abs(linear).max(), 1e-300)
    quadratic, linear = quadratic / scale, linear / scale
    weights = np.zeros(len(linear))
    weights[(np.diag(quadratic) / 2 - linear).argmin()] = 1
    # Each round lowers the objective, so none repeats; the limit only stops a cycle of rounding errors.
    for _ in range(20 * len(linear)):
        slopes = quadratic @ weights - linear
        free = weights > 0
        entering = np.where(free, np.inf, slopes).argmin()
        if free.all() or slopes[entering] >= slopes @ weights - TOLERANCE:
            break
        free[entering] = True
        weights = _descend_on_face(quadratic, linear, weights, free)
    return weights / weights.sum()


def _descend_on_face(quadratic: Floats, linear: Floats, weights: Floats, free: Bools) -> Floats:
    """Move towards the minimum over the free members, releasing each one whose weight reaches zero."""
    while True:
        size = int(free.sum())
        system = np.ones((size + 1, size + 1))
        # Along a flat direction the ridge gives a very long step, which the boundary then cuts short.
        system[:size, :size] = quadratic[np.ix_(free, free)] + TOLERANCE / 100 * np.eye(size)
        system[size, size] = 0
        step = np.zeros(len(weights))
        step[free] = np.linalg.solve(system, np.append((linear - quadratic @ weights)[free], 0))[:size]
        reach = np.divide(weights, -step, out=np.full(len(step), np.inf), where=step < 0)
        leaving = reach.argmin()
        weights = np.maximum(weights + min(reach[leaving], 1) * step, 0)
        if reach[leaving] > 1:
            return weights
        weights[leaving], free[leaving] = 0, False
