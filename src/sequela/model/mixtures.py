"""Predicting rows that take some columns from one patient and the rest from another."""

from collections.abc import Callable

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints
from sequela.model.forms.form import block_rows


def differs(x: Floats, other: Floats) -> Bools:
    return (x != other) & ~(np.isnan(x) & np.isnan(other))


def predict_mixtures(
    predict: Callable[[Floats], Floats],
    firsts: Floats,
    seconds: Floats,
    from_second: Callable[[Ints, Ints], Bools],
    same_as: Ints,
) -> Floats:
    """pairs × mixtures × outputs. `from_second(pairs, mixtures)` says which columns the second row gives.

    Where a pair shares values, several mixtures are one row. Only the one in `same_as` is predicted.
    """
    is_distinct, block = same_as == np.arange(same_as.shape[1]), block_rows(firsts.shape[1])
    pairs, mixtures = np.nonzero(is_distinct)
    parts = []
    for start in range(0, len(pairs), block):
        pair, mixture = pairs[start : start + block], mixtures[start : start + block]
        parts.append(predict(np.where(from_second(pair, mixture), seconds[pair], firsts[pair])))
    places = np.cumsum(is_distinct).reshape(same_as.shape) - 1
    return np.concatenate(parts)[np.take_along_axis(places, same_as, axis=1)]
