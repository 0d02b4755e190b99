"""Summaries of a column that a shared model may store, because none is a patient's odd or extreme value."""

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.privacy import FEWEST_SHOWN


def inner_quantiles(x: Floats, shares: Floats) -> Floats:
    """shares × columns: rounded quantiles, moved inwards until they are not extreme. Blanks are ignored.

    They keep two digits of the column's interquartile range. A column with too few values gives zeros.
    """
    if len(x) < 2 * FEWEST_SHOWN:
        return np.zeros((len(shares), x.shape[1]))
    ordered = np.sort(x, axis=0)
    known = (~np.isnan(x)).sum(axis=0)
    places = np.rint(np.outer([0, 0.25, 0.75, 1, *shares], known - 1)).astype(np.int64)
    places = np.clip(places, FEWEST_SHOWN - 1, np.maximum(known - FEWEST_SHOWN, 0))
    values = np.where(known >= 2 * FEWEST_SHOWN, np.take_along_axis(ordered, places, axis=0), 0.0)
    lowest, lower, upper, highest = values[:4]
    return rounded(values[4:], np.where(upper > lower, upper - lower, highest - lowest))


def rounded(values: Floats, spreads: Floats) -> Floats:
    """Each column of values to the second digit of its spread; 0 where it has no spread."""
    digits = 1 - np.floor(np.log10(np.where(spreads > 0, spreads, 1.0)))
    # Only positive powers of ten are exact, and 0.3 must come out as a reader would type it.
    up, down = 10 ** np.maximum(digits, 0), 10 ** np.maximum(-digits, 0)
    return np.where(spreads > 0, np.rint(values * up / down) * down / up, 0.0) + 0.0
