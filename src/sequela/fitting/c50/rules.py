"""A rule set from a pruned tree."""

import numpy as np

from sequela.core.arrays import Ints
from sequela.fitting.branching.rows import Rows
from sequela.fitting.c50.conditions import branch_conditions, condition_costs, log2_factorial, rows_meeting
from sequela.fitting.c50.generalising import Candidates, candidate_rules
from sequela.fitting.c50.growth import Criterion
from sequela.fitting.c50.selection import choose_rules, list_coverage
from sequela.model.forms.decision_tree import DecisionTree, gather
from sequela.model.forms.votes import Firing, RuleSet


def form_rules(rows: Rows, tree: DecisionTree, criterion: Criterion) -> tuple[RuleSet, Firing]:
    """The rules of a tree that holds class weights, and the training rows that each of them covers."""
    conditions = branch_conditions(tree)
    costs = condition_costs(rows, conditions, max(criterion.allowed.sum(), 1))
    found = candidate_rules(rows, tree, rows_meeting(rows, conditions), costs)
    distinct = _distinct(found)
    lengths, kept, classes, covered, covers = (part[distinct] for part in found)
    in_rule = np.arange(kept.shape[1]) < lengths[:, None]
    bits = (costs[kept] * in_rule).sum(axis=1) - log2_factorial(lengths - 1.0)
    sizes = covered.sum(axis=1)
    votes = (
        (1000 * (covered[np.arange(len(classes)), classes] + 1) / (sizes + 2) + 0.5).astype(np.int64).clip(1)
    )
    coverage = list_coverage(covers, len(rows.y))
    tree_errors = tree.values[np.diff(tree.child_starts) == 0].min(axis=1).sum()
    chosen = np.flatnonzero(
        choose_rules(rows, coverage, votes * (2 * classes - 1), bits, tree_errors, criterion.min_cases)
    )
    chosen = chosen[np.lexsort((votes[chosen], -sizes[chosen]))]
    pairs, bounds = gather(coverage.row_starts[chosen], coverage.row_starts[chosen + 1])
    firing = Firing(np.arange(len(chosen)).repeat(np.diff(bounds)), coverage.rows[pairs].astype(np.int64))
    rules = RuleSet(
        np.append(0, lengths[chosen].cumsum()),
        conditions.take(kept[chosen, ::-1][in_rule[chosen, ::-1]]),
        classes[chosen],
        votes[chosen] / 1000,
        sizes[chosen],
        _default_class(rows, firing),
    )
    return rules, firing


def _distinct(found: Candidates) -> Ints:
    """The candidates that passed, less any that covers the same rows for the same class as a shorter one."""
    passed = np.flatnonzero(found.lengths)
    passed = passed[np.argsort(found.lengths[passed], kind="stable")]
    factors = np.random.default_rng(0).integers(0, 2**64, found.covers.shape[1], dtype=np.uint64) | np.uint64(
        1
    )
    covers = found.covers[passed]
    hashes = (covers ^ (covers >> np.uint64(29))) @ factors + found.classes[passed].astype(np.uint64)
    return np.sort(passed[np.unique(hashes, return_index=True)[1]])


def _default_class(rows: Rows, firing: Firing) -> int:
    """The class of greatest share among the rows left uncovered plus share among all."""
    uncovered = rows.mass.copy()
    uncovered[firing.rows] = 0
    left = (np.bincount(rows.y, uncovered, 2) + 1) / (uncovered.sum() + 2)
    return int((left + np.bincount(rows.y, rows.mass, 2) / rows.mass.sum()).argmax())
