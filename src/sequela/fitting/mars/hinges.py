"""The hinges that one parent term offers, and how much each would lower the residual sum of squares.

A pair of hinges at knot t spans, with its parent B, the same space as the line B·x and the one hinge
B·max(0, x − t). The line is itself the hinge at the least x. So it is enough to know each hinge's inner
products with itself, with its line and with y, less the parts that the model's terms explain. These are kept
from step to step: a new term costs one pass down the sorted rows, however many terms came before it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sequela.core.arrays import Bools, Floats, Ints
from sequela.core.compiled import kernel

# Below this share of its sum of squares, what is left of a column is rounding error.
DEPENDENT = 1e-9


class SortedColumns(NamedTuple):
    """Column j's rows above its least value, largest first, lie at starts[j]:starts[j + 1]."""

    starts: Ints
    rows: Ints
    values: Floats
    lows: Floats
    counts: Ints
    """By row."""


class Spans(NamedTuple):
    """Where knots may lie, in rows."""

    first: int
    between: int
    end: int


class Hinges(NamedTuple):
    """Column j's knots lie at starts[j]:starts[j + 1], largest first. The last stands for the line."""

    starts: Ints
    knots: Floats
    stops: Ints
    """Where the rows above each knot end in `places`."""
    places: NDArray[np.uint32]
    """The places in the sorted columns at which the parent is not zero."""
    tops: Floats
    """Each column's largest value there. Sums of the depth below it lose fewer digits than sums of x."""
    sums: Floats
    """4 × knots, with the rows named below."""


SQUARE, WITH_LINE, WITH_Y, SPREAD = range(4)


def sort_columns(x: Floats, counts: Ints) -> SortedColumns:
    """`x` is p × n."""
    lows = x.min(axis=1)
    above = [np.flatnonzero(cells > low) for cells, low in zip(x, lows, strict=True)]
    rows = [some[np.argsort(-cells[some])] for cells, some in zip(x, above, strict=True)]
    values = np.concatenate([[], *(cells[some] for cells, some in zip(x, rows, strict=True))])
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    return SortedColumns(starts, np.concatenate([np.empty(0, np.int64), *rows]), values, lows, counts)


