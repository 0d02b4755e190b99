"""Turning the path to each node of a tree into a candidate rule, by dropping conditions that do not help."""

import math
from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Bytes, Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.fitting.branching.gain import entropy
from sequela.fitting.branching.pruning import parents
from sequela.fitting.branching.rows import Rows
from sequela.fitting.c50.conditions import random_keys
from sequela.fitting.c50.selection import THEORY_WEIGHT
from sequela.model.forms.decision_tree import DecisionTree
from sequela.model.forms.row_sets import RowSets, lowest_member

LEAST_LIFT = 0.95
LEAST_COVER = 0.99
ROUNDING = 1e-9


class Candidates(NamedTuple):
    """At first one for each branch, where those that fail or repeat another have no conditions."""

    lengths: Ints
    conditions: Ints
    """candidates × depth, the deepest condition first."""
    classes: Ints
    covered: Floats
    """candidates × 2: the weight of each class among the rows covered."""
    covers: RowSets

    def passed(self) -> "Candidates":
        return Candidates._make(part[self.lengths > 0] for part in self)


class _Work(NamedTuple):
    meets: RowSets
    """The last set is all rows."""
    costs: Floats
    totals: Floats
    near: Floats
    """For each of a rule's conditions, the weight by class of the rows that fail it alone."""
    twice: RowSets
    """The rows that fail two conditions or more."""
    counted: RowSets
    words: Ints
    batch: Ints
    """Words with rows that fail one condition, as (word, its rows, the condition)."""
    keys: Ints
    seen: Ints
    """A hash table of the sets of conditions met so far, by the sum of their keys."""


def candidate_rules(
    rows: Rows, tree: DecisionTree, leading_in: Ints, meets: RowSets, costs: Floats
) -> Candidates:
    """`tree` holds class weights, and `leading_in` gives the condition of each of its nodes but the root."""
    above, count, words = parents(tree)[1:] - 1, len(leading_in), meets.shape[1]
    depth, deepest = 0, count - 1
    while deepest >= 0:
        depth, deepest = depth + 1, above[deepest]
    found = Candidates(
        np.zeros(count, dtype=np.int64),
        np.zeros((count, depth), dtype=np.int64),
        tree.values[1:].argmax(axis=1),
        np.zeros((count, 2)),
        np.empty((count, words), dtype=np.uint64),
    )
    work = _Work(
        meets=np.vstack([meets, ~np.zeros(words, dtype=np.uint64)]),
        costs=costs,
        totals=rows.class_weights(),
        near=np.empty((depth, 2)),
        twice=np.empty(words, dtype=np.uint64),
        counted=np.empty(words, dtype=np.uint64),
        words=np.empty(words + 1, dtype=np.int64),
        batch=np.empty((words * depth + 1, 3), dtype=np.int64),
        keys=random_keys(len(costs)),
        seen=np.zeros(1 << (count * depth).bit_length(), dtype=np.int64),
    )
    _generalise(rows.y, rows.mass, above, leading_in, work, found)
    return found.passed()


@bare_kernel
def _generalise(
    y: Bytes, mass: Floats, above: Ints, leading_in: Ints, work: _Work, found: Candidates
) -> None:
    no, yes, near = work.totals[0], work.totals[1], work.near
    for rule in range(len(above)):
        kept, covered, target = found.conditions[rule], found.covered[rule], found.classes[rule]
        length, cost, key = _start(rule, above, leading_in, kept, work)
        is_whole_path = True
        # Paths often come down to the same conditions, and would go on alike from there.
        while _is_new(work.seen, key + target):
            cover = found.covers[rule]
            _count_near_misses(y, mass, kept[:length], cover, work)
            for word in range(len(cover) if is_whole_path else 0):
                _add_rows(y, mass, word, cover[word], covered)
            inside, outside = entropy(covered[0], covered[1]), entropy(no - covered[0], yes - covered[1])
            pays = THEORY_WEIGHT * cost <= entropy(no, yes) - inside - outside
            vote = _vote(covered[target], covered[1 - target])
            weakest, vote_without = _weakest(near[:length], covered, target)
            if length == 1 or (pays and vote_without < vote - ROUNDING):
                likely = vote >= LEAST_LIFT * work.totals[target] / (no + yes)
                found.lengths[rule] = length * (pays and likely and covered[0] + covered[1] > LEAST_COVER)
                break
            covered[0], covered[1] = covered[0] + near[weakest, 0], covered[1] + near[weakest, 1]
            cost -= work.costs[kept[weakest]] - math.log2(length)
            length, key, is_whole_path = length - 1, key - work.keys[kept[weakest]], False
            for c in range(weakest, length):
                kept[c], near[c, 0], near[c, 1] = kept[c + 1], near[c + 1, 0], near[c + 1, 1]


