"""How the predictions are spread, among those with the event and those without."""

import numpy as np

from sequela.core.arrays import Bools, Floats
from sequela.core.privacy import FEWEST_SHOWN
from sequela.validation.disclosure import (
    bands,
    count_distinct,
    curve,
    inner_range,
    round_grid,
)
from sequela.validation.facts import Curve, Distribution
from sequela.validation.observations import Observations


def distributions(seen: Observations, predicted: Floats) -> list[Distribution]:
    """Histograms of the predictions. The two outer bins also hold whatever lies beyond them."""
    edges = round_grid(*inner_range(predicted, 0.005), 30)
    if not len(edges):
        return []
    if not seen.outcome.is_risk:
        return [{"group": "all", "histogram": _histogram(seen, predicted, edges, seen.weights > 0)}]
    return [
        {"group": "event", "histogram": _histogram(seen, predicted, edges, seen.cases)},
        {"group": "no event", "histogram": _histogram(seen, predicted, edges, seen.controls)},
    ]


def _histogram(seen: Observations, predicted: Floats, edges: Floats, among: Bools) -> Curve:
    step = edges[1] - edges[0]
    if edges[0] == 0 and seen.outcome.is_risk:
        edges = edges[1:]
    bins, weights = np.searchsorted(edges, predicted[among]), seen.weights[among]
    patients = seen.patients[among]
    shares = np.bincount(bins, weights, len(edges) + 1) / weights.sum()
    positions = np.arange(len(shares), dtype=float)

    def is_enough(span: Bools) -> bool:
        return count_distinct(patients[span[bins]]) >= FEWEST_SHOWN

    for span in bands(positions, positions[:-1], is_enough):
        shares[span] = shares[span].mean()
    return curve(edges[0] + step * (positions - 0.5), shares)