def knot_spans(rows: int, parent_rows: int, columns: int, interaction: bool) -> Spans:
    """Friedman's spans, which keep a knot from fitting a run of chance errors, centred between the ends."""
    end = int(7.32193 + math.log2(columns)) * (3 if interaction else 1)
    end = max(1, min(end, rows // 2 - 1))
    between = max(1, int((2.9702 + math.log(columns * parent_rows)) / 1.7329))
    inner = max(0, rows - 2 * end)
    spare = inner if inner <= between else inner % between or between
    return Spans(end + spare // 2, between, end)


def offer_hinges(
    columns: SortedColumns, allowed: Bools, parent: Floats, spans: Spans, mass: Floats, y: Floats
) -> Hinges:
    """The parent's hinges in the allowed columns, with nothing projected out yet."""
    most_rows = len(columns.rows)
    most_knots = most_rows + len(allowed)
    room = Hinges(
        starts=np.zeros(len(allowed) + 1, np.int64),
        knots=np.empty(most_knots),
        stops=np.empty(most_knots, np.int64),
        places=np.empty(most_rows, np.uint32),
        tops=np.zeros(len(allowed)),
        sums=np.empty((4, 0)),
    )
    rows = _place_knots(columns, allowed, parent, spans, room)
    knots = room.starts[-1]
    hinges = Hinges(
        room.starts,
        room.knots[:knots].copy(),
        room.stops[:knots].copy(),
        room.places[:rows].copy(),
        room.tops,
        np.empty((4, knots)),
    )
    _start_sums(columns, hinges, parent, mass, y)
    return hinges


@kernel
def _place_knots(columns: SortedColumns, allowed: Bools, parent: Floats, spans: Spans, out: Hinges) -> int:
    """Walk down each column's distinct values, counting the parent's rows. Returns the rows written."""
    total = 0
    for count in columns.counts:
        total += count
    knot = written = 0
    for column in range(len(allowed)):
        first, at, stop = written, columns.starts[column], columns.starts[column + 1]
        rows_below, until_knot, due = total, spans.first, False
        while allowed[column] and at < stop:
            value, above, tied, in_parent = columns.values[at], written, 0, 0
            if written == first:
                out.tops[column] = value
            while at < stop and columns.values[at] == value:
                row = columns.rows[at]
                out.places[written] = at
                written += parent[row] != 0
                in_parent += columns.counts[row] * (parent[row] != 0)
                tied += columns.counts[row]
                at += 1
            rows_below -= tied
            if above == first and in_parent:  # No hinge starts at the top, so rows tied there count once.
                tied, in_parent = tied - in_parent + 1, 1
            among_ties = until_knot <= min(in_parent, tied - 1) and rows_below + tied - until_knot > spans.end
            if above > first and (due or among_ties):
                out.knots[knot], out.stops[knot] = value, above
                knot += 1
            until_knot -= in_parent
            due = False
            if until_knot <= 0:
                due = until_knot % spans.between == 0 and in_parent == tied and rows_below > spans.end
                until_knot = (until_knot - 1) % spans.between + 1
        if written > first:
            out.knots[knot], out.stops[knot] = columns.lows[column], written
            knot += 1
        out.starts[column + 1] = knot
    return written


@kernel
def _start_sums(columns: SortedColumns, hinges: Hinges, parent: Floats, mass: Floats, y: Floats) -> None:
    at = 0
    for column in range(len(hinges.starts) - 1):
        line, top = hinges.starts[column + 1] - 1, hinges.tops[column]
        square0 = square1 = square2 = y0 = y1 = 0.0  # Moments of the depth, of order 0, 1 and 2.
        for knot in range(hinges.starts[column], line + 1):
            while at < hinges.stops[knot]:
                row, depth = columns.rows[hinges.places[at]], top - columns.values[hinges.places[at]]
                square, with_y = mass[row] * parent[row] ** 2, mass[row] * parent[row] * y[row]
                square0, square1, square2 = (
                    square0 + square,
                    square1 + square * depth,
                    square2 + square * depth**2,
                )
                y0, y1 = y0 + with_y, y1 + with_y * depth
                at += 1
            t, low = top - hinges.knots[knot], top - hinges.knots[line]
            hinges.sums[SQUARE, knot] = t * t * square0 - 2 * t * square1 + square2
            hinges.sums[WITH_LINE, knot] = t * low * square0 - (t + low) * square1 + square2
            hinges.sums[WITH_Y, knot] = t * y0 - y1


@kernel
def project_out(
    columns: SortedColumns, hinges: Hinges, weighted_parent: Floats, basis: Floats, effects: Floats
) -> None:
    """Take orthonormal columns (the rows of `basis`), with these products with y, out of every hinge."""
    products = np.empty(len(hinges.knots))
    pull = np.empty(len(weighted_parent))
    rows, values, places, sums = columns.rows, columns.values, hinges.places, hinges.sums
    for term in range(len(basis)):
        for row in range(len(pull)):
            pull[row] = weighted_parent[row] * basis[term, row]
        done = np.uint64(0)  # Unsigned indices spare the test for a negative one.
        for column in range(len(hinges.starts) - 1):
            first, line = hinges.starts[column], hinges.starts[column + 1] - 1
            top, total, moment = hinges.tops[column], 0.0, 0.0
            for knot in range(first, line + 1):
                stop = np.uint64(hinges.stops[knot])
                for at in range(done, stop):
                    value = pull[np.uint64(rows[places[at]])]
                    total += value
                    moment += value * (top - values[places[at]])
                done = stop
                products[knot] = (top - hinges.knots[knot]) * total - moment
            for knot in range(first, line + 1):
                sums[SQUARE, knot] -= products[knot] ** 2
                sums[WITH_LINE, knot] -= products[knot] * products[line]
                sums[WITH_Y, knot] -= products[knot] * effects[term]


@kernel
def best_hinge(hinges: Hinges, least_novelty: float, most_gain: float) -> tuple[float, int, int]:
    """The largest fall in the residual sum of squares, with its column and knot.

    A hinge is passed over if the model leaves less than `least_novelty` of its spread unexplained.
    """
    sums = hinges.sums
    best, best_column, best_knot = 0.0, -1, -1
    for column in range(len(hinges.starts) - 1):
        first, line = hinges.starts[column], hinges.starts[column + 1] - 1
        if line < first:
            continue
        line_is_new = sums[SQUARE, line] > DEPENDENT * sums[SPREAD, line] > 0
        inverse = 1 / sums[SQUARE, line] if line_is_new else 0.0
        line_gain = sums[WITH_Y, line] ** 2 * inverse
        if line_gain > best * (1 + DEPENDENT):
            best, best_column, best_knot = line_gain, column, line
        for knot in range(first, line):
            slope = sums[WITH_LINE, knot] * inverse
            square = sums[SQUARE, knot] - slope * sums[WITH_LINE, knot]
            if square > least_novelty * sums[SPREAD, knot] > 0:
                gain = line_gain + (sums[WITH_Y, knot] - slope * sums[WITH_Y, line]) ** 2 / square
                if best * (1 + DEPENDENT) < gain < most_gain:
                    best, best_column, best_knot = gain, column, knot
    return best, best_column, best_knot
