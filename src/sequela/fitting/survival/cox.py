"""Regressions on the hazard: cause-specific Cox models, and Fine and Gray's model."""

from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.sample import Sample
from sequela.fitting.bases import ON_A_BASIS, Basis
from sequela.fitting.bayesian.additive import additive_prior
from sequela.fitting.bayesian.posterior import fit_posterior
from sequela.fitting.learner import Fitted, Learner, Setting
from sequela.fitting.survival.causes import cause_specific, incidence, subdistribution
from sequela.fitting.survival.partial_likelihood import PartialLikelihood
from sequela.fitting.survival.ridge import fit_ridge
from sequela.model.forms.form import chain
from sequela.model.forms.incidence import Incidence
from sequela.model.forms.linear import Linear


@dataclass(frozen=True, eq=False)
class CauseSpecificCox(Learner):
    """A ridge Cox model for the event and one for the competing events, on all of the follow-up.

    Without the setting `penalty`, each cause takes the one for which its rows give the most evidence.
    """

    basis: Basis
    name: str = "cox"
    title: str = "Cause-specific Cox regression"
    family = ON_A_BASIS

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return [{}]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        return Fitted(chain(self.basis.form, *self.parts(sample, setting, seed)))

    def parts(self, sample: Sample, setting: Setting, seed: int) -> tuple[Linear, Incidence]:
        """From the basis to each cause's log hazard ratio, and from those to risks."""
        return sample.once(self._parts, seed, *setting.items())

    def _parts(self, sample: Sample, seed: int, *options: tuple[str, float]) -> tuple[Linear, Incidence]:
        rows, x = self.basis.expanded(sample, seed)
        causes, setting = self._causes(rows), dict(options)
        coefficients = np.column_stack([self._coefficients(x, cause, setting, seed) for cause in causes])
        return Linear(coefficients, np.zeros(len(causes))), incidence(rows, causes, x @ coefficients)

    def _causes(self, sample: Sample) -> list[PartialLikelihood]:
        return cause_specific(sample)

    def _coefficients(self, x: Floats, cause: PartialLikelihood, setting: Setting, seed: int) -> Floats:
        return fit_ridge(x, cause, setting.get("penalty")).coefficients


@dataclass(frozen=True, eq=False)
class AdditiveCox(CauseSpecificCox):
    """Each hazard is a sum of smooth curves, and each predictor is shrunk by as much as it deserves."""

    name: str = "additive_cox"
    title: str = "Bayesian additive Cox model"

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return [{"sweeps": 240}]

    def _coefficients(self, x: Floats, cause: PartialLikelihood, setting: Setting, seed: int) -> Floats:
        return fit_posterior(x, cause, additive_prior(self.basis), setting["sweeps"], seed).coefficients


@dataclass(frozen=True, eq=False)
class FineGray(CauseSpecificCox):
    """A ridge regression on the subdistribution hazard, which acts on the incidence directly."""

    name: str = "fine_gray"
    title: str = "Fine–Gray regression"

    def _causes(self, sample: Sample) -> list[PartialLikelihood]:
        return [subdistribution(sample)]
