"""Growing a binary tree on the Gini index."""

from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Bytes, Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.fitting.branching.nodes import (
    QUESTIONS,
    WAITING,
    Nodes,
    add_question,
    answer_for,
    children,
    deal,
    errors_of,
    held,
    next_waiting,
    route_span,
    split,
    wait,
    weight_of,
)  # fmt: skip
from sequela.fitting.branching.rows import Rows, Table, cell_span, order_by_event_rate, tabulate
from sequela.model.forms.questions import Indices

COMPETITORS = 4
ROUNDING = 1e-10
LEAST_SURROGATE_SIDE = 2


class Limits(NamedTuple):
    min_split: int
    min_bucket: int
    max_depth: int
    max_surrogates: int
    price: float
    """No subtree that saves only this many errors survives pruning."""


class Workspace(NamedTuple):
    weighed: Table
    counted: Table
    """The same cells by counts. Without weights, it is `weighed` itself."""
    has_weights: bool
    order: Ints
    scores: Floats
    """For each column, how good its best split or surrogate is."""
    cuts: Ints
    sides: Bytes
    """For each row, the branch that the node's own question gives it."""
    placed_shares: Floats
    depths: Ints
    credits: Floats
    """nodes × (1 + COMPETITORS): the improvements of a node's best columns, which are in `credited`."""
    credited: Ints


@bare_kernel
def grow(rows: Rows, nodes: Nodes, limits: Limits, work: Workspace) -> None:
    """Only a split of a column with blanks gets its surrogates now, since most splits will be pruned."""
    work.depths[0] = 0
    while nodes.used[WAITING]:
        node = next_waiting(nodes)
        too_small = nodes.sizes[node] < limits.min_split or errors_of(nodes, node) <= limits.price
        if too_small or work.depths[node] >= limits.max_depth:
            continue
        members, shares = held(nodes, node)
        _tabulate(rows, members, shares, rows.y, work)
        for j in range(len(work.scores)):
            work.scores[j], work.cuts[j] = _best_split(work, j, rows.is_category[j], limits.min_bucket)
        for rank in range(1 + COMPETITORS):
            work.credited[node, rank], work.credits[node, rank] = _take_best(work.scores)
        if work.credits[node, 0] > 0:
            column = work.credited[node, 0]
            question, majority = _add_split(rows, nodes, work, column), 0
            known = work.weighed.known[column, 0] + work.weighed.known[column, 1]
            if known < weight_of(nodes, node) * (1 - ROUNDING):
                majority = _add_surrogates(rows, nodes, node, question, work, limits.max_surrogates)
            split(rows, nodes, node, question, 2, majority)
            for child in children(nodes, node):
                work.depths[child] = work.depths[node] + 1


@bare_kernel
def add_all_surrogates(rows: Rows, nodes: Nodes, limits: Limits, work: Workspace) -> None:
    """Pass the rows down the tree again, and give every split its surrogates and its heavier branch."""
    wait(nodes, 0)
    while nodes.used[WAITING]:
        node = next_waiting(nodes)
        if not nodes.branches[node]:
            continue
        old = nodes.first_question[node]
        question = add_question(rows, nodes, nodes.columns[old], nodes.cuts[old])
        for k, route in enumerate(nodes.routes[route_span(nodes, old)]):
            nodes.routes[nodes.starts[question] + k] = route
        nodes.defaults[node] = _add_surrogates(rows, nodes, node, question, work, limits.max_surrogates)
        nodes.first_question[node], nodes.last_question[node] = question, nodes.used[QUESTIONS] - 1
        deal(rows, nodes, node)
        for child in children(nodes, node):
            wait(nodes, child)


@inlined
def _tabulate(rows: Rows, members: Indices, shares: Floats, labels: Bytes, work: Workspace) -> None:
    tabulate(rows, members, shares, labels, rows.mass, work.weighed)
    if work.has_weights:
        tabulate(rows, members, shares, labels, rows.counts, work.counted)


@inlined
def _weights_and_counts(work: Workspace, column: int) -> tuple[Floats, Floats]:
    span = cell_span(work.weighed, column)
    return work.weighed.cells[span], work.counted.cells[span]


@bare_kernel
def _take_best(scores: Floats) -> tuple[int, float]:
    """The first column with the highest score, which then leaves the running."""
    best, score = 0, 0.0
    for j in range(len(scores)):
        if scores[j] > score * (1 + ROUNDING):
            best, score = j, scores[j]
    scores[best] = 0.0
    return best, score


