"""Coded columns as small whole numbers, on which trees are grown and read."""

from collections.abc import Sequence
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

    @cached_property
    def starts(self) -> Ints:
        """Where each column's bins start when they are counted through all columns, and where they end."""
        return np.concatenate([[0], np.cumsum(self.sizes)])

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
        require(self.cuts.shape == (self.cut_counts.sum(),) and not np.isnan(self.cuts).any(), "the cuts")


def union_of_bins(parts: Sequence[Bins], wanted: Sequence[Ints]) -> tuple[Bins, list[NDArray[np.uint32]]]:
    """Bins that have the lower edges of each part's wanted bins, and for each part where those bins went.

    Bins are counted through all columns.
    """
    keys, ranks, cuts = map(np.concatenate, zip(*map(_lower_edges, parts, wanted), strict=True))
    columns, column = np.unique(keys, return_inverse=True)
    has_cut = ~np.isnan(cuts)
    # Complex numbers sort by their real part and then by their imaginary one.
    pairs, pair = np.unique(np.column_stack([column, cuts])[has_cut].view(complex), return_inverse=True)
    counts = np.bincount(pairs.real.astype(np.int64), minlength=len(columns))
    require(within(counts, 0, MOST_BINS - 1), "the bins")
    union = Bins(columns // MOST_BINS, columns % MOST_BINS, counts, pairs.imag.copy())
    ranks[has_cut] = 2 + pair.ravel() - (np.cumsum(counts) - counts)[column[has_cut]]
    places = np.split(union.starts[column] + ranks, np.cumsum([len(bins) for bins in wanted]))
    renumbered = [np.zeros(part.starts[-1], dtype=np.uint32) for part in parts]
    for new, old, found in zip(renumbered, wanted, places, strict=False):
        new[old] = found
    return union, renumbered


def _lower_edges(bins: Bins, wanted: Ints) -> tuple[Ints, Ints, Floats]:
    """For each wanted bin, a key of its column and kind, its rank there, and the cut below it or NaN."""
    k = np.searchsorted(bins.starts, wanted, "right") - 1
    ranks, cuts = wanted - bins.starts[k], np.full(len(wanted), np.nan)
    has_cut = (bins.codes[k] == 0) & (ranks > 1)
    cuts[has_cut] = bins.cuts[((np.cumsum(bins.cut_counts) - bins.cut_counts)[k] + ranks - 2)[has_cut]]
    return bins.columns[k] * MOST_BINS + bins.codes[k], ranks, cuts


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
