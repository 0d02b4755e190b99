"""The Gibbs sampler's loops, for least squares on groups of columns that are orthogonal within."""

from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import vector_kernel
from sequela.core.randomness import Stream, uniform

SWEEPS_AT_ONCE = 10
# This many chances, each at least 1e-12, can be multiplied before a logarithm must be taken.
CHANCES_AT_ONCE = 16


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


class Families(NamedTuple):
    of_groups: Ints
    chances: Floats
    """families × variances."""
    distributions: Floats
    """variances × the distributions that a family may have. With none, `chances` stay as they are."""
    log_odds: Floats
    """Of each distribution, before the rows are seen."""


class Noise(NamedTuple):
    variance: Floats
    """Its one value."""
    prior: float
    chi_squares: Floats
    """One draw for each `SWEEPS_AT_ONCE` sweeps. With none, the variance is known."""


@vector_kernel
def run_chain(
    problem: Problem, state: State, families: Families, noise: Noise, normals: Floats, stream: Stream
) -> None:
    """A sweep for each row of `normals`; after every few, the families and the noise are renewed."""
    determinants, log_odds = np.empty(state.evidence.shape), np.empty(state.evidence.shape)
    for turn, done in enumerate(range(0, len(normals), SWEEPS_AT_ONCE)):
        if not turn or len(noise.chi_squares):
            _find_determinants(problem, noise.variance[0], determinants)
        for k in range(len(problem.variances)):
            for family in range(len(families.chances)):
                log_chance = np.log(families.chances[family, k])
                for group in range(len(log_odds)):
                    if families.of_groups[group] == family:
                        log_odds[group, k] = log_chance + determinants[group, k]
        sweep(problem, state, log_odds, noise.variance[0], normals[done : done + SWEEPS_AT_ONCE], stream)
        for family in range(len(families.chances) if len(families.log_odds) else 0):
            _learn_family(families, family, state.evidence, determinants)
        if len(noise.chi_squares):
            squares = noise.prior
            for residual in state.residuals:
                squares += residual * residual
            noise.variance[0] = squares / noise.chi_squares[turn]


@vector_kernel
def _find_determinants(problem: Problem, noise: float, determinants: Floats) -> None:
    for group in range(len(determinants)):
        for k, variance in enumerate(problem.variances):
            logs, product = 0.0, 1.0
            for j in range(problem.starts[group], problem.starts[group + 1]):
                product *= 1 + problem.squares[j] * variance / noise
                if product > 1e100:
                    logs, product = logs + np.log(product), 1.0
            determinants[group, k] = -0.5 * (logs + np.log(product))


@vector_kernel
def _learn_family(families: Families, family: int, evidence: Floats, determinants: Floats) -> None:
    """From its groups' evidence, which mixes far faster than from the variances that they drew."""
    variances, choices = families.distributions.shape
    odds, product, fits = families.log_odds.copy(), np.ones(choices), np.empty(choices)
    own, multiplied = np.empty(variances), 0
    for group in range(len(evidence)):
        if families.of_groups[group] == family:
            for k in range(variances):
                own[k] = evidence[group, k] + determinants[group, k]
            _normalise(own)
            for c in range(choices):
                fits[c] = 0.0
            for k in range(variances):
                for c in range(choices):
                    fits[c] += own[k] * families.distributions[k, c]
            for c in range(choices):
                product[c] *= fits[c]
            multiplied += 1
        if multiplied == CHANCES_AT_ONCE or group == len(evidence) - 1:
            for c in range(choices):
                odds[c], product[c] = odds[c] + np.log(product[c]), 1.0
            multiplied = 0
    _normalise(odds)
    for k in range(variances):
        chance = 0.0
        for c in range(choices):
            chance += odds[c] * families.distributions[k, c]
        families.chances[family, k] = chance


@vector_kernel
def _normalise(logs: Floats) -> None:
    """Turn log odds into chances, in place."""
    top, total = logs[0], 0.0
    for k in range(len(logs)):
        top = max(top, logs[k])
    for k in range(len(logs)):
        logs[k] = np.exp(logs[k] - top) if logs[k] > top - 50 else 0.0
        total += logs[k]
    for k in range(len(logs)):
        logs[k] /= total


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
