"""Cutting back a finished tree."""

from dataclasses import replace

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints
from sequela.model.forms.decision_tree import STAY, DecisionTree
from sequela.model.forms.questions import gather


def parents(tree: DecisionTree) -> Ints:
    """The root counts as its own parent."""
    return np.concatenate([[0], np.arange(len(tree.sizes)).repeat(tree.branches)])


def over_children(tree: DecisionTree, values: Floats) -> Floats:
    return np.bincount(parents(tree)[1:], values[1:], len(values)).astype(float)


def prune(tree: DecisionTree, splits: Bools) -> tuple[DecisionTree, Ints]:
    """The tree with only these splits, which include each one's ancestors; and the nodes that remain."""
    remains = splits[parents(tree)]
    remains[0] = True
    kept = np.flatnonzero(remains)
    splits, questions = splits[kept], tree.questions
    asked, question_starts = gather(
        tree.question_starts[kept] * splits, tree.question_starts[kept + 1] * splits
    )
    pruned = DecisionTree(
        np.cumsum(np.concatenate([[1], tree.branches[kept] * splits])),
        question_starts,
        questions.take(asked),
        np.where(splits, tree.defaults[kept], STAY),
        tree.values[kept],
        tree.sizes[kept],
    )
    return pruned, kept


def fuse_leaves(tree: DecisionTree, into: Ints) -> DecisionTree:
    """Add each leaf to the sibling that `into` names; every other node names itself.

    Branches that are then empty are removed, so that a row with one of their levels stays at the parent.
    """
    nodes = len(into)
    sizes = np.bincount(into, tree.sizes, nodes).astype(float)
    kept = sizes > 0
    place = kept.cumsum() - 1
    child_starts = np.append(1, over_children(tree, kept.astype(float))[kept]).cumsum().astype(np.int64)
    owners = np.arange(nodes).repeat(np.diff(tree.question_starts)).repeat(np.diff(tree.questions.starts))
    routes = tree.questions.routes
    targets = into[tree.child_starts[owners] + np.maximum(routes, 0)]
    new_routes = np.where(kept[targets], place[targets] - child_starts[place[owners]], STAY)
    values = np.column_stack([np.bincount(into, column, nodes) for column in tree.values.T])
    return DecisionTree(
        child_starts,
        tree.question_starts[np.append(kept, True)],
        replace(tree.questions, routes=np.where(routes < 0, routes, new_routes)),
        tree.defaults[kept],
        values[kept].astype(float),
        sizes[kept],
    )
