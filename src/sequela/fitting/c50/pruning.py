"""Pruning on pessimistic estimates of error, where a node may also be replaced by its largest branch."""

import math
from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.fitting.branching.nodes import (
    Nodes,
    answer_for,
    children,
    deal,
    held,
    sprout,
    weight_of,
)  # fmt: skip
from sequela.fitting.branching.rows import Rows
from sequela.model.forms.decision_tree import ROWS_IN_STEP, advance
from sequela.model.forms.questions import Indices

SIMPLER_WITHIN = 0.1
LEAST_RAISED_SHARE = 0.1
REGROWN_UNDER_SHARE = 0.95
# C5.0 reads its normal deviate off this table by straight lines, so that 0.25 gives 0.6925, not 0.6745.
TAILS = (0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1)
DEVIATES = (4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)


class Pessimism(NamedTuple):
    log_confidence: float
    deviate: float
    min_cases: float


class Pruning(NamedTuple):
    pending: Ints
    """pending[0] nodes follow, the next last."""
    dealt: Bools
    may_regrow: Bools
    estimates: Floats
    """Of each pruned subtree's errors."""
    extra: Floats
    """nodes × 2: the weight that a node would gain if a branch were raised. Zero between uses."""
    raised_estimates: Floats
    visits: Ints
    visit_weights: Floats
    reached: Ints
    moving: Indices


def new_pessimism(confidence: float, min_cases: float) -> Pessimism:
    return Pessimism(math.log(confidence), float(np.interp(confidence, TAILS, DEVIATES)), float(min_cases))


def new_pruning(nodes: Nodes, regrow: bool) -> Pruning:
    room = len(nodes.sizes)
    work = Pruning(
        np.empty(room + 1, dtype=np.int64), np.empty(room, dtype=bool), np.empty(room, dtype=bool),
        np.empty(room), np.zeros((room, 2)), np.empty(room), np.empty(room, dtype=np.int64), np.empty(room),
        np.empty(room, dtype=np.int64), np.empty((2, ROWS_IN_STEP), dtype=np.uint32),
    )  # fmt: skip
    work.pending[:2], work.dealt[0], work.may_regrow[0] = (1, 0), False, regrow
    return work


@bare_kernel
def estimate(no: float, yes: float, pessimism: Pessimism) -> float:
    """The upper confidence limit of a leaf's errors."""
    weight, errors = no + yes, min(no, yes)
    if weight <= 0:
        return 0.0
    z, observed = pessimism.deviate, max(errors, 1.0)
    e = observed + 0.5
    if e >= weight:
        limit = observed + 0.67 * (weight - observed)
    else:
        limit = weight * (e + z * z / 2 + z * math.sqrt(e * (1 - e / weight) + z * z / 4)) / (weight + z * z)
    if errors >= 1:
        return limit
    flawless = weight * (1 - math.exp(pessimism.log_confidence / weight))
    return flawless + errors * (limit - flawless)


@bare_kernel
def prune_until_regrowth(rows: Rows, nodes: Nodes, pessimism: Pessimism, work: Pruning) -> bool:
    """Prune from the leaves up. True asks the caller to grow the waiting nodes and call again."""
    pending = work.pending
    while pending[0]:
        node = pending[pending[0]]
        if nodes.branches[node] and not work.dealt[node]:
            deal(rows, nodes, node)
            work.dealt[node] = True
            for child in children(nodes, node):
                work.dealt[child], work.may_regrow[child] = False, work.may_regrow[node]
                pending[0] += 1
                pending[pending[0]] = child
            continue
        as_leaf = estimate(nodes.classes[node, 0], nodes.classes[node, 1], pessimism)
        as_tree = _sum_branches(nodes, node, pessimism, work) if nodes.branches[node] else np.inf
        largest = _branch_to_raise(nodes, node)
        as_raised = _estimate_raised(rows, nodes, node, largest, pessimism, work) if largest else np.inf
        if as_leaf <= min(as_tree, as_raised) + SIMPLER_WITHIN:
            nodes.branches[node], as_tree = 0, as_leaf
        elif as_raised <= as_tree + SIMPLER_WITHIN:
            small = weight_of(nodes, largest) < REGROWN_UNDER_SHARE * weight_of(nodes, node)
            regrow = work.may_regrow[node] and small
            work.dealt[node] = work.may_regrow[node] = False
            question, branches = nodes.first_question[largest], nodes.branches[largest]
            nodes.first_child[node], nodes.branches[node] = nodes.first_child[largest], branches
            nodes.first_question[node] = nodes.last_question[node] = question
            if regrow:
                sprout(rows, nodes, node)
                return True
            continue
        work.estimates[node] = as_tree
        pending[0] -= 1
    return False


