"""Bayesian ridge regression: the penalty that maximises the evidence, by MacKay's updates."""

from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.sample import Sample
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.moments import Moments
from sequela.fitting.preparation import fill, one_hot, prepare, unit_range
from sequela.model.forms.form import chain

PRIORS = ("alpha_1", "alpha_2", "lambda_1", "lambda_2")
MOST_UPDATES = 300
TOLERANCE = 1e-5


@dataclass(frozen=True)
class BayesianRidge(Learner):
    """On columns scaled from 0 to 1.

    A setting holds the shapes and rates of the gamma priors on the precisions of the noise and of the
    coefficients, under scikit-learn's names. They refer to the outcome scaled to variance 1.
    """

    name = "bayesian_ridge"
    title = "Bayesian ridge"

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return [{prior: 10 ** rng.uniform(-6, 0) for prior in PRIORS} for _ in range(count)]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        search = self.search(sample, [setting], sample.x[:0], seed)
        assert search.form
        return Fitted(search.form(0))

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        design = prepare(sample, fill, one_hot, unit_range)
        moments = Moments.of(design.sample)
        priors = np.array([[setting[prior] for setting in settings] for prior in PRIORS])
        coefficients = moments.ridge(_best_penalties(moments, sample.mass.sum(), priors))
        predictions = moments.form(coefficients)(design.form(new_x)).T[..., None]
        return Search(predictions, lambda k: chain(design.form, moments.form(coefficients[[k]])))


def _best_penalties(moments: Moments, rows: float, priors: Floats) -> Floats:
    """All settings at once, on one eigendecomposition, in the scale of `Moments.ridge`."""
    noise_shape, noise_rate, weight_shape, weight_rate = priors
    variances, _, with_y = moments.spectrum
    signal = with_y**2 / (moments.y_variance or 1.0)
    penalties = np.full(priors.shape[1], 1 / rows)
    for _ in range(MOST_UPDATES):
        inverse = 1 / (variances + penalties[:, None])
        degrees, size = inverse @ variances, inverse**2 @ signal
        error = rows * np.maximum(1 - inverse @ signal - penalties * size, 0)
        weight_precision = (degrees + 2 * weight_shape) / (size + 2 * weight_rate)
        noise_precision = (np.maximum(rows - degrees, 0) + 2 * noise_shape) / (error + 2 * noise_rate)
        before, penalties = penalties, weight_precision / noise_precision / rows
        if (np.abs(penalties - before) <= TOLERANCE * before).all():
            break
    return penalties
