"""C5.0's fitted forms: a tree with smoothed risks, a set of rules that vote, and a committee of either."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel
from sequela.model.forms.decision_tree import DecisionTree, Questions, answer, require_spans
from sequela.model.forms.form import BLOCK_ROWS, Form, require, within

HOLDS = 0


@stored
@dataclass(frozen=True, eq=False)
class SmoothedTree(Form):
    """The risk in a leaf, with one more row that has the root's risk."""

    tree: DecisionTree
    """Its values are each node's share of events and its weight."""

    def __call__(self, x: Floats) -> Floats:
        return self.smooth(self.tree(x))

    def smooth(self, values: Floats) -> Floats:
        share, weight = values.T
        return ((share * weight + self.tree.values[0, 0]) / (weight + 1))[:, None]

    def ballots(self, x: Floats) -> Floats:
        risks = self(x)[:, 0]
        return np.where(risks > 0.5, risks, risks - 1)

    def width(self, inputs: int) -> int:
        require(self.tree.width(inputs) == 2, "a smoothed tree's values")
        return 1


class Firing(NamedTuple):
    """Pairs of a rule and a row that meets all its conditions."""

    rules: Ints
    rows: Ints


@stored
@dataclass(frozen=True, eq=False)
class RuleSet(Form):
    """Rules from the widest to the narrowest. A blank meets no condition."""

    starts: Ints
    conditions: Questions
    """Those of rule r are starts[r]:starts[r + 1]. A condition is met where its route is HOLDS."""
    classes: Ints
    votes: Floats
    sizes: Floats
    """The training weight that each rule covers."""
    default: int
    """The class of a row that no rule covers. Its risk is one half."""

    def firing(self, x: Floats) -> Firing:
        asked, found = self.conditions, [np.empty((2, 0), dtype=np.int64)]
        pairs = np.empty((2, min(len(x), BLOCK_ROWS) * len(self.votes)), dtype=np.int64)
        for first in range(0, len(x), BLOCK_ROWS):
            block = np.array(x[first : first + BLOCK_ROWS].T, order="C")
            count = _fire(block, self.starts, asked.columns, asked.cuts, asked.starts, asked.routes, *pairs)
            found.append(pairs[:, :count] + [[0], [first]])
        return Firing(*np.concatenate(found, axis=1))

    def _poll(self, firing: Firing, rows: int) -> tuple[Ints, Floats, Floats]:
        """Each row's winning class; and by class, its votes per rule fired and its narrowest rule's vote."""
        cells = 2 * firing.rows + self.classes[firing.rules]
        sums = np.bincount(cells, self.votes[firing.rules], 2 * rows).reshape(rows, 2)
        narrowest = np.full(2 * rows, -1)
        np.maximum.at(narrowest, cells, firing.rules)
        lead = sums[:, 1] - sums[:, 0]
        winners = np.where(np.abs(lead) < 1e-9, self.default, lead > 0)
        fired = np.maximum(np.bincount(firing.rows, minlength=rows), 1)
        return winners, sums / fired[:, None], np.append(self.votes, 0.0)[narrowest].reshape(rows, 2)

    def __call__(self, x: Floats) -> Floats:
        winners, means, narrowest = self._poll(self.firing(x), len(x))
        scores = np.where(
            winners[:, None] == (0, 1), np.maximum(means, narrowest), np.minimum(means, narrowest)
        )
        totals = scores.sum(axis=1, keepdims=True)
        return np.divide(scores[:, 1:], totals, out=np.full_like(totals, 0.5), where=totals > 0)

    def ballots(self, x: Floats) -> Floats:
        return self.ballots_from(self.firing(x), len(x))

    def ballots_from(self, firing: Firing, rows: int) -> Floats:
        winners, means, narrowest = self._poll(firing, rows)
        confidence = np.maximum(means, narrowest)[np.arange(rows), winners]
        return (2 * winners - 1) * np.where(confidence > 0, confidence, 0.5)

    def width(self, inputs: int) -> int:
        require(
            self.votes.ndim == 1 and self.classes.shape == self.votes.shape == self.sizes.shape, "the rules"
        )
        require(within(self.classes, 0, 2) and self.default in (0, 1), "the rules' classes")
        self.conditions.check(inputs)
        require_spans(self.starts, len(self.votes), 0, len(self.conditions.columns), "the rules' conditions")
        return 1


@bare_kernel
def _fire(
    x: Floats, rule_starts: Ints, columns: Ints, cuts: Floats, starts: Ints, routes: Ints, rules: Ints, rows: Ints
) -> int:  # fmt: skip
    """Each condition filters the rows that the one before left, with no branch to mispredict."""
    found = 0
    for rule in range(len(rule_starts) - 1):
        left, count = rows[found:], x.shape[1]
        for i in range(count):
            left[i] = i
        for c in range(rule_starts[rule], rule_starts[rule + 1]):
            cells, cut, start, stop, kept = x[columns[c]], cuts[c], starts[c], starts[c + 1], 0
            for row in left[:count]:
                left[np.uint64(kept)] = row
                kept += answer(cells[np.uint64(row)], cut, routes, start, stop) == HOLDS
            count = kept
        for i in range(found, found + count):
            rules[i] = rule
        found += count
    return found


def share_of_confidence(ballots: Floats) -> Floats:
    """The risk of each row, from members × rows of ballots."""
    return (ballots.clip(0).sum(axis=0) / np.abs(ballots).sum(axis=0))[:, None]


@stored
@dataclass(frozen=True, eq=False)
class Committee(Form):
    """Each member's ballot is its confidence in the class that it predicts, negative for no event."""

    members: tuple[SmoothedTree | RuleSet, ...]

    def __call__(self, x: Floats) -> Floats:
        return share_of_confidence(np.array([member.ballots(x) for member in self.members]))

    def width(self, inputs: int) -> int:
        require({member.width(inputs) for member in self.members} == {1}, "a committee's members")
        return 1
