"""Coded columns as small whole numbers, on which trees are grown and read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.model.forms.form import require, within

Binned: TypeAlias = NDArray[np.uint16]
BLANK_BIN = 0
MOST_BINS = 1 << 16
ROWS_AT_ONCE = 32


@stored
@dataclass(frozen=True, eq=False)
class Bins:
    """A blank is bin 0. A category's bin is its code + 1, and a number's is 1 + the cuts below it."""

    columns: Ints
    codes: Ints
    """For each of those columns, its number of category codes, or 0 for a number."""
    cut_counts: Ints
    cuts: Floats
    """Each column's cuts in rising order, one column after another."""

    @cached_property
    def sizes(self) -> Ints:
        """How many bins each column has, the blank one included."""
        return 1 + np.where(self.codes > 0, self.codes, self.cut_counts + 1)

    def __call__(self, x: Floats) -> Binned:
        binned = np.empty((len(x), len(self.columns)), dtype=np.uint16)
        _find_bins(np.ascontiguousarray(x), self.columns, self.codes, self.cut_counts, self.cuts, binned)
        return binned

    def take(self, kept: NDArray[np.bool_]) -> Self:
        cuts = self.cuts[np.repeat(kept, self.cut_counts)]
        return type(self)(self.columns[kept], self.codes[kept], self.cut_counts[kept], cuts)

    def check(self, inputs: int) -> None:
        require(self.columns.ndim == 1 and within(self.columns, 0, inputs), "the binned columns")
        require(self.columns.shape == self.codes.shape == self.cut_counts.shape, "the binned columns")
        require(within(self.codes, 0, MOST_BINS) and within(self.cut_counts, 0, MOST_BINS - 1), "the bins")
        require(self.cuts.shape == (self.cut_counts.sum(),), "the cuts")


@bare_kernel
def _find_bins(x: Floats, columns: Ints, codes: Ints, cut_counts: Ints, cuts: Floats, binned: Binned) -> None:
    for start in range(0, len(x), ROWS_AT_ONCE):
        rows, found, first = x[start : start + ROWS_AT_ONCE], binned[start : start + ROWS_AT_ONCE], 0
        for k in range(len(columns)):
            values, bins = rows[:, columns[k]], found[:, k]
            if codes[k]:
                for row in range(len(rows)):
                    bins[row] = int(values[row]) + 1 if 0 <= values[row] < codes[k] else BLANK_BIN
            else:
                _bisect(values, cuts[first : first + cut_counts[k]], bins)
            first += cut_counts[k]


@inlined
def _bisect(values: Floats, cuts: Floats, bins: Binned) -> None:
    """By arithmetic, since a branch would be guessed wrong half the time, and for all values in step."""
    for row in range(len(values)):
        bins[row] = 0
    span = len(cuts)
    while span:
        half = (span + 1) >> 1
        for row in range(len(values)):
            # The sign bit, because the compiler turns a comparison into a branch. Adding 0 makes −0 positive.
            gap = np.float64(cuts[np.uint64(bins[row] + half - 1)] - values[row] + 0.0)
            bins[row] += half & (gap.view(np.int64) >> 63)
        span >>= 1
    for row in range(len(values)):
        bins[row] = BLANK_BIN if np.isnan(values[row]) else bins[row] + 1
