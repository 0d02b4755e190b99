"""What a fitted C5.0 model says: its trees or rules in words, and how much it uses each column."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sequela.core.arrays import Bools, Floats
from sequela.data.columns import Column
from sequela.data.sample import Sample
from sequela.fitting.branching.pruning import parents
from sequela.fitting.c50.boosting import Voter
from sequela.fitting.printout import condition_text, rows_text, tree_text
from sequela.model.forms.decision_tree import DecisionTree
from sequela.model.forms.questions import gather
from sequela.model.forms.row_sets import HOLDS
from sequela.model.forms.votes import RuleSet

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


def usage(voters: list[Voter], sample: Sample) -> Floats:
    """The percentage of rows whose value in each column is looked at by a tree, or by a rule that fires."""
    known = ~np.isnan(sample.x)
    unseen = known.copy()
    open_rows = np.arange(len(sample))
    for voter in voters:
        x = sample.x[open_rows]
        looked_at = _rules_look_at(voter, x) if isinstance(voter, RuleSet) else _tree_looks_at(voter.tree, x)
        still_unseen = unseen[open_rows] & ~looked_at
        unseen[open_rows] = still_unseen
        open_rows = open_rows[still_unseen.any(axis=1)]
    return 100 * (sample.counts @ (known & ~unseen)) / sample.counts.sum()


def _tree_looks_at(tree: DecisionTree, x: Floats) -> Bools:
    on_path, splits = np.zeros((len(tree.sizes), x.shape[1])), np.flatnonzero(np.diff(tree.child_starts))
    on_path[splits, tree.questions.columns] = 1
    ancestors = parents(tree)
    on_path += on_path[ancestors]
    while ancestors.any():  # Each round doubles the length of path taken in.
        ancestors = ancestors[ancestors]
        on_path += on_path[ancestors]
    return replace(tree, values=on_path)(x) > 0


def _rules_look_at(rules: RuleSet, x: Floats) -> Bools:
    firing, looked_at = rules.firing(x), np.zeros(x.shape, dtype=bool)
    conditions, bounds = gather(rules.starts[firing.rules], rules.starts[firing.rules + 1])
    looked_at[firing.rows.repeat(np.diff(bounds)), rules.conditions.columns[rules.needs[conditions]]] = True
    return looked_at
