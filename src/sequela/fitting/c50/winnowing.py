"""Winnowing: a trial tree on half of the rows shows which columns are unused or harmful."""

from dataclasses import replace

import numpy as np

from sequela.core.arrays import Bools, Floats
from sequela.data.sample import Sample
from sequela.fitting.branching.rows import Rows
from sequela.fitting.c50.trees import Grower, smoothed
from sequela.model.forms.decision_tree import DecisionTree


def winnow(sample: Sample, rows: Rows, grower: Grower) -> Bools:
    """The columns worth keeping."""
    in_first = _first_half(sample)
    trial, test = np.flatnonzero(in_first), np.flatnonzero(~in_first)
    min_cases = max(grower.criterion.min_cases / 2, 2.0)
    grower = grower.changed(min_cases=min_cases, mean_gain_share=0.0, choice_cost_share=0.0)
    grower = replace(grower, global_pruning=False)

    def errors(tree: DecisionTree, x: Floats) -> float:
        return round(rows.mass[test] @ ((smoothed(tree).ballots(x) > 0) != rows.y[test]), 6)

    tree, x = grower.pruned(rows, trial, trial, regrow=True), sample.x[test]
    usual = errors(tree, x)
    columns = np.arange(x.shape[1])
    harmful = np.zeros(len(columns), dtype=bool)
    for j in np.unique(tree.questions.columns):
        harmful[j] = errors(tree, np.where(columns == j, np.nan, x)) < usual
    used = np.isin(columns, grower.unpruned(rows, trial).questions.columns)
    if harmful.any():
        without = grower.changed(allowed=~harmful)
        if errors(without.pruned(rows, trial, trial, regrow=True), x) <= usual:
            return used & ~harmful
    return used


def _first_half(sample: Sample) -> Bools:
    """Each class's patients are dealt alternately, in order of their first rows."""
    _, first_row, patient = np.unique(sample.groups, return_index=True, return_inverse=True)
    order = np.argsort(first_row)
    events = sample.y[first_row[order]] > 0
    place = np.empty_like(order)
    place[order] = np.where(events, events.cumsum(), (~events).cumsum())
    return place[patient] % 2 == 1
