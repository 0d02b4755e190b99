"""C5.0's fitted forms: a tree with smoothed risks, a set of rules that vote, and a committee of either."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel
from sequela.model.forms.decision_tree import DecisionTree
from sequela.model.forms.form import Form, require, require_spans, within
from sequela.model.forms.questions import Questions
from sequela.model.forms.row_sets import RowSets, list_rows, rows_meeting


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
        return self.ballots_from(self.tree.reached(x), x)

    def ballots_from(self, reached: Ints, x: Floats) -> Floats:
        risks = self.smooth(self.tree.values_from(reached, x))[:, 0]
        return risks - (risks <= 0.5)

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
    needs: Ints
    """Rule r needs the conditions needs[starts[r]:starts[r + 1]]."""
    conditions: Questions
    """A condition is met where its route is HOLDS."""
    classes: Ints
    votes: Floats
    sizes: Floats
    """The training weight that each rule covers."""
    default: int
    """The class of a row that no rule covers. Its risk is one half."""

    def firing(self, x: Floats) -> Firing:
        met = rows_meeting(np.array(x.T, order="C"), self.conditions)
        covers = np.empty((len(self.votes), met.shape[1]), dtype=np.uint64)
        _intersect(met, self.starts, self.needs, covers)
        bounds, rows = list_rows(covers)
        return Firing(np.arange(len(covers)).repeat(np.diff(bounds)), rows.astype(np.int64))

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
        return np.where(winners, 1.0, -1.0) * np.where(confidence > 0, confidence, 0.5)

    def width(self, inputs: int) -> int:
        require(
            self.votes.ndim == 1 and self.classes.shape == self.votes.shape == self.sizes.shape, "the rules"
        )
        require(within(self.classes, 0, 2) and self.default in (0, 1), "the rules' classes")
        self.conditions.check(inputs)
        require(self.needs.ndim == 1 and within(self.needs, 0, len(self.conditions.columns)), "the rules")
        require_spans(self.starts, len(self.votes), 0, len(self.needs), "the rules' conditions")
        require((np.diff(self.starts) > 0).all(), "the rules' conditions")
        return 1


@bare_kernel
def _intersect(met: RowSets, starts: Ints, needs: Ints, covers: RowSets) -> None:
    for rule in range(len(covers)):
        cover = covers[rule]
        for word in range(len(cover)):
            cover[word] = ~np.uint64(0)
        for condition in needs[starts[rule] : starts[rule + 1]]:
            for word in range(len(cover)):
                cover[word] &= met[condition, word]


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
