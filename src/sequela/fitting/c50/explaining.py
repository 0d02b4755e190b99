"""What a fitted C5.0 model says: its trees or rules in words, and how much it uses each column."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array

from sequela.core.arrays import Bools, Floats, Ints
from sequela.data.columns import Column
from sequela.fitting.branching.pruning import parents
from sequela.fitting.c50.boosting import Trial, Voter
from sequela.fitting.printout import condition_text, rows_text, tree_text
from sequela.model.forms.decision_tree import DecisionTree
from sequela.model.forms.row_sets import HOLDS
from sequela.model.forms.votes import Firing, RuleSet, SmoothedTree

CLASS_NAMES = ("no event", "event")


def voter_text(voter: Voter, columns: Sequence[Column]) -> str:
    if not isinstance(voter, RuleSet):
        return tree_text(replace(voter.tree, values=voter.smooth(voter.tree.values)), columns)
    lines = []
    for rule in np.lexsort((-voter.votes, voter.classes)):
        conditions = voter.needs[voter.starts[rule] : voter.starts[rule + 1]]
        premise = " and ".join(condition_text(voter.conditions, c, HOLDS, columns) for c in conditions)
        evidence = f"vote {voter.votes[rule]:.3f}, {rows_text(voter.sizes[rule])}"
        lines.append(f"if {premise}: {CLASS_NAMES[voter.classes[rule]]} ({evidence})")
    return "\n".join([*lines, f"otherwise: {CLASS_NAMES[voter.default]}"])


def columns_consulted(trial: Trial, x: Floats) -> Bools:
    """For each training row, the columns on its path through a tree, or in the rules that it meets."""
    match trial:
        case (RuleSet() as rules, Firing() as firing):
            return _consulted_by_rules(rules, firing, x.shape)
        case (SmoothedTree(tree), np.ndarray() as reached):
            return _consulted_by_tree(tree, reached, x)
    raise AssertionError(trial)


def _consulted_by_tree(tree: DecisionTree, reached: Ints, x: Floats) -> Bools:
    splits, ancestors = tree.branches > 0, parents(tree)
    on_path = np.zeros((len(splits), x.shape[1]), dtype=bool)
    on_path[splits, tree.questions.columns] = True
    on_path |= on_path.take(ancestors, axis=0)
    while ancestors.any():  # Each round doubles the length of path taken in.
        ancestors = ancestors[ancestors]
        on_path |= on_path.take(ancestors, axis=0)
    consulted, spread = on_path.take(reached, axis=0), np.flatnonzero(splits[reached])
    if len(spread):
        consulted[spread] = replace(tree, values=on_path.astype(float))(x[spread]) > 0
    return consulted


def _consulted_by_rules(rules: RuleSet, firing: Firing, shape: tuple[int, ...]) -> Bools:
    in_rule = np.zeros((len(rules.votes), shape[1]))
    in_rule[np.arange(len(in_rule)).repeat(np.diff(rules.starts)), rules.conditions.columns[rules.needs]] = 1
    met = coo_array((np.ones(len(firing.rows)), (firing.rows, firing.rules)), (shape[0], len(in_rule)))
    return met @ in_rule > 0