@inlined
def _start(branch: int, above: Ints, leading_in: Ints, kept: Ints, work: _Work) -> tuple[int, float, int]:
    """List the conditions from this branch up to the root; return their number, their cost and their key."""
    length, cost, key = 0, 0.0, 0
    while branch >= 0:
        condition = leading_in[branch]
        kept[length], work.near[length, 0], work.near[length, 1] = condition, 0.0, 0.0
        length, key, branch = length + 1, key + work.keys[condition], above[branch]
        cost += work.costs[condition] - math.log2(length)
    for word in range(len(work.counted)):
        work.counted[word] = 0
    return length, cost, key


@inlined
def _is_new(seen: Ints, key: int) -> bool:
    place = key & (len(seen) - 1)
    while seen[place] and seen[place] != key:
        place = (place + 1) & (len(seen) - 1)
    is_new, seen[place] = seen[place] == 0, key
    return is_new


@inlined
def _vote(right: float, wrong: float) -> float:
    return (right + 1) / (right + wrong + 2)


@inlined
def _weakest(near: Floats, covered: Floats, target: int) -> tuple[int, float]:
    """The condition whose removal leaves the best vote, and that vote."""
    weakest, best = 0, -1.0
    for c in range(len(near)):
        without = _vote(covered[target] + near[c, target], covered[1 - target] + near[c, 1 - target])
        if without > best + ROUNDING:
            weakest, best = c, without
    return weakest, best


@bare_kernel
def _count_near_misses(y: Bytes, mass: Floats, kept: Ints, cover: RowSets, work: _Work) -> None:
    """Find the cover, and add the rows that have come to fail just one condition to that one's account.

    Lists are made by writing every item and counting only those wanted, since no branch here is predictable.
    """
    meets, twice, counted, batch = work.meets, work.twice, work.counted, work.batch
    for word in range(len(cover)):
        cover[word], twice[word] = ~np.uint64(0), 0
    for first in range(0, len(kept), 4):  # Four at a time, to save trips to memory.
        a, b = meets[kept[first]], meets[_or_always(kept, first + 1)]
        c, d = meets[_or_always(kept, first + 2)], meets[_or_always(kept, first + 3)]
        for word in range(len(cover)):
            ab, cd = a[word] & b[word], c[word] & d[word]
            at_most_one = (a[word] | b[word]) & (c[word] | d[word]) & (ab | cd)
            twice[word] |= ~(at_most_one & (cover[word] | ab & cd))
            cover[word] &= ab & cd
    if len(kept) == 1:  # The last condition is never dropped, and the padding would count as failing it.
        return
    new, words, entries = twice, 0, 0
    for word in range(len(cover)):
        new[word] = ~(cover[word] | twice[word] | counted[word])
        counted[word] |= new[word]
    for word in range(len(cover)):
        work.words[np.uint64(words)] = word
        words += new[word] != 0
    for place in range(len(kept)):
        met = meets[kept[place]]
        for word in work.words[:words]:
            bits, entry = new[np.uint64(word)] & ~met[np.uint64(word)], np.uint64(entries)
            batch[entry, 0], batch[entry, 1], batch[entry, 2] = word, bits, place
            entries += bits != 0
    for found in batch[:entries]:
        _add_rows(y, mass, found[0], np.uint64(found[1]), work.near[np.uint64(found[2])])


@inlined
def _or_always(kept: Ints, place: int) -> int:
    return kept[place] if place < len(kept) else -1


@inlined
def _add_rows(y: Bytes, mass: Floats, word: int, bits: np.uint64, weights: Floats) -> None:
    both = yes = 0.0
    while bits:
        row = lowest_member(word, bits)
        both, yes = both + mass[row], yes + mass[row] * y[row]
        bits &= bits - np.uint64(1)
    weights[0], weights[1] = weights[0] + (both - yes), weights[1] + yes
