"""The last steps of a C5.0 tree whose values are class weights: pruning it as a whole, and tidying it."""

import math
from dataclasses import replace

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints
from sequela.core.compiled import bare_kernel
from sequela.fitting.branching.pruning import fuse_leaves, parents, prune
from sequela.model.forms.decision_tree import STAY, DecisionTree
from sequela.model.forms.questions import UNPLACED

TIED = 1e-4


def prune_globally(tree: DecisionTree) -> DecisionTree:
    """Cut the weakest links for as long as the training errors rise by less than their standard error."""
    errors, splits = np.minimum(*tree.values.T), tree.branches > 0
    made = errors[~splits].sum()
    budget = math.sqrt(made * (1 - made / tree.values[0].sum()))
    _cut_links(parents(tree), errors, tree.sizes, budget, splits, np.empty((3, len(errors))), splits.copy())
    return prune(tree, splits)[0]


@bare_kernel
def _cut_links(
    parent: Ints, errors: Floats, sizes: Floats, budget: float, splits: Bools, scratch: Floats, stays: Bools
) -> None:
    """Links that tie go together or not at all. One that alone exceeds the budget is passed over."""
    below, leaves, prices = scratch[0], scratch[1], scratch[2]
    while splits[0]:
        for node in range(len(parent)):
            below[node], leaves[node] = (
                (0.0, 0.0) if splits[node] else (errors[node], 1.0 * (sizes[node] > 0))
            )
        lowest = np.inf
        for node in range(len(parent) - 1, -1, -1):
            added = errors[node] - below[node]
            prices[node] = added / max(leaves[node] - 1, TIED) if splits[node] and added <= budget else np.inf
            lowest = min(lowest, prices[node])
            if node and splits[parent[node]]:
                below[parent[node]] += below[node]
                leaves[parent[node]] += leaves[node]
        for node in range(len(parent)):
            reached = splits[node] and (node == 0 or stays[parent[node]])
            stays[node] = reached and prices[node] > lowest + TIED
            budget -= errors[node] - below[node] if reached and not stays[node] else 0.0
        if lowest == np.inf or budget < 0:
            return
        for node in range(len(parent)):
            splits[node] = stays[node]


def tidy(tree: DecisionTree) -> DecisionTree:
    """Join sibling leaves of one class, and strike from each branch the levels that cannot reach it."""
    parent, nodes = parents(tree), np.arange(len(tree.sizes))
    classes = tree.values.argmax(axis=1)
    classes = np.where(tree.sizes > 0, classes, classes[parent])
    keys = np.where(tree.branches == 0, 2 * parent + classes, -1 - nodes)
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    asked, routes = tree.questions, tree.questions.routes.copy()
    _strike_levels(
        parent, tree.child_starts, tree.question_starts, asked.columns, asked.cuts, asked.starts, routes
    )
    return fuse_leaves(replace(tree, questions=replace(asked, routes=routes)), first[group])


@bare_kernel
def _strike_levels(
    parent: Ints, child_starts: Ints, asks: Ints, columns: Ints, cuts: Floats, starts: Ints, routes: Ints
) -> None:
    for node in range(len(parent)):
        own, child = asks[node], node
        if own == asks[node + 1] or not np.isnan(cuts[own]):
            continue
        while child and columns[asks[parent[child]]] != columns[own]:
            child = parent[child]
        for code in range(starts[own + 1] - starts[own] if child else 0):
            earlier = routes[starts[asks[parent[child]]] + code]
            if earlier != UNPLACED and earlier != child - child_starts[parent[child]]:
                routes[starts[own] + code] = STAY
