"""The posterior mean of a regression in which each group of columns has its own, unknown, prior variance.

Groups of one family draw their variances from one distribution, which is learned too. So the fit acts like
ridge where many predictors matter a little, and like selection where a few matter a lot.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.randomness import new_stream
from sequela.fitting.bayesian.gibbs import SWEEPS_AT_ONCE, Families, Noise, Problem, State, run_chain
from sequela.fitting.likelihood import Likelihood, centred_gram

# The sizes that an effect may have, as powers of two of a score's deviation or of two logits.
SIZES = np.arange(-8.0, 1.5)
ROUNDS = 8
LONGEST_STEP = 2.0
SETTLED_LOGITS = 0.15
ALWAYS_LEARNED_GROUPS = 400
EXPECTED_EFFECTS = 10
SPREADS = (0.5, 1.0, 1.5)
# The share of a family that has no effect at all → the prior odds of that share.
ABSENT = {0.0: 1, 0.5: 0.5, 0.9: 0.25, 0.99: 0.1, 0.999: 0.1}


def _size_chances(centre: float, spread: float, absent: float) -> Floats:
    """The chance of no effect, then of each size, from a heavy-tailed bell."""
    bell = (1 + ((SIZES - centre) / spread) ** 2 / 3) ** -4
    return np.append(absent, (1 - absent) * bell / bell.sum()) + 1e-12


_CHOICES = list(itertools.product(SIZES[:-1], SPREADS, ABSENT))
DISTRIBUTIONS = np.column_stack([_size_chances(*choice) for choice in _CHOICES])
DISTRIBUTION_ODDS = np.array([ABSENT[absent] for *_, absent in _CHOICES])


@dataclass(frozen=True, eq=False)
class Prior:
    """One entry for each column."""

    groups: Ints
    """Columns with one number share a variance."""
    families: Ints
    scales: Floats
    """A factor on the column's prior standard deviation."""

    def __add__(self, other: "Prior") -> "Prior":
        """For two sets of columns side by side, which share no group or family."""
        return Prior(
            np.append(self.groups, other.groups + self.groups.max(initial=0) + 1),
            np.append(self.families, other.families + self.families.max(initial=0) + 1),
            np.append(self.scales, other.scales),
        )


@dataclass(frozen=True, eq=False)
class Posterior:
    coefficients: Floats
    intercept: float
    variances: Floats


