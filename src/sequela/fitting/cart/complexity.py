"""Cost-complexity pruning as rpart does it, in one pass from the leaves up.

A node looks for weaker links only in its two children, so now and then a subtree goes a little sooner than
the exact minimum of errors + price × splits would have it.
"""

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel
from sequela.model.forms.decision_tree import DecisionTree


def complexities(tree: DecisionTree, cp: float) -> Floats:
    """For each node of a tree of class weights, the cp from which it is a leaf; 0 if it is one at this cp."""
    errors = np.minimum(*tree.values.T)
    shares, critical = errors / (errors[0] or 1), np.zeros(len(errors))
    # A cp that was read from the critical values prunes its own node, whatever the rounding.
    limit = cp * (1 + 1e-9) + 1e-12
    _weigh_links(tree.child_starts, shares, limit, shares.copy(), np.zeros(len(errors)), critical)
    return critical


@bare_kernel
def _weigh_links(
    child_starts: Ints, errors: Floats, cp: float, below: Floats, splits: Floats, critical: Floats
) -> None:
    for node in range(len(errors) - 1, -1, -1):
        left = child_starts[node]
        if left == child_starts[node + 1]:
            continue
        made, count = below[left] + below[left + 1], splits[left] + splits[left + 1] + 1
        for child in (left, left + 1) if critical[left] < critical[left + 1] else (left + 1, left):
            if (errors[node] - made) / count > critical[child] * (1 + 1e-9):
                made, count = made + errors[child] - below[child], count - splits[child]
        if (errors[node] - made) / count > cp:
            critical[node], below[node], splits[node] = (errors[node] - made) / count, made, count
    for node in range(len(errors)):
        for child in range(child_starts[node], child_starts[node + 1]):
            critical[child] = min(critical[child], critical[node])
