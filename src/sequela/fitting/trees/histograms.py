"""A node's sums by bin, for the columns drawn."""

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from sequela.core.arrays import Floats
from sequela.core.compiled import inlined
from sequela.core.randomness import below
from sequela.fitting.trees.layout import Rows, Work
from sequela.fitting.trees.sums import SIZE, add_sums
from sequela.model.forms.bins import Binned
from sequela.model.forms.trees import Places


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
    columns, offsets = work.columns[first:last], work.offsets[first:last]
    for row in members:
        for k in range(len(columns)):
            add_sums(work.histograms, base + offsets[k] + binned[row, columns[k]], work.sums, row)


@inlined
def clear(histogram: Floats, which: np.uint32) -> None:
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
        return int(found)
    # A small node has far fewer rows than bins, so its rows mark which of 64 runs of bins to look at.
    shift = max(58 - leading_zeros(bins - 1), 0)
    marks = np.uint64(0)
    for row in members:
        marks |= np.uint64(1) << np.uint64(binned[row, column] >> shift)
    while marks:
        run = np.int64(trailing_zeros(marks)) << shift
        marks &= marks - np.uint64(1)
        if shift:
            for which in range(run, min(run + (1 << shift), bins)):
                present[found] = which
                found += np.uint64(histogram[np.uint64(which), SIZE] > 0)
        else:
            present[found] = run
            found += np.uint64(1)
    return int(found)
