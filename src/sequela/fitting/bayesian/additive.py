"""An additive model that learns how much to shrink each predictor, and what it says about their relevance."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.data.sample import Sample
from sequela.fitting.bases import CURVE, MISSING, NUMBER, ON_A_BASIS, Basis, evenly_spaced
from sequela.fitting.bayesian.posterior import Posterior, Prior, fit_posterior
from sequela.fitting.learner import Fitted, Learner, Setting
from sequela.fitting.likelihood import Likelihood
from sequela.model.forms.form import Form, chain
from sequela.model.forms.linear import line

ROWS_FOR_SPREADS = 4000
GUIDE_SWEEPS = 80
MOST_AXES = 100


def additive_prior(basis: Basis) -> Prior:
    """Three families: a predictor's trend (its levels, or its value and rank), its blanks, and its bends."""
    bends = np.maximum(basis.roles - CURVE, 0)
    families = np.select([basis.roles == MISSING, bends > 0], [1, 2], 0)
    has_rank = np.isin(basis.sources, basis.sources[basis.roles == CURVE])
    scales = np.where(has_rank & (families == 0), np.sqrt(0.5), np.sqrt(2 / np.maximum(bends + 1, 2)))
    return Prior(3 * basis.sources + families, families, scales)


@dataclass(frozen=True, eq=False)
class Axes:
    """One direction in the basis for each marker and number, the most relevant first."""

    directions: Floats
    """basis × axes. A number's is the mean of its value and its rank, which tames a skewed one."""
    slopes: Floats
    """The size of the outcome's change along each, allowing for what the rows cannot yet show."""
    spreads: Floats
    sources: Ints

    @property
    def effects(self) -> Floats:
        return self.slopes * self.spreads

    def weighted(self) -> Floats:
        """Directions that stretch with relevance, and along which the rows' variances add up to 1."""
        weights = np.sqrt(self.slopes)
        return self.directions * weights / np.linalg.norm(weights * self.spreads)


@dataclass(frozen=True, eq=False)
class AdditiveFit:
    basis: Basis
    x: Floats
    """The training rows in the basis."""
    likelihood: Likelihood
    posterior: Posterior

    @classmethod
    def of(cls, basis: Basis, sample: Sample, sweeps: int, seed: int) -> Self:
        return sample.once(cls._fit, basis, sweeps, seed)

    @classmethod
    def _fit(cls, sample: Sample, basis: Basis, sweeps: int, seed: int) -> Self:
        rows, x = basis.expanded(sample, seed)
        likelihood = Likelihood.of(rows)
        return cls(basis, x, likelihood, fit_posterior(x, likelihood, additive_prior(basis), sweeps, seed))

    @classmethod
    def guide(cls, basis: Basis, sample: Sample, seed: int) -> Self:
        """A rough fit, which is enough to steer another model."""
        return cls.of(basis, sample, GUIDE_SWEEPS, seed)

    def form(self, score: Form) -> Form:
        """From coded columns to predictions, given a form from the basis to the linear score."""
        return chain(self.basis.form, score, self.likelihood.link)

    @cached_property
    def scores(self) -> Floats:
        return self.x @ self.posterior.coefficients + self.posterior.intercept

    @cached_property
    def some_rows(self) -> Floats:
        return evenly_spaced(self.x, ROWS_FOR_SPREADS)

    def spread_of_sums(self, labels: Ints, count: int) -> Floats:
        """For each label, the standard deviation of the part of the score from the columns that carry it."""
        parts = np.zeros((count, len(self.some_rows)))
        for label, column, coefficient in zip(
            labels, self.some_rows.T, self.posterior.coefficients, strict=True
        ):
            parts[label] += coefficient * column
        return parts.std(axis=1)

    @cached_property
    def axes(self) -> Axes:
        roles, sources = self.basis.roles, self.basis.sources
        # The linear columns come first, and each curve counts towards its number's column.
        owners, count = np.arange(len(roles)), int((roles < CURVE).sum())
        numbers = np.flatnonzero(roles == NUMBER)
        owners[count:] = numbers[np.searchsorted(sources[numbers], sources[count:])]
        variances = self.some_rows.var(axis=0)
        doubts = np.bincount(owners, self.posterior.variances * variances, count)
        effects = np.sqrt(self.spread_of_sums(owners, count) ** 2 + doubts / 2)
        chosen = np.argsort(-effects, kind="stable")[:MOST_AXES]
        chosen = chosen[(effects[chosen] > 0) & (variances[chosen] > 1e-12)]
        directions = ((owners[:, None] == chosen) & (roles <= CURVE)[:, None]).astype(float)
        directions /= directions.sum(axis=0)
        spreads = np.sqrt(variances[chosen])
        return Axes(directions, effects[chosen] / spreads, spreads, sources[chosen])


@dataclass(frozen=True, eq=False)
class AdditiveModel(Learner):
    """A sum of one smooth function of each predictor. The only setting is the sampler's number of sweeps."""

    basis: Basis
    name: str = "additive"
    title: str = "Bayesian additive model"
    family = ON_A_BASIS
    usual: ClassVar[Setting] = {"sweeps": 160}

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return [dict(self.usual)]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        fit = AdditiveFit.of(self.basis, sample, setting["sweeps"], seed)
        return Fitted(fit.form(line(fit.posterior.coefficients, fit.posterior.intercept)))
