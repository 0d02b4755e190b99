"""Predictions along walks from one patient to another, which change one original column at each step.

Predicting every step afresh takes time in the square of the columns. Following the changes takes time in
their number: a value that comes from one column only needs its two ends, a linear form changes by a few
terms, and a tree by a few leaves.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sequela.core.arrays import Bytes, Floats, Floats32, Ints
from sequela.core.compiled import bare_kernel
from sequela.model.forms.basis import Clip, Fill, Scale, Terms
from sequela.model.forms.bins import Binned
from sequela.model.forms.columns import Relabel, Widen
from sequela.model.forms.form import Chain, Form, Join, Member, Select, WeightedSum, chain
from sequela.model.forms.linear import Linear
from sequela.model.forms.trees import Records, Trees, goes_right
from sequela.model.mixtures import differs, predict_mixtures
from sequela.model.plan import Plan

MOST_CELLS = 1 << 24


@dataclass(frozen=True, eq=False)
class Walks:
    """Predictions have a row for the start and for each step of the first walk, then of the second..."""

    ends: Floats
    """2 × walks × values: where each walk starts, and where it stops."""
    owners: Ints
    """The original column that each value comes from."""
    turns: Ints
    """walks × original columns: the step, from 0, that changes each."""

    def predict(self, function: Callable[[Floats], Floats]) -> Floats:
        turns, steps = self.turns[:, self.owners], np.arange(self.turns.shape[1] + 1)
        changes = np.zeros((len(turns), len(steps)), dtype=bool)
        walk, value = np.nonzero(differs(*self.ends))
        changes[walk, turns[walk, value] + 1] = True
        last_change = np.maximum.accumulate(changes * steps, axis=1)
        predicted = predict_mixtures(
            function, self.ends[0], self.ends[1], lambda walk, step: turns[walk] < step[:, None], last_change
        )
        return predicted.reshape(changes.size, -1)

    def follow(self, form: Form) -> Floats:
        """What `predict(form)` gives."""
        state = self._through(form)
        return state.predict(Chain(())) if isinstance(state, Walks) else state

    def _through(self, form: Form) -> "Walks | Floats":
        """Walks again, if each output comes from one original column."""
        steps, walks = chain(form).steps, self
        for k, step in enumerate(steps):
            state = walks._step(step)
            if state is None:
                return walks.predict(Plan(Chain(steps[k:])))
            if not isinstance(state, Walks):
                return Chain(steps[k + 1 :]).predict(state)
            walks = state
        return walks

    def _step(self, form: Form) -> "Walks | Floats | None":
        """None if there is no short cut."""
        match form:
            case Member():
                return self._through(form.form)
            case WeightedSum():
                return form.combine(*map(self.follow, form.parts))
            case Join():
                return self._joined([self._through(part) for part in form.parts])
            case Trees():
                return self._through_trees(form)
        if (owners := _sole_owners(form, self.owners)) is not None:
            return replace(self, ends=np.stack([form.predict(end) for end in self.ends]), owners=owners)
        if isinstance(form, Linear) and self.turns.size * len(form.intercepts) <= MOST_CELLS:
            return self._through_linear(form)
        return None

    def _joined(self, parts: list["Walks | Floats"]) -> "Walks | Floats | None":
        walks = [part for part in parts if isinstance(part, Walks)]
        predictions = [part for part in parts if not isinstance(part, Walks)]
        if not walks:
            return np.concatenate(predictions, axis=1)
        if predictions:
            return None
        ends = np.concatenate([part.ends for part in walks], axis=2)
        return Walks(ends, np.concatenate([part.owners for part in walks]), self.turns)

    def _through_linear(self, form: Linear) -> Floats:
        changes = self._no_changes(len(form.intercepts))
        changes[:, 0] = form(self.ends[0])
        _add_terms(self.ends[1] - self.ends[0], self.owners, self.turns, form.coefficients, changes)
        return _summed(changes)

    def _through_trees(self, form: Trees) -> Floats:
        nodes, subsets, roots, depths = form.linked
        changes, waiting = (
            self._no_changes(form.leaves.shape[1]),
            np.empty((depths.max(initial=0) + 1, 3), int),
        )
        starts, stops = map(form.bins, self.ends)
        owners = self.owners[form.bins.columns]
        _add_leaves(nodes, subsets, roots, form.leaves, starts, stops, owners, self.turns, waiting, changes)
        return form.from_sums(_summed(changes))

    def _no_changes(self, outputs: int) -> Floats:
        return np.zeros((len(self.turns), self.turns.shape[1] + 1, outputs))


def _summed(changes: Floats) -> Floats:
    return changes.cumsum(axis=1, out=changes).reshape(-1, changes.shape[2])


def _sole_owners(form: Form, owners: Ints) -> Ints | None:
    """The original column behind each output, or None if some output mixes several. A constant's is 0."""
    match form:
        case Clip() | Fill() | Scale() | Relabel():
            return owners
        case Select():
            return owners[form.columns]
        case Widen():
            return form(owners[None].astype(float))[0].astype(np.int64)
        case Terms():
            count = len(form.starts) - 1
            outputs, inputs = np.arange(count).repeat(np.diff(form.starts)), form.columns
        case Linear():
            count, (inputs, outputs) = len(form.intercepts), np.nonzero(form.coefficients)
        case _:
            return None
    sole = np.zeros(count, dtype=np.int64)
    sole[outputs] = owners[inputs]
    return sole if (sole[outputs] == owners[inputs]).all() else None


@bare_kernel
def _add_terms(gaps: Floats, owners: Ints, turns: Ints, coefficients: Floats, changes: Floats) -> None:
    for walk in range(len(gaps)):
        for j in range(len(owners)):
            step = turns[walk, owners[j]] + 1
            for k in range(coefficients.shape[1]):
                changes[walk, step, k] += gaps[walk, j] * coefficients[j, k]


@bare_kernel
def _add_leaves(
    nodes: Records, subsets: Bytes, roots: Ints, leaves: Floats32, starts: Binned, stops: Binned,
    owners: Ints, turns: Ints, waiting: Ints, changes: Floats,
) -> None:  # fmt: skip
    """Send the rows first..last − 1 of a walk down a tree together, until a split tells its ends apart."""
    rows = changes.shape[1]
    for walk in range(len(changes)):
        for root in roots:
            waiting[0, 0], waiting[0, 1], waiting[0, 2], pending = root, 0, rows, 1
            while pending:
                pending -= 1
                place, first, last = waiting[pending, 0], waiting[pending, 1], waiting[pending, 2]
                while nodes[place].child != place:
                    node = nodes[place]
                    before = node.child + goes_right(subsets, node.subset, starts[walk, node.column])
                    after = node.child + goes_right(subsets, node.subset, stops[walk, node.column])
                    changed = turns[walk, owners[node.column]] + 1
                    if before != after and first < changed < last:
                        waiting[pending, 0], waiting[pending, 1], waiting[pending, 2] = after, changed, last
                        pending, last = pending + 1, changed
                    place = np.int64(before if first < changed else after)
                for k in range(leaves.shape[1]):
                    changes[walk, first, k] += leaves[nodes[place].leaf, k]
                    if last < rows:
                        changes[walk, last, k] -= leaves[nodes[place].leaf, k]
