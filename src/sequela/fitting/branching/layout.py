"""An order of rows in which those of each node lie together."""

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel
from sequela.model.forms.decision_tree import DecisionTree


def lay_out(tree: DecisionTree, x: Floats) -> tuple[Ints, Ints, Ints]:
    """The order, and where each node's rows start and stop in it. A row with a blank stays where it stops."""
    reached = tree.reached(x)
    order, lengths = np.empty_like(reached), np.bincount(reached, minlength=len(tree.sizes))
    starts = np.zeros_like(lengths)
    _sort_by_node(tree.child_starts, reached, lengths, starts, np.zeros_like(starts), order)
    return order, starts, starts + lengths


@bare_kernel
def _sort_by_node(
    child_starts: Ints, reached: Ints, lengths: Ints, starts: Ints, placed: Ints, order: Ints
) -> None:
    for node in range(len(starts) - 1, -1, -1):
        for child in range(child_starts[node], child_starts[node + 1]):
            starts[child] = lengths[node]
            lengths[node] += lengths[child]
    for node in range(len(starts)):
        for child in range(child_starts[node], child_starts[node + 1]):
            starts[child] += starts[node]
    for row, node in enumerate(reached):
        order[starts[node] + placed[node]] = row
        placed[node] += 1
