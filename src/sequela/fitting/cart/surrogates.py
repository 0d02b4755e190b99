"""Surrogate splits: questions about other columns that place a row whose own cell is blank."""

from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Bytes, Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.fitting.branching.binary import ROUNDING, Tables, fill_tables, known_rows, weights_and_counts
from sequela.fitting.branching.nodes import Nodes, add_question, answer_for, held, route_span
from sequela.fitting.branching.rows import Rows
from sequela.fitting.branching.table import Table, cell_span

LEAST_SIDE = 2


class Mimicry(NamedTuple):
    most: int
    agreed: Floats
    """For each column, the weight that its best question sends the same way as the node's own."""
    cuts: Ints
    sides: Bytes
    """For each row, the branch that the node's own question gives it."""
    placed_shares: Floats


def new_mimicry(rows: Rows, most: int) -> Mimicry:
    size, columns = rows.x.shape
    return Mimicry(
        most, np.empty(columns), np.zeros(columns, np.int64), np.empty(size, np.uint8), np.empty(size)
    )


@bare_kernel
def take_best(scores: Floats) -> tuple[int, float]:
    """The first column with the highest score, which then leaves the running."""
    best, score = 0, 0.0
    for j in range(len(scores)):
        if scores[j] > score * (1 + ROUNDING):
            best, score = j, scores[j]
    scores[best] = 0.0
    return best, score


@inlined
def threshold_after(table: Table, column: int, cell: int) -> float:
    low, high = table.values[table.starts[column] + cell], table.values[table.starts[column] + cell + 1]
    # The midpoint itself belongs above.
    return max(low, np.nextafter(low / 2 + high / 2, low))


@bare_kernel
def add_surrogates(rows: Rows, nodes: Nodes, node: int, question: int, tables: Tables, work: Mimicry) -> int:
    """Add the questions that mimic this one better than its heavier branch does, and return that branch."""
    members, _ = held(nodes, node)
    for i in range(len(members)):
        route = answer_for(rows, nodes, question, members[i])
        work.sides[members[i]], work.placed_shares[i] = route > 0, route >= 0
    fill_tables(rows, members, work.placed_shares, work.sides, tables)
    table, own = tables.weighed, nodes.columns[question]
    majority = int(table.known[own, 1] > table.known[own, 0])
    for j in range(len(work.agreed)):
        if rows.is_category[j]:
            agreed = _agreement_of_levels(tables, j, majority)
        else:
            agreed, work.cuts[j] = _agreement_of_cut(tables, j)
        work.agreed[j] = agreed if j != own and agreed > table.known[own, majority] * (1 + ROUNDING) else 0.0
    for _ in range(work.most):
        column, agreed = take_best(work.agreed)
        if agreed > 0:
            _add_surrogate(rows, nodes, table, column, work.cuts[column], majority)
    return majority


@inlined
def _agreement_of_levels(tables: Tables, column: int, majority: int) -> float:
    cells, counts = weights_and_counts(tables, column)
    agreed = against_majority = 0.0
    for k in range(len(cells)):
        agreed += max(cells[k, 0], cells[k, 1])
        if cells[k, 1 - majority] > cells[k, majority]:
            against_majority += counts[k, 1 - majority]
    return agreed if against_majority >= LEAST_SIDE else 0.0


@inlined
def _agreement_of_cut(tables: Tables, column: int) -> tuple[float, int]:
    cells, counts = weights_and_counts(tables, column)
    left, right = tables.weighed.known[column, 0], tables.weighed.known[column, 1]
    size = known_rows(tables, column)
    best, cut, lead, low_size = 0.0, -1, 0.0, 0.0
    for k in range(len(cells) - 1):
        lead += cells[k, 0] - cells[k, 1]
        low_size += counts[k, 0] + counts[k, 1]
        agreed = max(right + lead, left - lead)
        if LEAST_SIDE <= low_size <= size - LEAST_SIDE and agreed > best * (1 + ROUNDING):
            best, cut = agreed, k
    return best, cut


@bare_kernel
def _add_surrogate(rows: Rows, nodes: Nodes, table: Table, column: int, cut: int, majority: int) -> None:
    cells = table.cells[cell_span(table, column)]
    question = add_question(rows, nodes, column, threshold_after(table, column, max(cut, 0)))
    routes = nodes.routes[route_span(nodes, question)]
    if rows.is_category[column]:
        for k in range(len(cells)):
            side = majority if cells[k, majority] >= cells[k, 1 - majority] else 1 - majority
            routes[int(table.values[table.starts[column] + k])] = side
        return
    lead = 0.0
    for k in range(cut + 1):
        lead += cells[k, 0] - cells[k, 1]
    if table.known[column, 0] - lead > table.known[column, 1] + lead:
        routes[0], routes[1] = 1, 0
