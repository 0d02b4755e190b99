"""The branch into each node of a tree as a rule's condition: its levels, and its cost in bits."""

from dataclasses import replace

import numpy as np
from scipy.special import entr, gammaln

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel
from sequela.fitting.branching.pruning import parents
from sequela.fitting.branching.rows import Rows
from sequela.fitting.c50.selection import Coverage
from sequela.model.forms.decision_tree import DecisionTree
from sequela.model.forms.questions import UNPLACED, Questions
from sequela.model.forms.row_sets import HOLDS


def branch_conditions(tree: DecisionTree) -> Questions:
    """Condition k leads into node k + 1."""
    parent = parents(tree)[1:]
    asked = tree.questions.take(tree.question_starts[parent])
    branch = np.arange(1, len(parent) + 1) - tree.child_starts[parent]
    routes = np.where(asked.routes == branch.repeat(np.diff(asked.starts)), HOLDS, UNPLACED)
    return Questions(asked.columns, asked.cuts, asked.starts, routes)


def random_keys(count: int) -> Ints:
    """Numbers whose wrapped sum identifies a set, but for a chance of about one in 2**63."""
    return np.random.default_rng(0).integers(1, 2**63, count)


def distinct(conditions: Questions) -> tuple[Questions, Ints]:
    """Each different condition once, and which of those each of the given ones is."""
    lengths = np.diff(conditions.starts)
    position = np.arange(len(conditions.routes)) - conditions.starts[:-1].repeat(lengths)
    keys = random_keys(lengths.max(initial=0))[position] * (conditions.routes == HOLDS)
    cuts = np.nan_to_num(conditions.cuts)
    traits = np.stack(
        [np.add.reduceat(keys, conditions.starts[:-1]), cuts.view(np.int64), conditions.columns]
    )
    order = np.lexsort(traits)
    is_new = np.diff(traits[:, order], prepend=-1).any(axis=0)
    which = np.empty_like(order)
    which[order] = is_new.cumsum() - 1
    return conditions.take(order[is_new]), which


def log2_factorial(count: Floats | Ints) -> Floats:
    return gammaln(count + 1) / np.log(2)


def column_costs(rows: Rows) -> tuple[Floats, Floats]:
    """For each column, its number of values and the bits that name one cut or one level."""
    values = np.diff(rows.slot_starts) - 1.0
    bits = np.where(values > 2, 1 + np.log2(np.maximum(values - 1, 1)) / 2, 0.0)
    for j in np.flatnonzero(rows.is_category).tolist():
        weights = np.bincount(rows.slots[:, j] - rows.slot_starts[j], rows.mass)[1:]
        values[j], bits[j] = np.count_nonzero(weights), entr(weights / rows.mass.sum()).sum() / np.log(2)
    return values, bits


def condition_costs(conditions: Questions, values: Floats, bits: Floats, columns_in_use: int) -> Floats:
    """The bits that name the column, and then its cut, its level or its set of levels."""
    levels = values[conditions.columns]
    chosen = np.minimum(np.add.reduceat(conditions.routes == HOLDS, conditions.starts[:-1]), levels - 1)
    subset_bits = log2_factorial(levels) - log2_factorial(chosen) - log2_factorial(levels - chosen)
    return np.log2(columns_in_use) + np.where(chosen > 1, subset_bits, bits[conditions.columns])


def trim_levels(rows: Rows, conditions: Questions, rules: Ints, coverage: Coverage) -> Questions:
    """Each condition, which belongs to one of these rules, with only the levels that its rule's rows have."""
    routes = np.where(
        np.isnan(conditions.cuts).repeat(np.diff(conditions.starts)), UNPLACED, conditions.routes
    )
    for_categories = np.flatnonzero(np.isnan(conditions.cuts))
    _restore_levels(
        rows.by_column, for_categories, conditions.columns, conditions.starts, rules, coverage, routes
    )
    return replace(conditions, routes=routes)


@bare_kernel
def _restore_levels(
    by_column: Floats, conditions: Ints, columns: Ints, starts: Ints, rules: Ints, coverage: Coverage,
    routes: Ints,
) -> None:  # fmt: skip
    for c in conditions:
        codes, own = by_column[columns[c]], routes[starts[c] : starts[c + 1]]
        for row in coverage.rows[coverage.row_starts[rules[c]] : coverage.row_starts[rules[c] + 1]]:
            own[np.uint32(codes[row])] = HOLDS
