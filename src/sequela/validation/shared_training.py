"""The allowance for folds that share training rows.

Held-out losses are not independent: patient i helps to predict patient j, and j helps to predict i. The usual
variance holds each of those two effects but not their covariance, which by Cauchy–Schwarz is at most their
variance, and equals it for a model that minimises the loss being measured. So the part of the usual variance
that is due to the noise of training is counted twice. That part is small for the RMSE of a stable model, and
nearly all of it for the AUC of a weak one or for the difference between two like models.

The noise of training is the jackknife spread of the folds' models. Adding it to the held-out predictions
shows how much of each measure's influence function it accounts for.
"""

import numpy as np

from sequela.core.arrays import Floats
from sequela.validation.calibration import link
from sequela.validation.estimates import Statistic
from sequela.validation.observations import Observations


def retrained(
    seen: Observations, predicted: Floats, refits: Floats, held_out_share: float, rng: np.random.Generator
) -> Floats:
    """The predictions, moved as far as other training rows would move them.

    `refits` is folds × rows: every fold's predictions for some of the cohort.
    """
    forward, back = link(seen)
    scores = forward(refits)
    # The folds' training sets differ only in the share held out, which the jackknife scales up.
    noise = (scores - scores.mean(axis=0)) / np.sqrt(held_out_share)
    return back(forward(predicted) + rng.choice(noise.ravel(), len(predicted)))


def training_variance(statistic: Statistic, after_retraining: Statistic) -> float:
    return float(np.nan_to_num((after_retraining - statistic).variance))


def widened(statistic: Statistic, training_variance: float) -> Statistic:
    """Its variance grows by the training variance, and at most doubles."""
    if not statistic.variance > 0:
        return statistic
    return statistic.mapped(statistic.value, np.sqrt(1 + min(training_variance / statistic.variance, 1)))
