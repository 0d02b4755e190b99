"""The additive model again, with further columns through which its predictors may interact."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.data.sample import Sample
from sequela.fitting.bayesian.additive import AdditiveFit, AdditiveModel, Axes, additive_prior
from sequela.fitting.bayesian.posterior import Prior, fit_posterior
from sequela.fitting.learner import Fitted, Setting
from sequela.model.forms.basis import VALUE, Terms
from sequela.model.forms.form import Form, WeightedSum, chain
from sequela.model.forms.linear import Linear, Link, line

BEND_SHARES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
BIAS_SPREAD = 0.7


@dataclass(frozen=True, eq=False)
class Extra:
    """Columns to add to the basis: `form` of it, less the linear trend that the basis already holds."""

    form: Form
    trend: Floats
    """basis × columns."""
    prior: Prior


class _Extended(AdditiveModel):
    @abstractmethod
    def _extra(self, guide: AdditiveFit, setting: Setting, rng: np.random.Generator) -> Extra: ...

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        guide = AdditiveFit.guide(self.basis, sample, seed)
        if not guide.posterior.coefficients.any():
            return Fitted(guide.form(line(guide.posterior.coefficients, guide.posterior.intercept)))
        extra = self._extra(guide, setting, np.random.default_rng(seed))
        x = np.column_stack([guide.x, extra.form.predict(guide.x) - guide.x @ extra.trend])
        prior = additive_prior(self.basis) + extra.prior
        fit = fit_posterior(x, guide.likelihood, prior, setting["sweeps"], seed, guide.posterior)
        additive, rest = np.split(fit.coefficients, [len(self.basis)])
        parts = line(additive - extra.trend @ rest, fit.intercept), chain(extra.form, line(rest, 0))
        return Fitted(guide.form(WeightedSum(parts, np.ones(2))))


@dataclass(frozen=True, eq=False)
class PairwiseModel(_Extended):
    """Adds up to "pairs" products of two predictors.

    They are those of the strongest predictors, and any that the residuals single out beyond chance.
    """

    name: str = "pairwise"
    title: str = "Bayesian pairwise model"
    usual: ClassVar[Setting] = {"sweeps": 160, "pairs": 100}

    def _extra(self, guide: AdditiveFit, setting: Setting, rng: np.random.Generator) -> Extra:
        axes = guide.axes
        first, second = np.nonzero(np.triu(axes.sources[:, None] != axes.sources))
        promise = np.sqrt(axes.effects[first] * axes.effects[second])
        promise /= promise.max(initial=0)
        evident = _evident_pairs(guide, axes, first, second)[: setting["pairs"] // 2]
        promise[evident] = 1
        chosen = np.argsort(-promise, kind="stable")[: setting["pairs"]]
        terms = Terms.of([[(first[k], VALUE, 0.0), (second[k], VALUE, 0.0)] for k in chosen])
        form = chain(Linear(axes.directions, np.zeros(len(axes.sources))), terms)
        prior = Prior(np.arange(len(chosen)), np.isin(chosen, evident).astype(np.int64), promise[chosen])
        return Extra(form, np.zeros((len(self.basis), len(chosen))), prior)


def _evident_pairs(guide: AdditiveFit, axes: Axes, first: Ints, second: Ints) -> Ints:
    """The pairs whose product's score test exceeds the largest to be expected by chance, strongest first."""
    x = guide.x @ axes.directions
    slopes, curvatures = guide.likelihood.derivatives(guide.scores)
    x -= curvatures @ x / curvatures.sum()
    # Taking the larger of the expected and the observed variance keeps one odd row from passing the test.
    expected = curvatures * (slopes @ slopes / curvatures.sum())
    variances = np.maximum(*((x**2).T * weights @ x**2 for weights in (expected, slopes**2)))
    tests = ((x.T * slopes @ x) ** 2 / np.maximum(variances, 1e-300))[first, second]
    return np.argsort(-tests, kind="stable")[: (tests > 2 * np.log(len(tests) + 100)).sum()]


@dataclass(frozen=True, eq=False)
class KernelModel(_Extended):
    """Adds a Gaussian process, by this many random "features", and a bend in the additive score itself.

    The features are hinges along random directions, which lean towards the relevant predictors. The bend
    suits a score with a floor or a ceiling.
    """

    name: str = "kernel"
    title: str = "Bayesian kernel model"
    usual: ClassVar[Setting] = {"sweeps": 160, "features": 96}

    def _extra(self, guide: AdditiveFit, setting: Setting, rng: np.random.Generator) -> Extra:
        axes, rows, features = guide.axes, guide.some_rows, setting["features"]
        score = guide.posterior.coefficients[:, None] / (rows @ guide.posterior.coefficients).std()
        inputs = np.column_stack([axes.weighted(), score])
        is_bend = np.arange(features + len(BEND_SHARES)) >= features
        # Coarse directions are as random as fine ones, and take far less room in a model file.
        directions = rng.choice([-1.0, 1.0], (inputs.shape[1], len(is_bend))) * ~is_bend
        directions[-1] = is_bend
        biases = np.append(
            rng.normal(0, BIAS_SPREAD, features), -np.quantile(rows @ score, BEND_SHARES).round(1)
        )
        form = chain(Linear(inputs, np.zeros(inputs.shape[1])), Linear(directions, biases), Link("relu"))
        hinges = form(rows)
        trend = np.column_stack(
            [_trend(rows, axes.directions, hinges[:, ~is_bend]), _trend(rows, score, hinges[:, is_bend])]
        )
        variances, groups = (hinges - rows @ trend).var(axis=0), is_bend.astype(np.int64)
        scales = 1 / np.sqrt(np.bincount(groups, variances) + 1e-3)
        return Extra(form, trend, Prior(groups, groups, scales[groups]))


def _trend(rows: Floats, directions: Floats, columns: Floats) -> Floats:
    """basis × columns: the part of each column that is linear along these directions."""
    along = rows @ directions
    along -= along.mean(axis=0)
    return directions @ np.linalg.solve(along.T @ along + np.eye(along.shape[1]), along.T @ columns)