@inlined
def _best_split(work: Workspace, column: int, is_category: bool, min_bucket: int) -> tuple[float, int]:
    """The greatest fall in weight × Gini index among the known rows, and the last cell on its left."""
    cells, counts = _weights_and_counts(work, column)
    no, yes = work.weighed.known[column, 0], work.weighed.known[column, 1]
    size = work.counted.known[column, 0] + work.counted.known[column, 1]
    if is_category:
        order_by_event_rate(cells, work.order)
    best, cut = ROUNDING * no * yes, -1
    left_no = left_yes = left_size = 0.0
    for position in range(len(cells) - 1):
        k = np.uint64(work.order[position] if is_category else position)
        left_no, left_yes = left_no + cells[k, 0], left_yes + cells[k, 1]
        left_size += counts[k, 0] + counts[k, 1]
        contrast, left = left_no * yes - left_yes * no, left_no + left_yes
        sides = left * (no + yes - left)
        if min_bucket <= left_size <= size - min_bucket and contrast**2 > best * sides * (1 + ROUNDING) > 0:
            best, cut = contrast**2 / sides, position
    return (2 * best / (no + yes) if cut >= 0 else 0.0), cut


@inlined
def _add_cut(rows: Rows, nodes: Nodes, table: Table, column: int, cut: int) -> int:
    low, high = table.values[table.starts[column] + cut], table.values[table.starts[column] + cut + 1]
    # The midpoint itself belongs above.
    return add_question(rows, nodes, column, max(low, np.nextafter(low / 2 + high / 2, low)))


@bare_kernel
def _add_split(rows: Rows, nodes: Nodes, work: Workspace, column: int) -> int:
    table, cut = work.weighed, work.cuts[column]
    question = _add_cut(rows, nodes, table, column, cut)
    if rows.is_category[column]:
        cells, routes = table.cells[cell_span(table, column)], nodes.routes[route_span(nodes, question)]
        order_by_event_rate(cells, work.order)
        for position in range(len(cells)):
            routes[int(table.values[table.starts[column] + work.order[position]])] = position > cut
    return question


@bare_kernel
def _add_surrogates(rows: Rows, nodes: Nodes, node: int, question: int, work: Workspace, most: int) -> int:
    """Add the questions that mimic this one better than its heavier branch does, and return that branch."""
    members, _ = held(nodes, node)
    for i in range(len(members)):
        route = answer_for(rows, nodes, question, members[i])
        work.sides[members[i]], work.placed_shares[i] = route > 0, route >= 0
    _tabulate(rows, members, work.placed_shares, work.sides, work)
    table, own = work.weighed, nodes.columns[question]
    majority = int(table.known[own, 1] > table.known[own, 0])
    for j in range(len(work.scores)):
        if rows.is_category[j]:
            agreed = _agreement_of_levels(work, j, majority)
        else:
            agreed, work.cuts[j] = _agreement_of_cut(work, j)
        work.scores[j] = agreed if j != own and agreed > table.known[own, majority] * (1 + ROUNDING) else 0.0
    for _ in range(most):
        column, agreed = _take_best(work.scores)
        if agreed > 0:
            _add_surrogate(rows, nodes, table, column, work.cuts[column], majority)
    return majority


@inlined
def _agreement_of_levels(work: Workspace, column: int, majority: int) -> float:
    cells, counts = _weights_and_counts(work, column)
    agreed = against_majority = 0.0
    for k in range(len(cells)):
        agreed += max(cells[k, 0], cells[k, 1])
        if cells[k, 1 - majority] > cells[k, majority]:
            against_majority += counts[k, 1 - majority]
    return agreed if against_majority >= LEAST_SURROGATE_SIDE else 0.0


@inlined
def _agreement_of_cut(work: Workspace, column: int) -> tuple[float, int]:
    cells, counts = _weights_and_counts(work, column)
    left, right = work.weighed.known[column, 0], work.weighed.known[column, 1]
    size = work.counted.known[column, 0] + work.counted.known[column, 1]
    best, cut, lead, low_size = 0.0, -1, 0.0, 0.0
    for k in range(len(cells) - 1):
        lead += cells[k, 0] - cells[k, 1]
        low_size += counts[k, 0] + counts[k, 1]
        agreed = max(right + lead, left - lead)
        if LEAST_SURROGATE_SIDE <= low_size <= size - LEAST_SURROGATE_SIDE and agreed > best * (1 + ROUNDING):
            best, cut = agreed, k
    return best, cut


@bare_kernel
def _add_surrogate(rows: Rows, nodes: Nodes, table: Table, column: int, cut: int, majority: int) -> None:
    cells = table.cells[cell_span(table, column)]
    routes = nodes.routes[route_span(nodes, _add_cut(rows, nodes, table, column, max(cut, 0)))]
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
