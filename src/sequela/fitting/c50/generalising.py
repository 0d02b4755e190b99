"""Turning the path to each node of a tree into a candidate rule, by dropping conditions that do not help."""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.fitting.branching.gain import entropy
from sequela.fitting.branching.pruning import parents
from sequela.fitting.branching.rows import Rows
from sequela.fitting.c50.conditions import RowSets
from sequela.model.forms.decision_tree import DecisionTree

THEORY_WEIGHT = 0.23
"""What a bit that describes a rule costs, beside a bit that describes an error."""
LEAST_LIFT = 0.95


class Candidates(NamedTuple):
    """One for each branch. Those that fail have no conditions."""

    lengths: Ints
    conditions: Ints
    """candidates × depth."""
    classes: Ints
    covered: Floats
    """candidates × 2: the weight of each class among the rows covered."""
    covers: RowSets


class _Work(NamedTuple):
    meets: RowSets
    costs: Floats
    totals: Floats
    near: Floats
    """For each of a rule's conditions, the weight by class of the rows that fail it alone."""
    missed: RowSets
    """The rows that fail two conditions or more, and those already counted."""


def candidate_rules(rows: Rows, tree: DecisionTree, meets: RowSets, costs: Floats) -> Candidates:
    """`tree` holds class weights; `meets` and `costs` describe the branch into each node but the root."""
    above, count = parents(tree)[1:] - 1, len(costs)
    depth, deepest = 0, count - 1
    while deepest >= 0:
        depth, deepest = depth + 1, above[deepest]
    found = Candidates(
        np.zeros(count, dtype=np.int64),
        np.zeros((count, depth), dtype=np.int64),
        tree.values[1:].argmax(axis=1),
        np.zeros((count, 2)),
        np.empty_like(meets),
    )
    totals = np.bincount(rows.y, rows.mass, 2)
    work = _Work(meets, costs, totals, np.empty((depth, 2)), np.empty((2, meets.shape[1]), dtype=np.uint64))
    _generalise(rows, above, work, found)
    return found


@bare_kernel
def _generalise(rows: Rows, above: Ints, work: _Work, found: Candidates) -> None:
    no, yes, near = work.totals[0], work.totals[1], work.near
    for rule in range(len(above)):
        kept, covered, target = found.conditions[rule], found.covered[rule], found.classes[rule]
        length, cost = _start(rule, above, kept, work)
        _count_near_misses(rows, kept[:length], found.covers[rule], work)
        for word in range(found.covers.shape[1]):
            _add_rows(rows, word, found.covers[rule, word], covered)
        while True:
            gain = (
                entropy(no, yes)
                - entropy(covered[0], covered[1])
                - entropy(no - covered[0], yes - covered[1])
            )
            vote, pays = _vote(covered[target], covered[1 - target]), THEORY_WEIGHT * cost <= gain
            weakest, best = 0, -1.0
            for c in range(length):
                without = _vote(covered[target] + near[c, target], covered[1 - target] + near[c, 1 - target])
                if without > best + 1e-9:
                    weakest, best = c, without
            if length == 1 or (pays and best < vote - 1e-9):
                break
            covered[0], covered[1] = covered[0] + near[weakest, 0], covered[1] + near[weakest, 1]
            cost -= work.costs[kept[weakest]] - math.log2(length)
            length -= 1
            for c in range(weakest, length):
                kept[c], near[c, 0], near[c, 1] = kept[c + 1], near[c + 1, 0], near[c + 1, 1]
            _count_near_misses(rows, kept[:length], found.covers[rule], work)
        if pays and covered[0] + covered[1] > 0.99 and vote >= LEAST_LIFT * work.totals[target] / (no + yes):
            found.lengths[rule] = length


@inlined
def _start(rule: int, above: Ints, kept: Ints, work: _Work) -> tuple[int, float]:
    """List the conditions from this branch up to the root; return their number and their cost in any order."""
    length, cost, condition = 0, 0.0, rule
    while condition >= 0:
        kept[length], work.near[length, 0], work.near[length, 1] = condition, 0.0, 0.0
        length += 1
        cost += work.costs[condition] - math.log2(length)
        condition = above[condition]
    for word in range(work.missed.shape[1]):
        work.missed[1, word] = 0
    return length, cost


@inlined
def _vote(right: float, wrong: float) -> float:
    return (right + 1) / (right + wrong + 2)


@bare_kernel
def _count_near_misses(rows: Rows, kept: Ints, cover: RowSets, work: _Work) -> None:
    """Find the cover, and add the rows that have come to fail just one condition to that one's account."""
    twice, counted = work.missed[0], work.missed[1]
    for word in range(len(cover)):
        cover[word], twice[word] = ~np.uint64(0), 0
    for condition in kept:
        meets = work.meets[condition]
        for word in range(len(cover)):
            twice[word] |= ~cover[word] & ~meets[word]
            cover[word] &= meets[word]
    if len(kept) == 1:  # The last condition is never dropped, and the padding would count as failing it.
        return
    for word in range(len(cover)):
        new = ~(cover[word] | twice[word] | counted[word])
        if new:
            counted[word] |= new
            for c in range(len(kept)):
                _add_rows(rows, word, new & ~work.meets[kept[c], word], work.near[c])


@inlined
def _add_rows(rows: Rows, word: int, bits: np.uint64, weights: Floats) -> None:
    while bits:
        row = np.uint64(64 * word) + trailing_zeros(bits)
        weights[rows.y[row]] += rows.mass[row]
        bits &= bits - np.uint64(1)
