"""The branch into each node of a tree as a rule's condition: the rows that meet it, and its cost in bits."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr, gammaln

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel
from sequela.fitting.branching.pruning import parents
from sequela.fitting.branching.rows import Indices, Rows
from sequela.model.forms.decision_tree import UNPLACED, DecisionTree, Questions
from sequela.model.forms.votes import HOLDS

RowSets = NDArray[np.uint64]
"""Sets of rows, with a bit for each."""


def branch_conditions(tree: DecisionTree) -> Questions:
    """Condition k leads into node k + 1."""
    parent = parents(tree)[1:]
    asked = tree.questions.take(tree.question_starts[parent])
    branch = np.arange(1, len(parent) + 1) - tree.child_starts[parent]
    routes = np.where(asked.routes == branch.repeat(np.diff(asked.starts)), HOLDS, UNPLACED)
    return Questions(asked.columns, asked.cuts, asked.starts, routes)


def log2_factorial(count: Floats) -> Floats:
    return gammaln(count + 1) / np.log(2)


def condition_costs(rows: Rows, conditions: Questions, columns_in_use: int) -> Floats:
    """The bits that name the column, and then its cut, its level or its set of levels."""
    values = np.diff(rows.slot_starts) - 1.0
    bits = np.where(values > 2, 1 + np.log2(np.maximum(values - 1, 1)) / 2, 0.0)
    for j in np.flatnonzero(rows.is_category).tolist():
        weights = np.bincount(rows.slots[:, j] - rows.slot_starts[j], rows.mass)[1:]
        values[j], bits[j] = np.count_nonzero(weights), entr(weights / rows.mass.sum()).sum() / np.log(2)
    levels = values[conditions.columns]
    chosen = np.minimum(np.add.reduceat(conditions.routes == HOLDS, conditions.starts[:-1]), levels - 1)
    subset_bits = log2_factorial(levels) - log2_factorial(chosen) - log2_factorial(levels - chosen)
    return np.log2(columns_in_use) + np.where(chosen > 1, subset_bits, bits[conditions.columns])


def rows_meeting(rows: Rows, conditions: Questions) -> RowSets:
    """Rows are sorted into bins between the cuts in use, so that each condition is a few runs of bins."""
    owner = np.arange(len(conditions.cuts)).repeat(np.diff(conditions.starts))
    met = np.flatnonzero(conditions.routes == HOLDS)
    owner, position = owner[met], met - conditions.starts[owner[met]]
    column = conditions.columns[owner]
    # Each route that holds takes in the slots above `low`, up to and including `high`.
    low = rows.slot_starts[column] + position
    high = low + 1
    for j in np.unique(column[~rows.is_category[column]]).tolist():
        own, blank, last = column == j, rows.slot_starts[j], rows.slot_starts[j + 1] - 1
        cut = blank + np.searchsorted(
            rows.slot_values[blank + 1 : last + 1], conditions.cuts[owner[own]], "right"
        )
        low[own], high[own] = np.where(position[own], cut, blank), np.where(position[own], last, cut)
    edges = np.unique(np.concatenate([low, high]))
    bins = np.searchsorted(edges, np.arange(len(rows.slot_values))).astype(np.uint32)
    words = (len(rows.y) + 63) // 64
    up_to, sets = (
        np.zeros((len(edges) + 1, words), np.uint64),
        np.zeros((len(conditions.cuts), words), np.uint64),
    )
    _fill_sets(rows.slots, bins, owner, bins[low], bins[high], up_to, sets)
    return sets


@bare_kernel
def _fill_sets(
    slots: Indices, bins: Indices, owner: Ints, low: Indices, high: Indices, up_to: RowSets, sets: RowSets
) -> None:
    # Exclusive or lets one running total serve all columns: earlier columns cancel in each difference.
    for row in range(len(slots)):
        for j in range(slots.shape[1]):
            up_to[bins[slots[row, j]], row >> 6] ^= np.uint64(1) << np.uint64(row & 63)
    for edge in range(1, len(up_to)):
        total, before = up_to[edge], up_to[edge - 1]
        for word in range(len(total)):
            total[word] ^= before[word]
    for run in range(len(owner)):
        target, above, below = sets[owner[run]], up_to[high[run]], up_to[low[run]]
        for word in range(len(target)):
            target[word] |= above[word] ^ below[word]
