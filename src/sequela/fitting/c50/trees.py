"""One C5.0 tree from start to finish: grown, pruned from the leaves, then pruned as a whole."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sequela.core.arrays import Ints
from sequela.fitting.branching.nodes import Nodes, fill_root, finish, plant, with_room
from sequela.fitting.branching.rows import Rows
from sequela.fitting.branching.table import new_table
from sequela.fitting.c50.growth import Criterion, Growth, grow
from sequela.fitting.c50.levels import Grouping
from sequela.fitting.c50.pruning import Pessimism, new_pruning, prune_until_regrowth
from sequela.fitting.c50.simplifying import prune_globally, tidy
from sequela.model.forms.decision_tree import DecisionTree
from sequela.model.forms.votes import SmoothedTree


@dataclass(frozen=True, eq=False)
class Grower:
    """The values of its trees are the weights of the two classes."""

    criterion: Criterion
    pessimism: Pessimism
    grouping: Grouping
    global_pruning: bool

    def changed(self, **criterion: Any) -> Self:
        return replace(self, criterion=self.criterion._replace(**criterion))

    def unpruned(self, rows: Rows, members: Ints) -> DecisionTree:
        def grown(nodes: Nodes) -> DecisionTree:
            self._grow(rows, nodes, members)
            return finish(nodes)[0]

        return with_room(rows, grown)

    def pruned(self, rows: Rows, grown_on: Ints, pruned_on: Ints, *, regrow: bool) -> DecisionTree:
        def grown(nodes: Nodes) -> DecisionTree:
            growth = self._grow(rows, nodes, grown_on)
            if grown_on is not pruned_on:
                fill_root(rows, nodes, pruned_on)
            pruning = new_pruning(nodes, regrow)
            while prune_until_regrowth(rows, nodes, self.pessimism, pruning):
                grow(rows, nodes, self.criterion, growth)
            return finish(nodes)[0]

        tree = with_room(rows, grown)
        return tidy(prune_globally(tree) if self.global_pruning else tree)

    def _grow(self, rows: Rows, nodes: Nodes, members: Ints) -> Growth:
        gains, ratios = np.zeros((2, len(rows.by_column)))
        cuts, branches = np.zeros((2, len(rows.by_column)), dtype=np.int64)
        groups, errors = np.empty(len(rows.slot_values), dtype=np.int64), np.empty_like(nodes.sizes)
        growth = Growth(new_table(rows), self.grouping, groups, gains, ratios, cuts, branches, errors)
        plant(rows, nodes, members)
        grow(rows, nodes, self.criterion, growth)
        return growth


def count_leaves(tree: DecisionTree) -> int:
    return int((tree.branches == 0).sum())


def smoothed(tree: DecisionTree) -> SmoothedTree:
    weights = np.add(*tree.values.T)
    return SmoothedTree(replace(tree, values=np.column_stack([tree.values[:, 1] / weights, weights])))