def fit_posterior(
    x: Floats, likelihood: Likelihood, prior: Prior, sweeps: int, seed: int, start: Posterior | None = None
) -> Posterior:
    """A logistic likelihood is replaced by its quadratic expansion about the fit, until that settles.

    `start` is a fit on the leading columns. The first half of the sweeps only warm the sampler up.
    """
    if likelihood.is_constant or not x.shape[1]:
        return Posterior(np.zeros(x.shape[1]), likelihood.null_score, np.zeros(x.shape[1]))
    sampler = _Sampler(likelihood, prior, seed)
    scores = np.full(len(x), likelihood.null_score)
    if start:
        sampler.coefficients[: len(start.coefficients)] = start.coefficients
        scores = x @ sampler.coefficients + start.intercept
    sampler.expand_about(x, scores)
    fits = [sampler.run(sweeps // ROUNDS)]
    for turn in range(1, ROUNDS):
        if likelihood.is_risk:
            moves = x @ fits[-1].coefficients + fits[-1].intercept - scores
            if np.sqrt(np.mean(moves**2)) > SETTLED_LOGITS or np.abs(moves).max() > LONGEST_STEP:
                # Full steps would swing for ever about a level in which every patient has the event.
                scores = scores + np.clip(moves, -LONGEST_STEP, LONGEST_STEP) * min(3 / turn, 1)
                sampler.expand_about(x, scores)
        fits.append(sampler.run(sweeps // ROUNDS))
    kept = fits[ROUNDS // 2 :]
    return Posterior(
        np.mean([fit.coefficients for fit in kept], axis=0),
        float(np.mean([fit.intercept for fit in kept])),
        np.mean([fit.variances for fit in kept], axis=0),
    )


class _Sampler:
    def __init__(self, likelihood: Likelihood, prior: Prior, seed: int) -> None:
        self.likelihood, self.rng, self.stream = likelihood, np.random.default_rng(seed), new_stream(seed)
        self.order = np.argsort(prior.groups, kind="stable")
        self.scales = prior.scales[self.order]
        self.starts = np.append(np.unique(prior.groups[self.order], return_index=True)[1], len(self.order))
        self.families = _families(prior.families[self.order][self.starts[:-1]], len(likelihood.y))
        self.variances = np.append(0, 4**SIZES) * (4 if likelihood.is_risk else likelihood.variance)
        self.noise = np.array([1.0 if likelihood.is_risk else likelihood.variance])
        self.coefficients = np.zeros(len(self.order))

    def expand_about(self, x: Floats, scores: Floats) -> None:
        """Set up the least-squares problem that matches the likelihood near these scores."""
        slopes, weights = self.likelihood.derivatives(scores)
        working = scores + slopes / np.maximum(weights, 1e-300)
        columns, self.means = _compress(np.column_stack([x, working]), weights)
        self.target, columns = columns[-1].copy(), columns.take(self.order, axis=0)
        columns *= self.scales[:, None]
        self.rotations = []
        sizes = np.diff(self.starts)
        for size in np.unique(sizes[sizes > 1]):
            spans = self.starts[:-1][sizes == size, None] + np.arange(size)
            blocks = columns[spans]
            rotations = np.linalg.eigh(blocks @ blocks.swapaxes(1, 2))[1]
            columns[spans] = rotations.swapaxes(1, 2) @ blocks
            self.rotations.append((spans, rotations))
        self.problem = Problem(columns, np.einsum("ij,ij->i", columns, columns), self.starts, self.variances)

    def run(self, sweeps: int) -> Posterior:
        """Carry the chain on, and average over these sweeps."""
        drawn = self.coefficients[self.order] / self.scales
        for spans, rotations in self.rotations:
            drawn[spans] = _each_times(rotations.swapaxes(1, 2), drawn[spans])
        residuals = self.target - drawn.dot(self.problem.columns)
        evidence = np.empty((len(self.starts) - 1, len(self.variances)))
        state = State(drawn, residuals, evidence, *np.zeros((2, len(drawn))))
        renewals = 0 if self.likelihood.is_risk else -(-sweeps // SWEEPS_AT_ONCE)
        chi_squares = self.rng.chisquare(self.likelihood.mass.sum(), renewals)
        noise = Noise(self.noise, self.likelihood.variance, chi_squares)
        normals = self.rng.standard_normal((sweeps, len(drawn)))
        run_chain(self.problem, state, self.families, noise, normals, self.stream)
        means = state.coefficient_sums / sweeps
        variances = np.maximum(state.square_sums / sweeps - means**2, 0)
        for spans, rotations in self.rotations:
            drawn[spans] = _each_times(rotations, drawn[spans])
            means[spans] = _each_times(rotations, means[spans])
            variances[spans] = _each_times(rotations**2, variances[spans])
        back = np.argsort(self.order)
        self.coefficients, means = (drawn * self.scales)[back], (means * self.scales)[back]
        intercept = self.means[-1] - self.means[:-1] @ means
        return Posterior(means, intercept, (variances * self.scales**2)[back])


def _families(labels: Ints, rows: int) -> Families:
    names, of_groups = np.unique(labels, return_inverse=True)
    if len(labels) <= max(rows, ALWAYS_LEARNED_GROUPS):
        chances = DISTRIBUTIONS @ DISTRIBUTION_ODDS / DISTRIBUTION_ODDS.sum()
        choices = DISTRIBUTIONS, np.log(DISTRIBUTION_ODDS)
    else:
        # With many more groups than rows, a family's updates overshoot and never settle.
        chances = _size_chances(-2.0, 1.0, 1 - EXPECTED_EFFECTS / len(labels))
        choices = np.empty((len(chances), 0)), np.empty(0)
    return Families(of_groups, np.tile(chances, (len(names), 1)), *choices)


def _each_times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]


def _compress(x: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """columns × as few rows as give the same centred, weighted cross-products; and the columns' means."""
    if len(x) <= 1.5 * x.shape[1]:
        means = weights @ x / weights.sum()
        columns = np.subtract(x.T, means[:, None], order="C")
        columns *= np.sqrt(weights)
        return columns, means
    gram, means = centred_gram(x, weights)
    gram[np.diag_indices_from(gram)] += 1e-9 * np.diag(gram) + 1e-100
    return np.asarray(np.linalg.cholesky(gram), dtype=float), means
