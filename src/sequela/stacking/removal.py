"""Removing classifiers whose outputs are strongly correlated with another's."""

from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats

FEWEST_KEPT = 2


@dataclass(frozen=True)
class Removal:
    remaining: list[int]
    """Before this step."""
    pair: tuple[int, int]
    removed: int


def correlations(series: Floats) -> Floats:
    """Pearson correlations between rows. A constant row is correlated with no other."""
    centred = series - series.mean(axis=1, keepdims=True)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
    matrix = unit @ unit.T
    np.fill_diagonal(matrix, 1.0)
    return matrix


def remove_correlated(matrix: Floats, losses: Floats, threshold: float) -> tuple[list[int], list[Removal]]:
    """The classifiers kept, and the steps that led there.

    While the largest correlation exceeds the threshold, remove whichever of that pair has the higher mean
    correlation with the rest; in a tie, the one with the higher loss.
    """
    kept = list(range(len(matrix)))
    steps = []
    while len(kept) > FEWEST_KEPT:
        among = matrix[np.ix_(kept, kept)]
        first, second = np.triu_indices(len(kept), 1)
        largest = among[first, second].argmax()
        a, b = first[largest], second[largest]
        if among[a, b] <= threshold:
            break
        removed = kept[max(a, b, key=lambda k: (round(among[k].mean(), 12), losses[kept[k]]))]
        steps.append(Removal(kept, (kept[a], kept[b]), removed))
        kept = [k for k in kept if k != removed]
    return kept, steps
