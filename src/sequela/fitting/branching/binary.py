"""Splits into two branches whose sizes are limited in rows, as CART and conditional inference trees make."""

from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Bytes, Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.fitting.branching.nodes import Nodes, add_question, route_span
from sequela.fitting.branching.rows import Rows
from sequela.fitting.branching.table import Table, cell_span, new_table, order_by_event_rate, tabulate
from sequela.model.forms.questions import Indices

ROUNDING = 1e-10


class Tables(NamedTuple):
    weighed: Table
    counted: Table
    """The same cells by counts. Without weights, it is `weighed` itself."""
    has_weights: bool
    order: Ints


def new_tables(rows: Rows) -> Tables:
    weighed, has_weights = new_table(rows), bool((rows.mass != rows.counts).any())
    order = np.empty(rows.levels.max(initial=0), dtype=np.int64)
    return Tables(weighed, new_table(rows) if has_weights else weighed, has_weights, order)


@inlined
def fill_tables(rows: Rows, members: Indices, shares: Floats, labels: Bytes, tables: Tables) -> None:
    tabulate(rows, members, shares, labels, rows.mass, tables.weighed)
    if tables.has_weights:
        tabulate(rows, members, shares, labels, rows.counts, tables.counted)


@inlined
def weights_and_counts(tables: Tables, column: int) -> tuple[Floats, Floats]:
    span = cell_span(tables.weighed, column)
    return tables.weighed.cells[span], tables.counted.cells[span]


@inlined
def known_rows(tables: Tables, column: int) -> float:
    return tables.counted.known[column, 0] + tables.counted.known[column, 1]


@inlined
def best_split(tables: Tables, column: int, is_category: bool, least_rows: int) -> tuple[float, int, bool]:
    """The split of the known rows with the greatest fall in weight × Gini index, and so the greatest χ².

    Returns that fall, the last cell on the left (−1 if there is no split), and whether more rows go right.
    """
    cells, counts = weights_and_counts(tables, column)
    no, yes = tables.weighed.known[column, 0], tables.weighed.known[column, 1]
    size = known_rows(tables, column)
    if is_category:
        order_by_event_rate(cells, tables.order)
    best, cut, best_size = ROUNDING * no * yes, -1, 0.0
    left_no = left_yes = left_size = 0.0
    for position in range(len(cells) - 1):
        k = np.uint64(tables.order[position] if is_category else position)
        left_no, left_yes = left_no + cells[k, 0], left_yes + cells[k, 1]
        left_size += counts[k, 0] + counts[k, 1]
        contrast, left = left_no * yes - left_yes * no, left_no + left_yes
        sides = left * (no + yes - left)
        if least_rows <= left_size <= size - least_rows and contrast**2 > best * sides * (1 + ROUNDING) > 0:
            best, cut, best_size = contrast**2 / sides, position, left_size
    return (2 * best / (no + yes) if cut >= 0 else 0.0), cut, 2 * best_size < size


@bare_kernel
def add_split(rows: Rows, nodes: Nodes, tables: Tables, column: int, cut: int, threshold: float) -> int:
    """The question that cuts a number at this threshold, or a category's ordered cells after this one."""
    question, table = add_question(rows, nodes, column, threshold), tables.weighed
    if rows.is_category[column]:
        cells, routes = table.cells[cell_span(table, column)], nodes.routes[route_span(nodes, question)]
        order_by_event_rate(cells, tables.order)
        for position in range(len(cells)):
            routes[int(table.values[table.starts[column] + tables.order[position]])] = position > cut
    return question
