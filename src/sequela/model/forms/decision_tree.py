"""One readable tree, with any number of branches at a node and each method's own treatment of blanks."""

from dataclasses import dataclass

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import inlined, kernel
from sequela.model.forms.form import Form, require, within

UNPLACED, STAY, SPREAD = -1, -2, -3
"""In place of a branch: ask the node's next question; stop here; take all branches in proportion to size."""


@stored
@dataclass(frozen=True, eq=False)
class Questions:
    """Each looks at one column and answers with one of its routes, or UNPLACED for a blank.

    Question q owns routes[starts[q]:starts[q + 1]]. A number has two: for x ≤ cut and for x > cut.
    A category has a cut of NaN and one route for each code.
    """

    columns: Ints
    cuts: Floats
    starts: Ints
    routes: Ints

    def routes_of(self, question: int) -> Ints:
        return self.routes[self.starts[question] : self.starts[question + 1]]

    def take(self, questions: Ints) -> "Questions":
        routes, starts = gather(self.starts[questions], self.starts[questions + 1])
        return Questions(self.columns[questions], self.cuts[questions], starts, self.routes[routes])

    def check(self, inputs: int) -> None:
        require(self.columns.ndim == self.routes.ndim == 1, "the questions")
        require(self.cuts.shape == self.columns.shape and within(self.columns, 0, inputs), "the questions")
        require_spans(self.starts, len(self.columns), 0, len(self.routes), "the questions' routes")


def gather(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """The positions in these spans, end to end, and where each span starts among them."""
    bounds = np.concatenate([[0], np.cumsum(stops - starts)])
    return np.arange(bounds[-1]) + (starts - bounds[:-1]).repeat(stops - starts), bounds


def require_spans(starts: Ints, spans: int, first: int, stop: int, what: str) -> None:
    """The starts must cut range(first, stop) into this many consecutive spans."""
    require(starts.shape == (spans + 1,) and starts[0] == first and starts[-1] == stop, what)
    require(within(starts, first, stop + 1) and (np.diff(starts) >= 0).all(), what)


@inlined
def answer(value: float, cut: float, routes: Ints, start: int, stop: int) -> int:
    """The route that a question with routes[start:stop] gives to a value."""
    position = value if np.isnan(cut) or np.isnan(value) else np.float64(value > cut)
    return routes[start + int(position)] if 0 <= position < stop - start else UNPLACED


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

    def children(self, node: int) -> range:
        return range(self.child_starts[node], self.child_starts[node + 1])

    def __call__(self, x: Floats) -> Floats:
        out = np.zeros((len(x), self.values.shape[1]))
        asked = self.questions
        waiting, shares = np.empty_like(self.defaults), np.empty_like(self.sizes)
        _descend(
            x, self.child_starts, self.question_starts, asked.columns, asked.cuts, asked.starts, asked.routes,
            self.defaults, self.values, self.sizes, waiting, shares, out,
        )  # fmt: skip
        return out

    def width(self, inputs: int) -> int:
        require(self.values.ndim == 2 and len(self.values), "a tree's values")
        nodes = len(self.values)
        require(self.defaults.shape == self.sizes.shape == (nodes,), "a tree's nodes")
        self.questions.check(inputs)
        require_spans(self.child_starts, nodes, 1, nodes, "a tree's branches")
        require_spans(self.question_starts, nodes, 0, len(self.questions.columns), "a tree's questions")
        require((self.child_starts[:-1] > np.arange(nodes)).all(), "a tree's branches")
        branches = np.diff(self.child_starts)
        limits = branches.repeat(np.diff(self.question_starts)).repeat(np.diff(self.questions.starts))
        require(
            (self.questions.routes < limits).all() and (self.defaults < branches).all(), "a tree's routes"
        )
        return self.values.shape[1]


@kernel
def _descend(
    x: Floats, child_starts: Ints, question_starts: Ints, columns: Ints, cuts: Floats, starts: Ints,
    routes: Ints, defaults: Ints, values: Floats, sizes: Floats, waiting: Ints, shares: Floats, out: Floats,
) -> None:  # fmt: skip
    for row in range(len(x)):
        waiting[0], shares[0], pending = 0, 1.0, 1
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