@inlined
def _sum_branches(nodes: Nodes, node: int, pessimism: Pessimism, work: Pruning) -> float:
    """Branches too small to judge alone are judged as one leaf."""
    total = small_no = small_yes = 0.0
    for child in children(nodes, node):
        no, yes = _classes(nodes, child, work)
        if no + yes < pessimism.min_cases:
            small_no, small_yes = small_no + no, small_yes + yes
        else:
            total += work.raised_estimates[child] if _gains_rows(work, child) else work.estimates[child]
    return total + estimate(small_no, small_yes, pessimism)


@inlined
def _classes(nodes: Nodes, node: int, work: Pruning) -> tuple[float, float]:
    return nodes.classes[node, 0] + work.extra[node, 0], nodes.classes[node, 1] + work.extra[node, 1]


@inlined
def _gains_rows(work: Pruning, node: int) -> bool:
    return work.extra[node, 0] + work.extra[node, 1] > 0


@inlined
def _branch_to_raise(nodes: Nodes, node: int) -> int:
    """The largest child that is split, and not on the same number; 0 if there is none."""
    largest, to_beat = 0, LEAST_RAISED_SHARE * weight_of(nodes, node) * (1 - 1e-9)
    for child in children(nodes, node):
        if nodes.branches[child] and weight_of(nodes, child) > to_beat:
            above, below = nodes.first_question[node], nodes.first_question[child]
            if nodes.columns[above] != nodes.columns[below] or np.isnan(nodes.cuts[above]):
                largest, to_beat = child, weight_of(nodes, child)
    return largest


@inlined
def _estimate_raised(
    rows: Rows, nodes: Nodes, node: int, top: int, pessimism: Pessimism, work: Pruning
) -> float:
    """The estimate for the subtree at `top` if it took its siblings' rows too. Its own need not move."""
    for sibling in children(nodes, node):
        if sibling != top:
            members, shares = held(nodes, sibling)
            reached = work.reached[: len(members)]
            for i in range(len(members)):
                reached[i] = top
            advance(
                rows.x, members, reached, work.moving, nodes.first_child, nodes.branches,
                nodes.first_question, nodes.columns, nodes.cuts, nodes.starts, nodes.routes,
            )  # fmt: skip
            for i in range(len(members)):
                row, weight = members[i], shares[i] * rows.mass[members[i]]
                if nodes.branches[reached[i]]:
                    _spread_row(rows, nodes, reached[i], row, weight, work)
                else:
                    work.extra[reached[i], rows.y[row]] += weight
    visits, done, found, extra = work.visits, 0, 1, work.extra
    visits[0] = top
    while done < found:
        for child in children(nodes, visits[done]):
            visits[found], found = child, found + 1
        done += 1
    for place in range(found - 1, -1, -1):
        inner = visits[place]
        for child in children(nodes, inner):
            extra[inner, 0] += extra[child, 0]
            extra[inner, 1] += extra[child, 1]
        if not _gains_rows(work, inner):
            continue
        if nodes.branches[inner]:
            work.raised_estimates[inner] = _sum_branches(nodes, inner, pessimism, work)
        else:
            no, yes = _classes(nodes, inner, work)
            work.raised_estimates[inner] = estimate(no, yes, pessimism)
    as_raised = work.raised_estimates[top] if _gains_rows(work, top) else work.estimates[top]
    for inner in visits[:found]:
        extra[inner, 0] = extra[inner, 1] = 0.0
    return as_raised


@inlined
def _spread_row(rows: Rows, nodes: Nodes, top: int, row: int, weight: float, work: Pruning) -> None:
    """Share a row with blanks among the leaves that it might reach, by the branches' present weights."""
    work.visits[0], work.visit_weights[0], pending = top, weight, 1
    while pending:
        pending -= 1
        node, weight = work.visits[pending], work.visit_weights[pending]
        if not nodes.branches[node]:
            work.extra[node, rows.y[row]] += weight
            continue
        route = answer_for(rows, nodes, nodes.first_question[node], row)
        for child in children(nodes, node):
            is_taken = 1.0 * (child == nodes.first_child[node] + route)
            share = is_taken if route >= 0 else weight_of(nodes, child) / weight_of(nodes, node)
            work.visits[pending], work.visit_weights[pending] = child, weight * share
            pending += share > 0
