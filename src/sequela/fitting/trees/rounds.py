"""The loop over trees: gradients, a draw of rows, a tree, and its predictions."""

import math
from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Floats, Floats32, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.core.randomness import Stream, below, random_bits, uniform
from sequela.fitting.trees.growth import grow_tree
from sequela.fitting.trees.histograms import clear
from sequela.fitting.trees.layout import ZERO, Grove, Rows, Rules, Work, signed
from sequela.fitting.trees.sums import PULL, SIZE, SQUARE, WEIGHT, add_sums
from sequela.model.forms.bins import Binned
from sequela.model.forms.trees import Places, Records, descend

AVERAGED, SQUARED, LOGISTIC, POISSON = range(4)
"""Averaged trees all fit the targets themselves. Under a loss, each fits what the trees before it left."""
LEAST_CURVATURE = 1e-16


class Objective(NamedTuple):
    loss: int
    targets: Floats
    weights: Floats


class Draws(NamedTuple):
    stream: Stream
    times: Places
    """For each copy of each row, how often it was drawn; zero between trees."""


class Readings(NamedTuple):
    """Running sums of the trees' predictions, with the trees cut short in several ways."""

    binned: Binned
    """The rows to predict. Under a loss the training rows come first."""
    depths: Ints
    least_splits: Ints
    sums: Floats
    """readings × rows."""
    reached: Places
    values: Floats32


@bare_kernel
def grow_trees(
    trees: int,
    rows: Rows,
    objective: Objective,
    rules: Rules,
    draws: Draws,
    work: Work,
    grove: Grove,
    readings: Readings,
) -> int:
    """Grow this many trees, or until the grove may have no room for another. Returns how many were grown."""
    for tree in range(trees):
        root = grove.used[0]
        if root + len(readings.values) > len(grove.nodes):
            return tree
        if objective.loss != AVERAGED:
            _differentiate(objective, readings.sums[0], rows.pulls, rows.weights)
        drawn = _draw_rows(rows, rules, draws, work)
        work.stream[0] = random_bits(draws.stream)
        depth = grow_tree(rows, drawn, rules, work, grove)
        if len(readings.binned):
            descend(grove.nodes, grove.subsets, root, depth, readings.binned, readings.reached)
            _read(grove.nodes[root : grove.used[0]], root, readings)
    return trees


@inlined
def _differentiate(objective: Objective, scores: Floats, pulls: Floats, curvatures: Floats) -> None:
    for row in range(len(pulls)):
        expected, curvature = scores[row], 1.0
        if objective.loss == LOGISTIC:
            expected = 1 / (1 + math.exp(-scores[row]))
            curvature = expected * (1 - expected)
        elif objective.loss == POISSON:
            expected = curvature = math.exp(scores[row])
        pulls[row] = objective.weights[row] * (objective.targets[row] - expected)
        curvatures[row] = objective.weights[row] * max(curvature, LEAST_CURVATURE)


@inlined
def _draw_rows(rows: Rows, rules: Rules, draws: Draws, work: Work) -> int:
    """Draw among the copies of all rows, fill in their sums and order, and return how many rows have any.

    As in scikit-learn, a copy that is drawn twice weighs double but counts once towards a size limit.
    """
    copies = len(draws.times)
    if rules.with_replacement:
        for _ in range(max(round(rules.row_share * copies), 1)):
            draws.times[np.uint64(below(draws.stream, copies))] += 1
    clear(work.totals, ZERO)
    drawn = copy = np.uint64(0)
    for row in range(len(rows.counts)):
        times = size = 0
        for _ in range(rows.counts[row]):
            if rules.with_replacement:
                again, draws.times[copy] = signed(draws.times[copy]), 0
                copy += np.uint64(1)
            else:
                again = signed(rules.row_share >= 1 or uniform(draws.stream) < rules.row_share)
            times += again
            size += again > 0
        pull, weight = rows.pulls[row], rows.weights[row]
        work.sums[row, PULL], work.sums[row, WEIGHT], work.sums[row, SIZE] = (
            times * pull,
            times * weight,
            size,
        )
        work.sums[row, SQUARE] = times * pull * pull / max(weight, 1e-300)
        work.order[drawn] = row
        drawn += np.uint64(size > 0)
    for member in work.order[:drawn]:
        add_sums(work.totals, 0, work.sums, member)
    return signed(drawn)


@inlined
def stays_split(node: Records, place: int, depth: int, least_split: int) -> bool:
    """Whether a node is a split when its tree is read to this depth and least size of a split."""
    return (node.child != place) & (node.depth < depth) & (node.size >= least_split)


@inlined
def _read(tree: Records, root: int, readings: Readings) -> None:
    values = readings.values
    for k in range(len(readings.depths)):
        # Each node takes the value of the place where this reading ends the path to it.
        values[0] = tree[0].value
        for place in range(len(tree)):
            node = tree[place]
            child = signed(node.child) - root
            if child != place:
                split = stays_split(node, root + place, readings.depths[k], readings.least_splits[k])
                for side in range(child, child + 2):
                    values[side] = tree[side].value if split else values[place]
        for row in range(len(readings.reached)):
            readings.sums[k, row] += values[np.uint64(readings.reached[row] - root)]
