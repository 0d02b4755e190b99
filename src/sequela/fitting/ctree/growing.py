"""Growing the tree: a test chooses each node's column, and only then is a cut sought."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sequela.core.arrays import Floats, Ints, Ints32
from sequela.core.compiled import bare_kernel
from sequela.data.sample import Sample
from sequela.fitting.ctree.independence import CASES, CONTROLS, ROWS, table_test, tabulate, trend_test
from sequela.fitting.ranks import rank_columns
from sequela.model.forms.questions import UNPLACED

COLUMNS_TRIED = 2
# Statistics that differ by less are equal but for rounding, and the first is taken.
TIE = 1e-10


class Limits(NamedTuple):
    log_criterion: float
    min_split: int
    min_bucket: int
    min_share: float
    max_depth: int


class Nodes(NamedTuple):
    """In breadth-first order. The right child follows the left."""

    left: Ints
    columns: Ints
    cuts: Floats
    sides: NDArray[np.int8]
    """nodes × codes, for splits of categories."""
    log_criteria: Floats
    """The least log (1 − adjusted p-value) among the splits from the root to this node's own."""
    risks: Floats
    sizes: Floats
    depths: Ints
    starts: Ints
    stops: Ints


class _Data(NamedTuple):
    x: Floats
    ranks: Ints32
    value_starts: Ints
    values: Floats
    codes: Ints
    counts: Ints
    cases: Floats
    controls: Floats


class _Scratch(NamedTuple):
    rows: Ints
    """Each node's rows lie between its start and its stop."""
    log_p: Floats
    table: Floats
    order: Ints
    sides: Ints


