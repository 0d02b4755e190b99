"""Coded columns as small whole numbers, on which trees are grown and read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel
from sequela.model.forms.form import require, within

Binned: TypeAlias = NDArray[np.uint16]
BLANK_BIN = 0
MOST_BINS = 1 << 16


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
    for row in range(len(x)):
        first = 0
        for k in range(len(columns)):
            value = x[row, columns[k]]
            if codes[k]:
                binned[row, k] = int(value) + 1 if 0 <= value < codes[k] else BLANK_BIN
            else:
                # Bisection by arithmetic, since a branch here would be guessed wrong half the time.
                below, span = first, cut_counts[k]
                while span:
                    half = (span + 1) >> 1
                    below += half * (cuts[np.uint64(below + half - 1)] < value)
                    span >>= 1
                binned[row, k] = BLANK_BIN if np.isnan(value) else below - first + 1
            first += cut_counts[k]
