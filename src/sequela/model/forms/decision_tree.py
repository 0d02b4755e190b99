"""One readable tree, with any number of branches at a node and each method's own treatment of blanks."""

from dataclasses import dataclass

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel
from sequela.model.forms.form import Form, require, require_spans
from sequela.model.forms.questions import UNPLACED, Indices, Questions, answer

STAY, SPREAD = -2, -3
"""In place of a branch: stop here; take all branches in proportion to size."""
ROWS_IN_STEP = 256


@stored
@dataclass(frozen=True, eq=False)
class DecisionTree(Form):
    """Nodes in breadth-first order. A row gets the values of the node where it stops."""

    child_starts: Ints
    """Node i's branches lead to nodes child_starts[i]:child_starts[i + 1]; a leaf has none."""
    question_starts: Ints
    """Likewise its questions: the split itself, then any surrogates."""
    questions: Questions
    defaults: Ints
    """For a row that none of the node's questions places: a branch, STAY or SPREAD."""
    values: Floats
    """nodes × k."""
    sizes: Floats
    """The training rows in each node."""

    @property
    def branches(self) -> Ints:
        return self.child_starts[1:] - self.child_starts[:-1]

    def children(self, node: int) -> range:
        return range(self.child_starts[node], self.child_starts[node + 1])

    def __call__(self, x: Floats) -> Floats:
        return self.values_from(self.reached(x), x)

    def values_from(self, reached: Ints, x: Floats) -> Floats:
        out = np.zeros((len(x), self.values.shape[1]))
        waiting, shares = np.empty_like(self.defaults), np.empty_like(self.sizes)
        _finish_descent(
            x, reached, self.child_starts, self.question_starts, *self.questions.arrays,
            self.defaults, self.values, self.sizes, waiting, shares, out,
        )  # fmt: skip
        return out

    def reached(self, x: Floats) -> Ints:
        """Each row's leaf, or the first node whose own question does not place it."""
        nodes = np.zeros(len(x), dtype=np.int64)
        advance(
            x, np.arange(len(x), dtype=np.uint32), nodes, np.empty((2, ROWS_IN_STEP), dtype=np.uint32),
            self.child_starts, self.branches, self.question_starts, *self.questions.arrays,
        )  # fmt: skip
        return nodes

    def width(self, inputs: int) -> int:
        require(self.values.ndim == 2 and len(self.values), "a tree's values")
        nodes = len(self.values)
        require(self.defaults.shape == self.sizes.shape == (nodes,), "a tree's nodes")
        self.questions.check(inputs)
        require_spans(self.child_starts, nodes, 1, nodes, "a tree's branches")
        require_spans(self.question_starts, nodes, 0, len(self.questions.columns), "a tree's questions")
        require((self.child_starts[:-1] > np.arange(nodes)).all(), "a tree's branches")
        branches = self.branches
        require((np.diff(self.question_starts) >= (branches > 0)).all(), "a tree's questions")
        limits = branches.repeat(np.diff(self.question_starts)).repeat(np.diff(self.questions.starts))
        require(
            (self.questions.routes < limits).all() and (self.defaults < branches).all(), "a tree's routes"
        )
        return self.values.shape[1]


@bare_kernel
def advance(
    x: Floats, rows: Indices, nodes: Ints, scratch: Indices, first_child: Ints, branches: Ints, asks: Ints,
    columns: Ints, cuts: Floats, starts: Ints, routes: Ints,
) -> None:  # fmt: skip
    """Move each of these rows down from its node for as long as the nodes' own questions place it.

    Many rows take one step each in turn, so that the processor need not wait for one row's next node.
    """
    moving, goes_on = scratch[0], scratch[1]
    for first in range(0, len(rows), len(moving)):
        count = 0
        for i in range(first, min(first + len(moving), len(rows))):
            moving[count] = i
            count += branches[nodes[i]] > 0
        while count:
            for k, i in enumerate(moving[:count]):
                node = np.uint64(nodes[i])
                q = np.uint64(asks[node])
                value = x[rows[i], np.uint64(columns[q])]
                route = answer(value, cuts[q], routes, starts[q], starts[q + np.uint64(1)])
                goes_on[k] = False
                if route >= 0:
                    nodes[i] = child = first_child[node] + route
                    goes_on[k] = branches[np.uint64(child)] > 0
            still = np.uint64(0)
            for k in range(count):
                moving[still] = moving[k]
                still += goes_on[k]
            count = int(np.int64(still))


@bare_kernel
def _finish_descent(
    x: Floats, reached: Ints, child_starts: Ints, question_starts: Ints, columns: Ints, cuts: Floats,
    starts: Ints, routes: Ints, defaults: Ints, values: Floats, sizes: Floats, waiting: Ints, shares: Floats,
    out: Floats,
) -> None:  # fmt: skip
    for row in range(len(x)):
        waiting[0], shares[0], pending = reached[row], 1.0, 1
        while pending:
            pending -= 1
            node, share = waiting[pending], shares[pending]
            while True:
                route, q = UNPLACED, question_starts[node]
                while route == UNPLACED and q < question_starts[node + 1]:
                    route = answer(x[row, columns[q]], cuts[q], routes, starts[q], starts[q + 1])
                    q += 1
                if route == UNPLACED:
                    route = defaults[node]
                if route < 0:
                    break
                node = child_starts[node] + route
            if route == SPREAD:
                for child in range(child_starts[node], child_starts[node + 1]):
                    waiting[pending], shares[pending] = child, share * sizes[child] / sizes[node]
                    pending += 1
            else:
                for k in range(out.shape[1]):
                    out[row, k] += share * values[node, k]


def binary_tree(
    left: Ints, right: Ints, columns: Ints, cuts: Floats, sides: dict[int, Ints], risks: Floats, sizes: Floats
) -> DecisionTree:
    """A tree from arrays over nodes, with the root at 0. Nodes that cannot be reached are left out.

    A leaf has a negative `left`. A number goes left when x ≤ cut. `sides[node]` makes the split one of
    categories, and gives each code 0 (left), 1 (right) or UNPLACED. Blanks and unplaced codes take the
    larger branch.
    """
    order = [0]
    for node in order:
        if left[node] >= 0:
            order += [int(left[node]), int(right[node])]
    splits = left[order] >= 0
    inner = [node for node in order if left[node] >= 0]
    routes = [sides.get(node, (0, 1)) for node in inner]
    questions = Questions(
        columns[inner].astype(np.int64),
        np.array([np.nan if node in sides else cuts[node] for node in inner], dtype=float),
        np.cumsum([0, *map(len, routes)], dtype=np.int64),
        np.concatenate([[], *routes]).astype(np.int64),
    )
    defaults = np.full(len(order), STAY, dtype=np.int64)
    defaults[splits] = sizes[right[inner]] > sizes[left[inner]]
    before = np.cumsum([0, *splits], dtype=np.int64)
    values = risks[order].astype(float).reshape(-1, 1)
    return DecisionTree(1 + 2 * before, before, questions, defaults, values, sizes[order].astype(float))
