"""The Gibbs sampler's inner loop, for least squares on groups of columns that are orthogonal within."""

from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import vector_kernel
from sequela.core.randomness import Stream, uniform


class Problem(NamedTuple):
    columns: Floats
    """columns × rows. Those of group g are starts[g]:starts[g + 1]."""
    squares: Floats
    """Each column's sum of squares."""
    starts: Ints
    variances: Floats
    """The prior variances among which a group chooses."""


class State(NamedTuple):
    coefficients: Floats
    residuals: Floats
    evidence: Floats
    """groups × variances: the log likelihood of each choice at the last sweep, less its determinant."""
    coefficient_sums: Floats
    """Conditional means, added up over sweeps. They vary less than the draws do."""
    square_sums: Floats


@vector_kernel
def sweep(
    problem: Problem, state: State, log_odds: Floats, noise: float, normals: Floats, stream: Stream
) -> None:
    """For each row of `normals`, draw every group's variance, its coefficients integrated out, then those.

    `log_odds` (groups × variances) holds the terms that do not depend on the outcome.
    """
    columns, squares, starts, variances = problem
    coefficients, residuals, evidence, coefficient_sums, square_sums = state
    pulls, chances = np.empty(len(squares)), np.empty(len(variances))
    for turn in range(len(normals)):
        for group in range(len(starts) - 1):
            for k in range(len(variances)):
                evidence[group, k] = 0.0
            for j in range(starts[group], starts[group + 1]):
                pull = squares[j] * coefficients[j]
                for row in range(len(residuals)):
                    pull += columns[j, row] * residuals[row]
                pulls[j] = pull
                for k in range(len(variances)):
                    evidence[group, k] += (
                        0.5 * pull * pull / noise * variances[k] / (noise + variances[k] * squares[j])
                    )
            for k in range(len(variances)):
                chances[k] = evidence[group, k] + log_odds[group, k]
            variance = variances[_draw(chances, stream)]
            for j in range(starts[group], starts[group + 1]):
                share = variance / (noise + variance * squares[j])
                mean = share * pulls[j]
                coefficient_sums[j] += mean
                square_sums[j] += mean * mean + share * noise
                change = mean + np.sqrt(share * noise) * normals[turn, j] - coefficients[j]
                if change != 0:
                    coefficients[j] += change
                    for row in range(len(residuals)):
                        residuals[row] -= change * columns[j, row]


@vector_kernel
def _draw(chances: Floats, stream: Stream) -> int:
    """An index with these unnormalised log chances, which are overwritten."""
    top, total = chances[0], 0.0
    for k in range(len(chances)):
        top = max(top, chances[k])
    for k in range(len(chances)):
        total += np.exp(chances[k] - top) if chances[k] > top - 12 else 0.0
        chances[k] = total
    point, chosen = total * uniform(stream), 0
    for k in range(len(chances) - 1):
        chosen += chances[k] <= point
    return chosen
