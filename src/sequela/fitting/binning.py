"""Choosing where trees may cut each number."""

import math

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.core.errors import LearnerError
from sequela.data.sample import Sample
from sequela.model.forms.bins import MOST_BINS, Bins

# More rows than this move no quantile that matters.
MOST_ROWS = 100_000
# Values that are closer, relative to their size, differ only by rounding error.
LEAST_GAP = 1e-11


def learn_bins(sample: Sample, most: int) -> Bins:
    """Up to `most` bins for each number: one for each distinct value, or else of about equal counts.

    A cut is a short decimal that lies between values, so a model file holds no patient's measurement.
    """
    if max(len(sample.columns), sample.codes.max(initial=0)) >= MOST_BINS:
        raise LearnerError(f"trees take fewer than {MOST_BINS:,} columns, and as many levels in a category")
    rows = np.repeat(np.arange(len(sample)), sample.counts)
    if len(rows) > MOST_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False))
    numbers = np.flatnonzero(sample.codes == 0)
    ordered = np.ascontiguousarray(sample.x[rows].T[numbers])
    ordered.sort(axis=1)
    cuts = np.full((len(sample.columns), most - 1), np.nan)
    _place_cuts(ordered, numbers, np.empty(len(rows)), cuts)
    placed = ~np.isnan(cuts)
    return Bins(np.arange(len(cuts)), sample.codes, placed.sum(axis=1), cuts[placed])


@bare_kernel
def _place_cuts(ordered: Floats, columns: Ints, shares: Floats, cuts: Floats) -> None:
    most = cuts.shape[1] + 1
    for k in range(len(columns)):
        values = ordered[k]
        distinct = _merge_ties(values, shares)
        # A common value fills one bin, and leaves the others to the rest.
        cap, total = 1.0 if distinct <= most else len(values) / most, 0.0
        for place in range(distinct):
            shares[place] = min(shares[place], cap)
            total += shares[place]
        # Cuts fall between the middle values of consecutive bins, which leaves room to round them.
        step, passed, bins, previous = total / min(most, distinct), 0.0, 0, np.nan
        for place in range(distinct):
            passed += shares[place]
            if bins < most and passed > (bins + 0.5) * step:
                if bins:
                    cuts[columns[k], bins - 1] = _short_number_between(previous, values[place])
                bins, previous = int(passed / step + 0.5), values[place]


@inlined
def _merge_ties(values: Floats, counts: Floats) -> int:
    """Move the distinct values to the front and count them. Blanks, which sort last, are left out."""
    distinct = 0
    for value in values:
        if distinct and value == values[distinct - 1]:
            counts[distinct - 1] += 1
        elif not np.isnan(value):
            values[distinct], counts[distinct] = value, 1
            distinct += 1
    return distinct


@inlined
def _short_number_between(low: float, high: float) -> float:
    """A number of few digits in the middle half of the gap; NaN if there is no real gap."""
    middle, half_gap = low / 2 + high / 2, high / 2 - low / 2
    if not max(LEAST_GAP * abs(middle), 1e-300) < half_gap < np.inf:
        return np.nan
    exponent = np.floor(math.log10(half_gap))
    unit = 10.0 ** abs(exponent)
    return np.rint(middle / unit) * unit if exponent > 0 else np.rint(middle * unit) / unit
