"""Growing the tree: a test chooses each node's column, and only then is a cut sought."""

import math
from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.data.sample import Sample
from sequela.fitting.branching.binary import ROUNDING, Tables, add_split, best_split, fill_tables, new_tables
from sequela.fitting.branching.nodes import (
    WAITING,
    Nodes,
    children,
    errors_of,
    finish,
    held,
    next_waiting,
    plant,
    split,
    with_risks,
    with_room,
)
from sequela.fitting.branching.rows import Rows, code_rows
from sequela.fitting.branching.table import Table, cell_span
from sequela.fitting.ctree.independence import table_test, trend_test
from sequela.model.forms.decision_tree import DecisionTree

COLUMNS_TRIED = 2


class Limits(NamedTuple):
    log_criterion: float
    min_split: int
    min_bucket: int
    min_share: float
    max_depth: int


def grow_tree(sample: Sample, limits: Limits) -> tuple[DecisionTree, Floats]:
    """The tree of risks, and for each split the least log (1 − adjusted p-value) from the root down to it."""
    # The tests take weights for numbers of rows, so these keep their scale.
    rows = code_rows(sample)._replace(mass=sample.mass)

    def grown(nodes: Nodes) -> tuple[DecisionTree, Floats]:
        depths, log_criteria = np.empty_like(nodes.branches), np.empty_like(nodes.sizes)
        plant(rows, nodes, np.arange(len(sample)))
        _grow(rows, nodes, limits, new_tables(rows), np.empty(len(sample.columns)), depths, log_criteria)
        tree, order = finish(nodes)
        return with_risks(tree), log_criteria[order]

    return with_room(rows, grown)


@bare_kernel
def _grow(
    rows: Rows, nodes: Nodes, limits: Limits, tables: Tables, log_p: Floats, depths: Ints,
    log_criteria: Floats,
) -> None:  # fmt: skip
    depths[0], log_criteria[0] = 0, 0.0
    while nodes.used[WAITING]:
        node = next_waiting(nodes)
        if nodes.sizes[node] < limits.min_split or depths[node] >= limits.max_depth:
            continue
        if errors_of(nodes, node) > 0:
            members, shares = held(nodes, node)
            fill_tables(rows, members, shares, rows.y, tables)
            log_criteria[node] = min(log_criteria[node], _split(rows, nodes, node, limits, tables, log_p))
        for child in children(nodes, node):
            depths[child], log_criteria[child] = depths[node] + 1, log_criteria[node]


@inlined
def _split(rows: Rows, nodes: Nodes, node: int, limits: Limits, tables: Tables, log_p: Floats) -> float:
    """Split the node if a column passes its test and can be cut, and return that column's log criterion."""
    tested = _test_columns(rows, tables.weighed, log_p)
    least_rows = max(limits.min_bucket, math.ceil(limits.min_share * nodes.sizes[node]))
    for _ in range(min(COLUMNS_TRIED, tested)):
        column, least = 0, 1.0
        for j in range(len(log_p)):
            if log_p[j] < least - ROUNDING * (1 + abs(least)):
                column, least = j, log_p[j]
        log_criterion = tested * math.log1p(-math.exp(least))
        if not log_criterion > limits.log_criterion:
            break
        _fall, cut, right_is_larger = best_split(tables, column, rows.is_category[column], least_rows)
        if cut >= 0:
            threshold = tables.weighed.values[tables.weighed.starts[column] + cut]
            question = add_split(rows, nodes, tables, column, cut, threshold)
            split(rows, nodes, node, question, 2, int(right_is_larger))
            return log_criterion
        log_p[column] = np.nan
    return -np.inf


@inlined
def _test_columns(rows: Rows, table: Table, log_p: Floats) -> int:
    """Returns how many columns could be tested. The others get NaN."""
    tested = 0
    for j in range(len(log_p)):
        cells, controls, cases = table.cells[cell_span(table, j)], table.known[j, 0], table.known[j, 1]
        if len(cells) < 2 or not controls * cases > 0:
            log_p[j] = np.nan
        elif rows.is_category[j]:
            log_p[j] = table_test(cells, controls, cases)
        else:
            log_p[j] = trend_test(cells, table.values[cell_span(table, j)], controls, cases)
        tested += not np.isnan(log_p[j])
    return tested
