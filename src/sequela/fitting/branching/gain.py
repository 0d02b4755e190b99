"""Information gain, as C4.5 and its descendants measure it. Entropies are in bits, summed over rows."""

import math

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.fitting.branching.nodes import Nodes, add_question, route_span
from sequela.fitting.branching.rows import Rows
from sequela.fitting.branching.table import Table, cell_span

SLACK = 1e-6
ROOT_OF_HALF_BITS = int(np.sqrt(0.5).view(np.int64))


@inlined
def log2(x: float) -> float:
    """To 12 digits, and finite at 0. Unlike the C library's, several of these can run side by side."""
    bits = np.float64(max(x, 1e-300)).view(np.int64)
    twos = (bits - ROOT_OF_HALF_BITS) >> 52
    rest = np.int64(bits - (twos << 52)).view(np.float64)
    z = (rest - 1) / (rest + 1)
    s = z * z
    series = (
        1 + s * (1 / 3 + s * (1 / 5)) + s * s * s * (1 / 7 + s * (1 / 9) + s * s * (1 / 11 + s * (1 / 13)))
    )
    return twos + z * series * (2 / math.log(2.0))


@inlined
def xlogx(weight: float) -> float:
    return weight * log2(weight)


@inlined
def entropy(no: float, yes: float) -> float:
    return xlogx(no + yes) - xlogx(no) - xlogx(yes)


@inlined
def smallest_side(known: float, least_branch: float) -> float:
    """The weight that each side of a numeric cut needs."""
    return max(least_branch, min(0.05 * known, 25.0)) - SLACK


@bare_kernel
def open_cuts(cells: Floats, least: float) -> tuple[int, int]:
    """The range of cells after which a cut leaves `least` on both sides."""
    first, below = 0, cells[0, 0] + cells[0, 1]
    while below < least and first < len(cells) - 1:
        first += 1
        below += cells[first, 0] + cells[first, 1]
    stop, above = len(cells) - 1, cells[-1, 0] + cells[-1, 1]
    while above < least and stop > 0:
        stop -= 1
        above += cells[stop, 0] + cells[stop, 1]
    return first, stop


@bare_kernel
def best_cut(
    cells: Floats, no: float, yes: float, first: int, stop: int, to_beat: float
) -> tuple[int, float, float]:
    """The last cell below the best open cut, or −1 if none gains enough; its gain; the weight below."""
    total = no + yes
    # A gain in nats is at most the table's χ², which rules out most cuts without a logarithm.
    to_chi_square = math.log(2.0) * no * yes / total
    best, best_gain, best_below, before = -1, to_beat, 0.0, -1.0
    low_no = low_yes = 0.0
    for k in range(stop):
        low_no, low_yes = low_no + cells[k, 0], low_yes + cells[k, 1]
        below, contrast = low_no + low_yes, low_no * yes - low_yes * no
        if (k >= first) & (contrast * contrast > best_gain * to_chi_square * below * (total - below)):
            before = entropy(no, yes) if before < 0 else before
            gain = before - entropy(low_no, low_yes) - entropy(no - low_no, yes - low_yes)
            if gain > best_gain + SLACK:
                best, best_gain, best_below = k, gain, below
    return best, best_gain, best_below


@bare_kernel
def ask(rows: Rows, nodes: Nodes, table: Table, column: int, cut: int, groups: Ints) -> tuple[int, int]:
    """Add the question that cuts after this cell, or sends cell k to branch groups[k]; count its branches.

    A threshold is the largest training value that is not above the midpoint. Levels that the node
    lacks share a last, empty branch.
    """
    present = table.values[cell_span(table, column)]
    first, stop = rows.slot_starts[column] + 1, rows.slot_starts[column + 1]
    if not rows.is_category[column]:
        limit = present[cut] + (present[cut + 1] - present[cut]) * (0.5 + 1e-9)
        while stop - first > 1:
            middle = (first + stop) // 2
            if rows.slot_values[middle] <= limit and rows.slot_values[middle] < present[cut + 1]:
                first = middle
            else:
                stop = middle
        return add_question(rows, nodes, column, rows.slot_values[first]), 2
    question = add_question(rows, nodes, column, np.nan)
    routes, last = nodes.routes[route_span(nodes, question)], 0
    for k in range(len(present)):
        routes[int(present[k])] = groups[k]
        last = max(last, groups[k])
    branches = last + 1
    for code in range(rows.levels[column]):
        if routes[code] < 0:
            routes[code], branches = last + 1, last + 2
    return question, branches
