"""Dropping clearly beaten settings before all folds are spent on them."""

import numpy as np
from scipy.special import stdtrit

from sequela.core.arrays import Bools, Floats

FIRST_LOOK = 3
CONFIDENCE = 0.95


def stages(folds: int) -> list[range]:
    """The folds to run between looks: 3, then up to 5, 10, 20 and so on."""
    stops = [stop for stop in (FIRST_LOOK, *(5 * 2**k for k in range(8))) if stop < folds]
    return [range(start, stop) for start, stop in zip([0, *stops], [*stops, folds], strict=True)]


def still_in_the_race(losses: Floats) -> Bools:
    """Which settings (rows) a one-sided paired t-test over folds (columns) does not put behind the leader."""
    losses = losses[:, ~np.isnan(losses).any(axis=0)]
    folds = losses.shape[1]
    if folds < FIRST_LOOK:
        return np.ones(len(losses), dtype=bool)
    behind = losses - losses[losses.mean(axis=1).argmin()]
    margin = stdtrit(folds - 1, CONFIDENCE) * behind.std(axis=1, ddof=1) / np.sqrt(folds)
    return behind.mean(axis=1) <= margin
