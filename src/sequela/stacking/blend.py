"""Weighing members by their held-out predictions, and correcting the blend's calibration slope.

Both steps maximise a likelihood (normal for a score; binomial, under any censoring weights, for a risk)
times a prior. The prior has a fixed strength, so it steadies a small cohort and yields to a large one.
"""

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.sample import Sample
from sequela.model.forms.form import Chain, chain
from sequela.model.forms.linear import Linear, Link, logistic, logit
from sequela.stacking.simplex import simplex_minimum

PULL_TO_EQUAL = 30.0
LEAST_WEIGHT = 0.02
# An average of shrunken members is a little timid, and the inner folds hide this: each of their predictions
# comes from a single fold model, which is noisier than the mean of them all.
EXPECTED_SLOPE = 1.1
SLOPE_DEVIATION = 0.15
SCORING_STEPS = 4


def blend_weights(held_out: Floats, sample: Sample) -> Floats:
    """Weights that sum to 1, for members × n × h predictions. One that adds too little gets exactly 0."""
    kept = np.ones(len(held_out), dtype=bool)
    weights = np.zeros(len(held_out))
    while True:
        weights[kept] = _pulled_weights(held_out[kept], sample)
        slight = kept & (weights < min(LEAST_WEIGHT, weights.max()))
        if not slight.any():
            return weights
        kept &= ~slight
        weights[slight] = 0


def _pulled_weights(held_out: Floats, sample: Sample) -> Floats:
    members = len(held_out)
    errors = (held_out - sample.outcome.targets).reshape(members, -1)
    weights = np.full(members, 1 / members)
    for _ in range(SCORING_STEPS):
        precisions = _mass(sample) / _variances(np.tensordot(weights, held_out, 1), sample)
        information = errors * precisions.ravel() @ errors.T
        weights = simplex_minimum(information + 2 * PULL_TO_EQUAL * np.eye(members), np.zeros(members))
    return weights


def recalibration(held_out: Floats, sample: Sample) -> Chain:
    """The form that stretches or shrinks n × h predictions about the mean, on the logit scale for risks."""
    outcome, mass = sample.outcome, _mass(sample)
    to_scale, from_scale = (logit, logistic) if outcome.is_risk else (np.asarray, np.asarray)
    centre = to_scale((mass * outcome.targets).sum(axis=0) / mass.sum(axis=0))
    distances, slope = to_scale(held_out) - centre, 1.0
    for _ in range(SCORING_STEPS):
        predictions = from_scale(centre + slope * distances)
        variances = _variances(predictions, sample)
        gradients = distances * (variances if outcome.is_risk else 1)
        pull = (mass * gradients * (outcome.targets - predictions) / variances).sum()
        information = (mass * gradients**2 / variances).sum()
        step = (pull + (EXPECTED_SLOPE - slope) / SLOPE_DEVIATION**2) / (information + 1 / SLOPE_DEVIATION**2)
        slope = max(slope + step, 0.0)
    stretch = Linear(slope * np.eye(len(centre)), (1 - slope) * centre)
    if not outcome.is_risk:
        return chain(stretch)
    return chain(Link("logit"), stretch, Link("logistic"), Link("running maximum"))


def _mass(sample: Sample) -> Floats:
    """A row counts once, however many horizons it is predicted at."""
    weights = sample.outcome.weights
    return sample.counts[:, None] * weights / weights.shape[1]


def _variances(predictions: Floats, sample: Sample) -> Floats:
    if sample.outcome.is_risk:
        return np.maximum(predictions * (1 - predictions), 1e-4)
    return np.full((1, 1), max(np.average(sample.outcome.loss(predictions), weights=sample.counts), 1e-200))
