"""Logistic regression by Newton's method: the solver behind every logistic fit."""

import numpy as np
import scipy.linalg

from sequela.core.arrays import Floats
from sequela.model.forms.linear import logistic

# Keeps the equations solvable when columns are collinear or separate the classes.
JITTER = 1e-10


def fit_logistic(
    x: Floats,
    y: Floats,
    mass: Floats,
    penalty: float | Floats = 0.0,
    *,
    offset: float | Floats = 0.0,
    start: Floats | None = None,
    most_steps: int = 25,
    tolerance: float = 1e-8,
) -> tuple[Floats, Floats]:
    """Minimise Σ mass × log loss + ½ Σ penalty × coefficient², with an unpenalised intercept.

    Returns the intercept followed by the coefficients, and the information matrix in that order. Under
    separation the steps simply run out, as in R's `glm`.
    """
    design = np.column_stack([np.ones(len(x)), x])
    ridge = np.concatenate([[0.0], np.broadcast_to(penalty, x.shape[1])])

    def evaluate(beta: Floats) -> tuple[float, Floats]:
        scores = design @ beta + offset
        loss = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores))) - y * scores
        return float(mass @ loss + ridge @ beta**2 / 2), logistic(scores)

    beta = np.zeros(design.shape[1]) if start is None else start
    if start is None:
        beta[0] = np.log((mass @ y + JITTER) / (mass @ (1 - y) + JITTER)) - np.mean(offset)
    loss, risk = evaluate(beta)
    for _ in range(most_steps):
        scaled = design * np.sqrt(mass * risk * (1 - risk))[:, None]
        information = scaled.T @ scaled
        information[np.diag_indices(len(beta))] += ridge + JITTER * (1e-3 + np.diag(information))
        gradient = design.T @ (mass * (y - risk)) - ridge * beta
        step = scipy.linalg.cho_solve(scipy.linalg.cho_factor(information), gradient, check_finite=False)
        if gradient @ step < tolerance * (loss + 0.1):
            return beta + step, information
        for _ in range(30):
            new_loss, risk = evaluate(beta + step)
            if new_loss <= loss:
                break
            step /= 2
        beta, loss = beta + step, new_loss
    return beta, information
