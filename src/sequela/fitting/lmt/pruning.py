"""Weakest-link pruning on the errors of the nodes' models, at the strength that cross-validation favours."""

from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel
from sequela.fitting.branching.pruning import over_children
from sequela.model.forms.decision_tree import DecisionTree

ROUNDING = 1e-9


def errors_saved(tree: DecisionTree, errors: Floats) -> Floats:
    """By each node's own split, given the errors that each node would make as a leaf."""
    return (errors - over_children(tree, errors)) * (tree.branches > 0)


def critical_prices(tree: DecisionTree, errors: Floats) -> Floats:
    """For each node, the price per leaf from which it is no longer split; 0 if it never pays.

    The smallest subtree that minimises errors + price × leaves splits exactly the nodes whose critical price
    is higher.
    """
    prices = np.zeros(len(errors))
    added = tree.branches.astype(float) - 1
    _find_prices(tree.child_starts, errors_saved(tree, errors), added, np.empty_like(tree.defaults), prices)
    # Sums of weights in another order must not break a tie.
    return prices.round(8)


@bare_kernel
def _find_prices(child_starts: Ints, saved: Floats, added: Floats, waiting: Ints, prices: Floats) -> None:
    # A node's price is the most errors saved per leaf by any subtree under it. Taking in the descendants
    # that beat the best ratio so far raises that ratio, and reaches its maximum in a few rounds.
    for node in range(len(prices) - 1, -1, -1):
        while child_starts[node] < child_starts[node + 1]:
            waiting[0], pending, all_saved, all_added = node, 1, 0.0, 0.0
            while pending:
                pending -= 1
                inner = waiting[pending]
                all_saved, all_added = all_saved + saved[inner], all_added + added[inner]
                for child in range(child_starts[inner], child_starts[inner + 1]):
                    waiting[pending] = child
                    pending += prices[child] > prices[node]
            if all_saved <= all_added * prices[node] + ROUNDING:
                break
            prices[node] = all_saved / all_added
    for node in range(len(prices)):
        for child in range(child_starts[node], child_starts[node + 1]):
            prices[child] = min(prices[child], prices[node])


@dataclass(frozen=True, eq=False)
class Trial:
    """How one fold's tree does on its held-out rows as it is pruned."""

    alphas: Floats
    saved: Floats
    """The held-out errors that each node's split saves."""

    def saved_at(self, alphas: Floats) -> Floats:
        order = np.argsort(-self.alphas)
        return np.concatenate([[0], self.saved[order].cumsum()])[
            np.searchsorted(-self.alphas[order], -alphas)
        ]


def critical_alphas(tree: DecisionTree, errors: Floats) -> Floats:
    """Critical prices as shares of the tree's weight, so that trees of different sizes can be compared."""
    return critical_prices(tree, errors) / tree.values[0].sum()


def best_alpha(alphas: Floats, trials: list[Trial]) -> float:
    """Try the geometric mean of each step of the pruning sequence; a tie goes to the smaller tree."""
    ends = np.unique(np.concatenate([[0.0, 1.0], alphas]))
    candidates = np.sqrt(ends[:-1] * ends[1:])[::-1]
    saved = np.sum([np.zeros_like(candidates), *(trial.saved_at(candidates) for trial in trials)], axis=0)
    return float(candidates[saved.round(4).argmax()])
