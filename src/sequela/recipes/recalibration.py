"""Refitting only the level and the spread of a model's predictions."""

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.outcomes import Outcome
from sequela.fitting.logistic import fit_logistic
from sequela.model.forms.form import Form, chain
from sequela.model.forms.linear import Linear, Link, logit


def recalibration_line(predictions: Floats, outcome: Outcome) -> Linear:
    """One slope, and an intercept for each horizon; on the logit scale for a risk.

    The slope is never negative: a model that ranks these patients backwards becomes their average.
    """
    horizons = predictions.shape[1]
    values = (logit(predictions) if outcome.is_risk else predictions).ravel()
    later = np.tile(np.eye(horizons)[:, 1:], (len(predictions), 1))
    beta = _fit(np.column_stack([later, values - values.mean()]), outcome)
    if beta[-1] < 0:
        beta = np.append(_fit(later, outcome), 0.0)
    intercepts = beta[0] + np.append(0.0, beta[1:-1]) - beta[-1] * values.mean()
    return Linear(beta[-1] * np.eye(horizons), intercepts)


def recalibrated(form: Form, line: Linear, is_risk: bool) -> Form:
    if not is_risk:
        return chain(form, line)
    return chain(form, Link("logit"), line, Link("logistic"), Link("running maximum"))


def _fit(x: Floats, outcome: Outcome) -> Floats:
    y = outcome.targets.ravel()
    if outcome.is_risk:
        # A trace of ridge keeps the slope finite when a handful of events are perfectly ranked.
        return fit_logistic(x, y, outcome.weights.ravel(), 0.01)[0]
    return np.linalg.lstsq(np.column_stack([np.ones(len(x)), x]), y)[0]
