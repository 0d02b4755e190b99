"""The second paper's back-propagation network, with the model and search space of R's nnet under caret."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.sample import Sample
from sequela.fitting.learner import Fitted, Learner, Setting
from sequela.fitting.network.training import Training, Weights, tile, train
from sequela.fitting.preparation import dummies, fill, prepare, standardise
from sequela.model.forms.form import chain


@dataclass(frozen=True)
class NeuralNetwork(Learner):
    """Logistic units on standardised dummies. A setting has "units" and "decay", which covers biases too."""

    name = "network"
    title = "Neural network"

    steps: int = 100
    starting_range: float = 0.7

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return [{"units": int(rng.integers(1, 21)), "decay": 10 ** rng.uniform(-5, 1)} for _ in range(count)]

    def shared_work(self, setting: Setting) -> Hashable:
        return setting["units"]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        design = prepare(sample, fill, dummies, standardise)
        x = design.sample.x
        training = Training("log", "logistic", setting["decay"], self.steps, decay_biases=True)
        rng = np.random.default_rng(seed)
        start = Weights.uniform(x.shape[1], setting["units"], self.starting_range, rng)
        # A constant column's weights would keep their random start, and pass for importance.
        start.hidden[:, 1:] *= x.any(axis=0)
        weights = train(tile(x, sample.y, sample.mass), start, training)
        importance = design.by_source(garson_importance(weights), len(sample.columns))
        return Fitted(chain(design.form, training.form(weights)), importance)


def garson_importance(weights: Weights) -> Floats:
    """Each input's share of every unit's absolute input weights, summed over the units."""
    sizes = np.abs(weights.hidden[:, 1:])
    return (sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1e-300)).sum(axis=0)
