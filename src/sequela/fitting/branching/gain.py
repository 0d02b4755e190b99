"""Information gain, as C4.5 and its descendants measure it. Entropies are in bits, summed over rows."""

import math

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.fitting.branching.nodes import Nodes, add_question, route_span
from sequela.fitting.branching.rows import Rows, Table, cell_span

SLACK = 1e-6


@inlined
def xlogx(weight: float) -> float:
    return weight * math.log2(weight) if weight > 0 else 0.0


@inlined
def entropy(no: float, yes: float) -> float:
    return xlogx(no + yes) - xlogx(no) - xlogx(yes) if no > 0 and yes > 0 else 0.0


@inlined
def smallest_side(known: float, least_branch: float) -> float:
    """The weight that each side of a numeric cut needs."""
    return max(least_branch, min(0.05 * known, 25.0)) - SLACK


@bare_kernel
def best_cut(cells: Floats, no: float, yes: float, least: float) -> tuple[int, float, float, int]:
    """The last cell below the best cut (or −1), its gain, the weight below it, and how many cuts were open."""
    total = no + yes
    before = entropy(no, yes)
    # A gain in nats is at most the table's χ², which rules out most cuts without a logarithm.
    to_chi_square = math.log(2.0) * no * yes / total
    best, best_gain, best_below, candidates = -1, 0.0, 0.0, 0
    low_no = low_yes = 0.0
    for k in range(len(cells) - 1):
        low_no, low_yes = low_no + cells[k, 0], low_yes + cells[k, 1]
        below = low_no + low_yes
        contrast = low_no * yes - low_yes * no
        bound = best_gain * to_chi_square * below * (total - below)
        is_open = (least <= below) & (below <= total - least)
        candidates += is_open
        if is_open & (contrast * contrast > bound):
            gain = before - entropy(low_no, low_yes) - entropy(no - low_no, yes - low_yes)
            if gain > best_gain + SLACK:
                best, best_gain, best_below = k, gain, below
    return best, best_gain, best_below, candidates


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