def grow(sample: Sample, limits: Limits) -> Nodes:
    ranks, cases = rank_columns(sample), sample.mass * sample.y
    data = _Data(
        ranks.by_column, ranks.ranks, ranks.starts, ranks.values,
        sample.codes, sample.counts, cases, sample.mass - cases,
    )  # fmt: skip
    widest = np.diff(ranks.starts).max(initial=0)
    scratch = _Scratch(
        np.arange(len(sample)), np.empty(len(sample.codes)), np.empty((widest, 3)),
        np.empty(widest, np.int64), np.empty(widest, np.int64),
    )  # fmt: skip
    most = 2 * min(len(sample), int(sample.counts.sum()) // limits.min_bucket) + 1
    nodes = Nodes(
        left=np.full(most, -1),
        columns=np.zeros(most, np.int64),
        cuts=np.zeros(most),
        sides=np.empty((most, sample.codes.max(initial=0)), np.int8),
        log_criteria=np.zeros(most),
        risks=np.empty(most),
        sizes=np.empty(most),
        depths=np.zeros(most, np.int64),
        starts=np.zeros(most, np.int64),
        stops=np.full(most, len(sample)),
    )
    grown = _grow(data, limits, scratch, nodes)
    return Nodes._make(field[:grown] for field in nodes)


@bare_kernel
def _grow(data: _Data, limits: Limits, scratch: _Scratch, nodes: Nodes) -> int:
    node, grown = 0, 1
    while node < grown:
        rows = scratch.rows[nodes.starts[node] : nodes.stops[node]]
        size, cases, controls = 0, 0.0, 0.0
        for row in rows:
            size, cases, controls = (
                size + data.counts[row],
                cases + data.cases[row],
                controls + data.controls[row],
            )
        nodes.sizes[node], nodes.risks[node] = size, cases / (cases + controls)
        may_split = (
            size >= limits.min_split and nodes.depths[node] < limits.max_depth and cases * controls > 0
        )
        if may_split and _choose_split(data, limits, scratch, nodes, node, rows):
            middle = nodes.starts[node] + _partition(
                data.ranks[nodes.columns[node]], data.counts, scratch.sides, rows
            )
            nodes.left[node] = grown
            nodes.starts[grown], nodes.stops[grown] = nodes.starts[node], middle
            nodes.starts[grown + 1], nodes.stops[grown + 1] = middle, nodes.stops[node]
            for child in range(grown, grown + 2):
                nodes.depths[child], nodes.log_criteria[child] = (
                    nodes.depths[node] + 1,
                    nodes.log_criteria[node],
                )
            grown += 2
        node += 1
    return grown


@bare_kernel
def _choose_split(
    data: _Data, limits: Limits, scratch: _Scratch, nodes: Nodes, node: int, rows: Ints
) -> bool:
    """Record the node's split, if it has one, and leave the side of each rank in the scratch."""
    tested = _test_columns(data, scratch, rows)
    least_rows = max(limits.min_bucket, math.ceil(limits.min_share * nodes.sizes[node]))
    for _ in range(min(COLUMNS_TRIED, tested)):
        column, log_p = 0, 1.0
        for other in range(len(scratch.log_p)):
            if scratch.log_p[other] < log_p - TIE * (1 + abs(log_p)):
                column, log_p = other, scratch.log_p[other]
        log_criterion = tested * math.log1p(-math.exp(log_p))
        if not log_criterion > limits.log_criterion:
            break
        table = scratch.table[: data.value_starts[column + 1] - data.value_starts[column]]
        tabulate(data.ranks[column], rows, data.counts, data.cases, data.controls, table)
        order = scratch.order[: _order_present(table, data.codes[column] > 0, scratch.order)]
        last_left = _best_cut(table, order, least_rows)
        if last_left >= 0:
            for code in range(data.codes[column]):
                scratch.sides[code] = UNPLACED
            for position in range(len(order)):
                scratch.sides[order[position]] = position > last_left
            for code in range(data.codes[column]):
                nodes.sides[node, code] = scratch.sides[code]
            nodes.columns[node], nodes.cuts[node] = (
                column,
                data.values[data.value_starts[column] + order[last_left]],
            )
            nodes.log_criteria[node] = min(nodes.log_criteria[node], log_criterion)
            return True
        scratch.log_p[column] = np.nan
    return False


@bare_kernel
def _test_columns(data: _Data, scratch: _Scratch, rows: Ints) -> int:
    """Returns how many columns could be tested."""
    tested = 0
    for column in range(len(data.codes)):
        if data.codes[column]:
            table = scratch.table[: data.codes[column]]
            tabulate(data.ranks[column], rows, data.counts, data.cases, data.controls, table)
            scratch.log_p[column] = table_test(table)
        else:
            scratch.log_p[column] = trend_test(data.x[column], rows, data.cases, data.controls)
        tested += not np.isnan(scratch.log_p[column])
    return tested


@bare_kernel
def _order_present(table: Floats, by_risk: bool, order: Ints) -> int:
    """List the ranks that occur, as they come or from the lowest risk up. Returns how many."""
    present = 0
    for rank in range(len(table)):
        if table[rank, ROWS]:
            place = present
            while by_risk and place:
                before = order[place - 1]
                if (
                    table[before, CASES] * table[rank, CONTROLS]
                    <= table[rank, CASES] * table[before, CONTROLS]
                ):
                    break
                order[place] = before
                place -= 1
            order[place] = rank
            present += 1
    return present


@bare_kernel
def _best_cut(table: Floats, order: Ints, least_rows: int) -> int:
    """The place in the order after which a cut has the largest statistic, or −1 if none is allowed."""
    rows = cases = weight = 0.0
    for rank in order:
        rows, cases = rows + table[rank, ROWS], cases + table[rank, CASES]
        weight += table[rank, CASES] + table[rank, CONTROLS]
    best, found = 0.0, -1
    left_rows = left_cases = left_weight = 0.0
    for position in range(len(order) - 1):
        rank = order[position]
        left_rows, left_cases = left_rows + table[rank, ROWS], left_cases + table[rank, CASES]
        left_weight += table[rank, CASES] + table[rank, CONTROLS]
        if min(left_rows, rows - left_rows) >= least_rows:
            statistic = (left_cases - left_weight * cases / weight) ** 2 / (
                left_weight * (weight - left_weight)
            )
            if statistic > best * (1 + TIE):
                best, found = statistic, position
    return found


@bare_kernel
def _partition(ranks: Ints32, counts: Ints, sides: Ints, rows: Ints) -> int:
    """Move the left child's rows to the front, and return how many. Blanks join the larger child."""
    excess_on_right = 0
    for row in rows:
        if ranks[row] >= 0:
            excess_on_right += counts[row] * (2 * sides[ranks[row]] - 1)
    middle = 0
    for at in range(len(rows)):
        row = rows[at]
        goes_right = sides[ranks[row]] > 0 if ranks[row] >= 0 else excess_on_right > 0
        rows[at], rows[middle] = rows[middle], row
        middle += not goes_right
    return middle
