"""Growing a C5.0 tree on the gain ratio, less the cost in bits of describing each split."""

from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.fitting.branching.gain import (
    SLACK,
    ask,
    best_cut,
    entropy,
    log2,
    open_cuts,
    smallest_side,
)
from sequela.fitting.branching.nodes import (
    NODES,
    WAITING,
    Nodes,
    children,
    errors_of,
    held,
    next_waiting,
    split,
    weight_of,
)  # fmt: skip
from sequela.fitting.branching.rows import Rows
from sequela.fitting.branching.table import Table, cell_span, tabulate
from sequela.fitting.c50.levels import Grouping, group_levels
from sequela.model.forms.decision_tree import SPREAD

NEARLY = 0.999
LEAST_GAIN = 1e-4
ROUNDING = 1e-9


class Criterion(NamedTuple):
    min_cases: float
    allowed: Bools
    mean_gain_share: float
    """A split's gain must reach this share of the columns' mean gain, plus …"""
    choice_cost_share: float
    """… this share of the bits that name one of those columns."""
    leaves_per_weight: float
    """How many leaves a node may have under it; infinite in the first trial."""


class Growth(NamedTuple):
    table: Table
    grouping: Grouping
    groups: Ints
    """For each of the table's cells that is a level, its branch."""
    gains: Floats
    ratios: Floats
    cuts: Ints
    branches: Ints
    errors: Floats
    """Of each node's subtree."""


@bare_kernel
def grow(rows: Rows, nodes: Nodes, criterion: Criterion, work: Growth) -> None:
    """Grow the waiting nodes, which are the newest, and undo splits that save next to no errors."""
    oldest = nodes.used[NODES] - nodes.used[WAITING]
    while nodes.used[WAITING]:
        node = next_waiting(nodes)
        weight = weight_of(nodes, node)
        most_leaves = np.rint(criterion.leaves_per_weight * weight)
        if (
            errors_of(nodes, node) <= (1 - NEARLY) * weight
            or weight < 2 * criterion.min_cases
            or most_leaves < 2
        ):
            continue
        members, shares = held(nodes, node)
        tabulate(rows, members, shares, rows.y, rows.mass, work.table)
        _score_columns(rows, work, criterion, weight, most_leaves + 1)
        column = _choose(work, criterion, weight)
        if column >= 0:
            groups = work.groups[cell_span(work.table, column)]
            question, branches = ask(rows, nodes, work.table, column, work.cuts[column], groups)
            split(rows, nodes, node, question, branches, SPREAD)
    for node in range(nodes.used[NODES] - 1, oldest - 1, -1):
        below = 0.0
        for child in children(nodes, node):
            below += work.errors[child]
        if not nodes.branches[node] or below >= NEARLY * errors_of(nodes, node):
            nodes.branches[node], below = 0, errors_of(nodes, node)
        work.errors[node] = below


@inlined
def _score_columns(
    rows: Rows, work: Growth, criterion: Criterion, weight: float, most_branches: float
) -> None:
    table = work.table
    for j in range(len(work.gains)):
        span = cell_span(table, j)
        cells, no, yes = table.cells[span], table.known[j, 0], table.known[j, 1]
        blank = weight - no - yes if weight - no - yes > ROUNDING * weight else 0.0
        work.gains[j], work.branches[j] = 0.0, 2
        if len(cells) < 2 or not criterion.allowed[j]:
            continue
        if not rows.is_category[j]:
            least = smallest_side(no + yes, criterion.min_cases)
            gain, information, work.cuts[j] = _score_number(cells, table.values[span], no, yes, blank, least)
        elif rows.levels[j] == 2:
            gain, information = _score_pair(cells, blank, criterion.min_cases)
            work.groups[span.start], work.groups[span.start + 1] = 0, 1
        else:
            gain, information, work.branches[j] = group_levels(
                cells, blank, criterion.min_cases, work.grouping, work.groups[span]
            )
        work.gains[j], work.ratios[j] = gain * (work.branches[j] <= most_branches), gain / information


@inlined
def _score_pair(cells: Floats, blank: float, min_cases: float) -> tuple[float, float]:
    """The gain and split information of a category with two levels."""
    first, second = cells[0, 0] + cells[0, 1], cells[1, 0] + cells[1, 1]
    if min(first, second) < min_cases - SLACK:
        return 0.0, 1.0
    before = entropy(cells[0, 0] + cells[1, 0], cells[0, 1] + cells[1, 1])
    gain = before - entropy(cells[0, 0], cells[0, 1]) - entropy(cells[1, 0], cells[1, 1])
    return gain, _split_information(first, second, blank)


@inlined
def _split_information(first: float, second: float, blank: float) -> float:
    """Blanks count as a branch."""
    return entropy(first, second) + (entropy(first + second, blank) if blank else 0.0)


@bare_kernel
def _score_number(
    cells: Floats, values: Floats, no: float, yes: float, blank: float, least: float
) -> tuple[float, float, int]:
    """The best cut's gain less its penalty, its split information, and the last cell below it."""
    first, stop = open_cuts(cells, least)
    if stop <= first:
        return 0.0, 1.0, -1
    # The penalty names one of the open cuts, or one of as many gaps like the cut's as fit in the range.
    span, widest = values[-1] - values[0], 0.0
    for k in range(first, stop):
        widest = max(widest, values[k + 1] - values[k])
    cut, gain, below = best_cut(cells, no, yes, first, stop, log2(min(stop - first, span / widest)))
    if cut < 0:
        return 0.0, 1.0, -1
    gain -= log2(min(stop - first, span / (values[cut + 1] - values[cut])))
    return gain, _split_information(below, no + yes - below, blank), cut


@inlined
def _choose(work: Growth, criterion: Criterion, weight: float) -> int:
    """The column of best ratio among those with enough gain, or −1. Near ties go to fewer branches."""
    gains, ratios, branches = work.gains, work.ratios, work.branches
    total, useful = 0.0, 0
    for gain in gains:
        if gain >= LEAST_GAIN * weight:
            total, useful = total + gain, useful + 1
    if not useful:
        return -1
    needed = criterion.mean_gain_share * total / useful + criterion.choice_cost_share * log2(float(useful))
    best = -1
    for j in range(len(gains)):
        if gains[j] < max(NEARLY * needed, LEAST_GAIN * weight):
            continue
        if best < 0:
            best = j
        is_simpler = (branches[j], gains[best] * (1 + ROUNDING)) < (branches[best], gains[j])
        if ratios[j] > ratios[best] * (NEARLY if is_simpler else 1 + ROUNDING):
            best = j
    return best
