"""A node's sums by bin, for the columns drawn."""

from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers

from sequela.core.arrays import Floats
from sequela.core.compiled import bare_kernel, inlined
from sequela.core.randomness import below
from sequela.fitting.trees.layout import Rows, Work, signed
from sequela.fitting.trees.sums import SIZE, add_sums
from sequela.model.forms.bins import Binned
from sequela.model.forms.trees import Places

# This many rows stay in the nearest cache from one group of columns to the next.
ROWS_AT_ONCE = 256
leading_zeros: Any = numbers.leading_zeros
trailing_zeros: Any = numbers.trailing_zeros


@inlined
def draw_columns(rows: Rows, work: Work, first: int, last: int) -> None:
    """Fill these places of `work.columns` with columns not yet drawn."""
    columns = work.columns
    for k in range(first, last):
        other = k + below(work.stream, len(columns) - k)
        columns[k], columns[other] = columns[other], columns[k]
        work.offsets[k + 1] = work.offsets[k] + rows.bin_counts[columns[k]]


@inlined
def return_columns(columns: Places, drawn: int) -> None:
    """Undo the draws, touching only the places that they changed."""
    for k in range(drawn):
        if columns[k] >= drawn:
            columns[columns[k]] = columns[k]
        columns[k] = k


@inlined
def count_rows(binned: Binned, work: Work, members: Places, first: int, last: int, base: int) -> None:
    """Add rows to the histograms of the drawn columns first to last, which start at base + their offsets."""
    _count(
        binned, work.sums, members, work.columns[first:last], work.offsets[first:last], base, work.histograms
    )


@bare_kernel
def _count(
    binned: Binned,
    sums: Floats,
    members: Places,
    columns: Places,
    offsets: Places,
    base: int,
    histograms: Floats,
) -> None:
    """Four columns at a time, so that their places stay in registers and their additions overlap."""
    for start in range(0, len(members), ROWS_AT_ONCE):
        block = members[start : start + ROWS_AT_ONCE]
        for k in range(0, len(columns) - 3, 4):
            a, b, c, d = columns[k], columns[k + 1], columns[k + 2], columns[k + 3]
            by_a, by_b = histograms[base + offsets[k] :], histograms[base + offsets[k + 1] :]
            by_c, by_d = histograms[base + offsets[k + 2] :], histograms[base + offsets[k + 3] :]
            for row in block:
                cells = binned[row]
                add_sums(by_a, cells[a], sums, row)
                add_sums(by_b, cells[b], sums, row)
                add_sums(by_c, cells[c], sums, row)
                add_sums(by_d, cells[d], sums, row)
        for k in range(len(columns) & ~3, len(columns)):
            column, histogram = columns[k], histograms[base + offsets[k] :]
            for row in block:
                add_sums(histogram, binned[row, column], sums, row)


@inlined
def clear(histogram: Floats, which: int) -> None:
    for part in range(4):
        histogram[which, part] = 0.0


@inlined
def list_present(binned: Binned, members: Places, column: int, histogram: Floats, present: Places) -> int:
    """List the bins that hold rows, in rising order, and return how many there are."""
    bins, found = len(histogram), np.uint64(0)
    if len(members) >= bins:
        for which in range(bins):
            present[found] = which
            found += np.uint64(histogram[which, SIZE] > 0)
        return signed(found)
    # A small node has far fewer rows than bins, so its rows mark which of 64 runs of bins to look at.
    shift = max(58 - leading_zeros(bins - 1), 0)
    marks = np.uint64(0)
    for row in members:
        marks |= np.uint64(1) << np.uint64(binned[row, column] >> shift)
    while marks:
        run = signed(trailing_zeros(marks)) << shift
        marks &= marks - np.uint64(1)
        if shift:
            for which in range(run, min(run + (1 << shift), bins)):
                present[found] = which
                found += np.uint64(histogram[np.uint64(which), SIZE] > 0)
        else:
            present[found] = run
            found += np.uint64(1)
    return signed(found)
