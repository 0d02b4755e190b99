"""Combining the members' importances into one ranking, and finding its knee."""

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.ranking import auc
from sequela.data.sample import Sample
from sequela.fitting.preparation import fill


def filter_importance(sample: Sample) -> Floats:
    """How well each column alone separates the classes, as max(AUC, 1 − AUC); categories count as codes."""
    areas = np.array([auc(cells, sample.y, sample.mass) for cells in fill(sample).sample.x.T])
    return np.maximum(areas, 1 - areas)


def aggregate_ranks(importances: Floats, coefficients: Floats) -> Floats:
    """p + 1 less each column's mean rank over the members (rows), weighted by |coefficient|."""
    ordered = np.sort(importances, axis=1)
    # Counting from the least important turns rank r into p + 1 − r; ties share their mean.
    places = [
        (np.searchsorted(order, values, "left") + np.searchsorted(order, values, "right") + 1) / 2
        for order, values in zip(ordered, importances, strict=True)
    ]
    return _shares(np.abs(coefficients)) @ np.array(places)


def aggregate_scores(importances: Floats, coefficients: Floats) -> Floats:
    """Each member's importances, less their minimum and summing to 100, weighted by |coefficient|."""
    scores = [100 * _shares(values - values.min()) for values in importances]
    return _shares(np.abs(coefficients)) @ np.array(scores)


def knee(values: Floats) -> int:
    """How many of these falling values lie up to the knee: the bend at which two lines fit them best."""
    if len(values) < 3:
        return len(values)
    misfits = [_misfit(values[:k]) + _misfit(values[k - 1 :]) for k in range(2, len(values))]
    return 2 + int(np.argmin(misfits))


def _misfit(values: Floats) -> float:
    """The total absolute residual from the least-squares line through equally spaced values."""
    positions = np.arange(len(values)) - (len(values) - 1) / 2
    return float(
        np.abs(values - values.mean() - positions * (positions @ values) / (positions @ positions)).sum()
    )


def _shares(values: Floats) -> Floats:
    return values / values.sum() if values.any() else np.full(len(values), 1 / len(values))
