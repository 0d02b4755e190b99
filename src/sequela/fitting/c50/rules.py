"""A rule set from a pruned tree."""

import numpy as np

from sequela.fitting.branching.layout import lay_out
from sequela.fitting.branching.rows import Rows
from sequela.fitting.c50.conditions import (
    branch_conditions,
    column_costs,
    condition_costs,
    distinct,
    log2_factorial,
    trim_levels,
)
from sequela.fitting.c50.generalising import candidate_rules
from sequela.fitting.c50.growth import Criterion
from sequela.fitting.c50.selection import choose_rules, list_coverage
from sequela.model.forms.decision_tree import DecisionTree
from sequela.model.forms.questions import Indices, gather
from sequela.model.forms.row_sets import rows_meeting
from sequela.model.forms.votes import Firing, RuleSet


def form_rules(rows: Rows, tree: DecisionTree, criterion: Criterion) -> tuple[RuleSet, Firing]:
    """The rules of a tree that holds class weights, and the training rows that each of them covers."""
    pricing = (*column_costs(rows), max(criterion.allowed.sum(), 1))
    # In this order, rows that meet the same conditions lie close and fill fewer words of a set.
    order, _, _ = lay_out(tree, rows.x)
    rows = rows._replace(by_column=rows.by_column.take(order, axis=1), y=rows.y[order], mass=rows.mass[order])
    conditions, leading_in = distinct(branch_conditions(tree))
    meets, costs = rows_meeting(rows.by_column, conditions), condition_costs(conditions, *pricing)
    lengths, paths, classes, covered, covers = candidate_rules(rows, tree, leading_in, meets, costs)

    coverage, numbers = list_coverage(covers, len(order)), np.arange(len(lengths))
    from_the_root = paths[:, ::-1][np.arange(paths.shape[1])[::-1] < lengths[:, None]]
    conditions = trim_levels(rows, conditions.take(from_the_root), numbers.repeat(lengths), coverage)
    starts, sizes = np.append(0, lengths.cumsum()), covered.sum(axis=1)
    bits = np.add.reduceat(condition_costs(conditions, *pricing), starts[:-1]) - log2_factorial(lengths - 1)
    votes = (1000 * (covered[numbers, classes] + 1) / (sizes + 2) + 0.5).astype(np.int64).clip(1)
    tree_errors = tree.values[tree.branches == 0].min(axis=1).sum()
    chosen = numbers[
        choose_rules(rows, coverage, votes * (2 * classes - 1), bits, tree_errors, criterion.min_cases)
    ]

    chosen = chosen[np.lexsort((votes[chosen], -sizes[chosen]))]
    pairs, bounds = gather(coverage.row_starts[chosen], coverage.row_starts[chosen + 1])
    needed, starts = gather(starts[chosen], starts[chosen + 1])
    conditions, needs = distinct(conditions.take(needed))
    default = _default_class(rows, coverage.rows[pairs])
    rules = RuleSet(starts, needs, conditions, classes[chosen], votes[chosen] / 1000, sizes[chosen], default)
    return rules, Firing(np.arange(len(chosen)).repeat(np.diff(bounds)), order[coverage.rows[pairs]])


def _default_class(rows: Rows, covered: Indices) -> int:
    """The class of greatest share among the rows left uncovered plus share among all."""
    uncovered = rows.mass.copy()
    uncovered[covered] = 0
    left = (np.bincount(rows.y, uncovered, 2) + 1) / (uncovered.sum() + 2)
    return int((left + rows.class_weights() / rows.mass.sum()).argmax())
