"""The splits of a logistic model tree. They are C4.5's, and do not depend on the nodes' models."""

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel
from sequela.fitting.branching.gain import (
    SLACK,
    ask,
    best_cut,
    entropy,
    log2,
    open_cuts,
    smallest_side,
    xlogx,
)
from sequela.fitting.branching.nodes import (
    WAITING,
    Nodes,
    errors_of,
    finish,
    held,
    next_waiting,
    plant,
    split,
    weight_of,
    with_room,
)  # fmt: skip
from sequela.fitting.branching.rows import Rows
from sequela.fitting.branching.table import Table, cell_span, new_table, tabulate
from sequela.model.forms.decision_tree import STAY, DecisionTree

LEAST_BRANCH = 2.0
MEAN_GAIN_SLACK = 0.001


def grow_tree(rows: Rows, members: Ints, min_instances: int) -> DecisionTree:
    """Split nodes of more than `min_instances` rows. The rows have no blanks."""

    def grown(nodes: Nodes) -> DecisionTree:
        plant(rows, nodes, members)
        columns, own_branches = len(rows.by_column), np.arange(len(rows.slot_values))
        gains, ratios, cuts = np.empty(columns), np.empty(columns), np.zeros(columns, dtype=np.int64)
        _grow(rows, nodes, new_table(rows), float(min_instances), gains, ratios, cuts, own_branches)
        return finish(nodes)[0]

    return with_room(rows, grown)


@bare_kernel
def _grow(
    rows: Rows, nodes: Nodes, table: Table, min_instances: float, gains: Floats, ratios: Floats, cuts: Ints,
    own_branches: Ints,
) -> None:  # fmt: skip
    while nodes.used[WAITING]:
        node = next_waiting(nodes)
        if nodes.sizes[node] <= min_instances or errors_of(nodes, node) == 0:
            continue
        members, shares = held(nodes, node)
        tabulate(rows, members, shares, rows.y, rows.mass, table)
        no, yes = nodes.classes[node, 0], nodes.classes[node, 1]
        for j in range(len(gains)):
            cells = table.cells[cell_span(table, j)]
            gains[j], ratios[j], cuts[j] = _score(cells, no, yes, rows.is_category[j])
        column = _choose(gains, ratios, MEAN_GAIN_SLACK * weight_of(nodes, node))
        if column >= 0:
            question, branches = ask(rows, nodes, table, column, cuts[column], own_branches)
            split(rows, nodes, node, question, branches, STAY)


@bare_kernel
def _score(cells: Floats, no: float, yes: float, is_category: bool) -> tuple[float, float, int]:
    """A column's gain (NaN if it cannot split), its gain ratio and its cut."""
    total = no + yes
    if is_category:
        gain, information, large = entropy(no, yes), xlogx(total), 0
        for k in range(len(cells)):
            gain -= entropy(cells[k, 0], cells[k, 1])
            information -= xlogx(cells[k, 0] + cells[k, 1])
            large += cells[k, 0] + cells[k, 1] >= LEAST_BRANCH - SLACK
        return (gain, gain / information, 0) if large >= 2 else (np.nan, 0.0, 0)
    first, stop = open_cuts(cells, smallest_side(total, LEAST_BRANCH))
    if stop <= first:
        return np.nan, 0.0, 0
    penalty = log2(float(stop - first))
    cut, gain, below = best_cut(cells, no, yes, first, stop, penalty + SLACK * total)
    if cut < 0:
        return np.nan, 0.0, 0
    gain -= penalty
    return gain, gain / (xlogx(total) - xlogx(below) - xlogx(total - below)), cut


@bare_kernel
def _choose(gains: Floats, ratios: Floats, slack: float) -> int:
    """The column of best ratio among those with at least the mean gain, or −1."""
    total, usable = 0.0, 0
    for gain in gains:
        if not np.isnan(gain):
            total, usable = total + gain, usable + 1
    best, best_ratio = -1, 0.0
    for j in range(len(gains)):
        if gains[j] >= total / usable - slack and ratios[j] > best_ratio + SLACK:
            best, best_ratio = j, ratios[j]
    return best
