"""A small network on inputs that the additive model has weighted by their relevance."""

from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.errors import LearnerError
from sequela.data.sample import Sample
from sequela.fitting.bases import ON_A_BASIS, Basis
from sequela.fitting.bayesian.additive import AdditiveFit
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.network import Training, Weights, tile, train
from sequela.model.forms.form import Form, Join, chain
from sequela.model.forms.linear import Linear, line

STEPS = 80
DECAYS = (12.0, 6.0, 3.0, 1.5)
INPUT_SPREAD = 3.0
STARTING_RANGE = 0.3


@dataclass(frozen=True, eq=False)
class GuidedNetwork(Learner):
    """One layer of tanh units. Weight decay then shrinks irrelevant inputs most.

    A setting's "decay" is relative to the noise that the additive model leaves, so it suits any outcome.
    """

    basis: Basis
    units: int
    name: str = "network"
    title: str = "Neural network"
    family = ON_A_BASIS

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return [{"decay": decay} for decay in DECAYS[:count]]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        return Fitted(chain(self.basis.form, self._forms(sample, [setting], seed)[0]))

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        forms = self._forms(sample, settings, seed)
        predictions = chain(self.basis.form, Join(tuple(forms))).predict(new_x)
        return Search(predictions.T[:, :, None], lambda k: chain(self.basis.form, forms[k]))

    def _forms(self, sample: Sample, settings: list[Setting], seed: int) -> list[Form]:
        """From the basis to predictions."""
        guide = AdditiveFit.guide(self.basis, sample, seed)
        likelihood, inputs = guide.likelihood, INPUT_SPREAD * guide.axes.weighted()
        if not inputs.size:
            raise LearnerError("no predictor varies with the outcome")
        y, noise, unscale = likelihood.y, 1.0, chain()
        if not likelihood.is_risk:
            deviation = np.sqrt(likelihood.variance)
            y, unscale = (
                (y - likelihood.mean) / deviation,
                chain(line(np.array([deviation]), likelihood.mean)),
            )
            noise = 4 * np.var(y - guide.scores / deviation)
        rows, rng = tile(guide.x @ inputs, y, likelihood.mass), np.random.default_rng(seed)
        project = Linear(inputs, np.zeros(inputs.shape[1]))
        forms: list[Form] = []
        for setting in settings:
            decay = setting["decay"] * noise
            training = Training("log" if likelihood.is_risk else "squared", "tanh", decay, STEPS)
            weights = train(rows, Weights.uniform(inputs.shape[1], self.units, STARTING_RANGE, rng), training)
            forms.append(chain(project, training.form(weights), unscale))
        return forms
