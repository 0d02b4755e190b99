"""Sets of rows with a bit for each row, in which a rule's conditions are met 64 rows at a time."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.model.forms.questions import Indices, Questions, answer, position_of

RowSets = NDArray[np.uint64]
HOLDS = 0
FEW_ROUTES = 62


@inlined
def lowest_member(word: int, bits: np.uint64) -> np.uint64:
    return np.uint64(64 * word) + trailing_zeros(bits)  # type: ignore[call-arg]


def rows_meeting(by_column: Floats, conditions: Questions) -> RowSets:
    """For each question, the rows (of p × n values) to which it gives the route HOLDS."""
    sets = np.empty((len(conditions.cuts), (by_column.shape[1] + 63) // 64), dtype=np.uint64)
    _fill(by_column, *conditions.arrays, sets)
    return sets


@bare_kernel
def _fill(by_column: Floats, columns: Ints, cuts: Floats, starts: Ints, routes: Ints, sets: RowSets) -> None:
    for c in range(len(sets)):
        cut, own = cuts[c], routes[starts[c] : starts[c + 1]]
        holding = 0
        for position in range(min(len(own), FEW_ROUTES)):
            holding |= int(own[position] == HOLDS) << position
        for word in range(sets.shape[1]):
            values, bits = by_column[columns[c], 64 * word : 64 * word + 64], 0
            if len(own) < FEW_ROUTES:  # The same answers, in a loop that vectorises.
                for i in range(len(values)):
                    place = position_of(values[i], cut)
                    shift = int(np.int32(place if 0 <= place < FEW_ROUTES else FEW_ROUTES))
                    bits |= (holding >> shift & 1) << i
            else:
                for i in range(len(values)):
                    bits |= int(answer(values[i], cut, own, 0, len(own)) == HOLDS) << i
            sets[c, word] = bits


def list_rows(sets: RowSets) -> tuple[Ints, Indices]:
    """Where each set starts, and the rows of all the sets end to end."""
    starts = np.append(0, np.bitwise_count(sets).sum(axis=1, dtype=np.int64).cumsum())
    rows = np.empty(starts[-1], dtype=np.uint32)
    _list(sets, rows)
    return starts, rows


@bare_kernel
def _list(sets: RowSets, rows: Indices) -> None:
    found = 0
    for one in sets:
        for word in range(len(one)):
            bits = one[word]
            while bits:
                rows[found] = lowest_member(word, bits)
                found, bits = found + 1, bits & (bits - np.uint64(1))
