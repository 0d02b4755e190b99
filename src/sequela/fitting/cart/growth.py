"""Growing a binary tree on the Gini index."""

from typing import NamedTuple

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel
from sequela.fitting.branching.binary import ROUNDING, Tables, add_split, best_split, fill_tables
from sequela.fitting.branching.nodes import (
    QUESTIONS,
    WAITING,
    Nodes,
    add_question,
    children,
    deal,
    errors_of,
    held,
    next_waiting,
    route_span,
    split,
    wait,
    weight_of,
)
from sequela.fitting.branching.rows import Rows
from sequela.fitting.cart.surrogates import Mimicry, add_surrogates, take_best, threshold_after

COMPETITORS = 4


class Limits(NamedTuple):
    min_split: int
    min_bucket: int
    max_depth: int
    price: float
    """No subtree that saves only this many errors survives pruning."""


class Workspace(NamedTuple):
    tables: Tables
    mimicry: Mimicry
    scores: Floats
    """For each column, how good its best split is."""
    cuts: Ints
    depths: Ints
    credits: Floats
    """nodes × (1 + COMPETITORS): the improvements of a node's best columns, which are in `credited`."""
    credited: Ints


@bare_kernel
def grow(rows: Rows, nodes: Nodes, limits: Limits, work: Workspace) -> None:
    """Only a split of a column with blanks gets its surrogates now, since most splits will be pruned."""
    work.depths[0], tables = 0, work.tables
    while nodes.used[WAITING]:
        node = next_waiting(nodes)
        too_small = nodes.sizes[node] < limits.min_split or errors_of(nodes, node) <= limits.price
        if too_small or work.depths[node] >= limits.max_depth:
            continue
        members, shares = held(nodes, node)
        fill_tables(rows, members, shares, rows.y, tables)
        for j in range(len(work.scores)):
            work.scores[j], work.cuts[j], _ = best_split(tables, j, rows.is_category[j], limits.min_bucket)
        for rank in range(1 + COMPETITORS):
            work.credited[node, rank], work.credits[node, rank] = take_best(work.scores)
        if work.credits[node, 0] > 0:
            column = work.credited[node, 0]
            threshold = threshold_after(tables.weighed, column, work.cuts[column])
            question, majority = add_split(rows, nodes, tables, column, work.cuts[column], threshold), 0
            known = tables.weighed.known[column, 0] + tables.weighed.known[column, 1]
            if known < weight_of(nodes, node) * (1 - ROUNDING):
                majority = add_surrogates(rows, nodes, node, question, tables, work.mimicry)
            split(rows, nodes, node, question, 2, majority)
            for child in children(nodes, node):
                work.depths[child] = work.depths[node] + 1


@bare_kernel
def add_all_surrogates(rows: Rows, nodes: Nodes, work: Workspace) -> None:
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
        nodes.defaults[node] = add_surrogates(rows, nodes, node, question, work.tables, work.mimicry)
        nodes.first_question[node], nodes.last_question[node] = question, nodes.used[QUESTIONS] - 1
        deal(rows, nodes, node)
        for child in children(nodes, node):
            wait(nodes, child)
