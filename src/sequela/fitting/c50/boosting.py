"""C5.0's boosting, which is not AdaBoost: a misclassified row's weight is added to, not multiplied."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints
from sequela.fitting.branching.rows import Rows
from sequela.fitting.c50.rules import form_rules
from sequela.fitting.c50.trees import Grower, count_leaves, smoothed
from sequela.model.forms.decision_tree import DecisionTree
from sequela.model.forms.votes import Firing, RuleSet, SmoothedTree

Voter = SmoothedTree | RuleSet

LEAST_WEIGHT = 1e-3
LEAST_ERROR, MOST_ERROR_RATE = 0.1, 0.49
LEAF_ALLOWANCE = 1.1
# In a large sample, rows that were never missed are left out of growing once they weigh this little.
LARGE_SAMPLE, EASY_WEIGHT = 4000, 0.2


class Trial(NamedTuple):
    voter: Voter
    trace: Ints | Firing
    """For the training rows: the nodes that they reach, or the rules that they meet."""


def boost(rows: Rows, grower: Grower, trials: int, as_rules: bool) -> Iterator[Trial]:
    """Stop early after a trial that is nearly faultless, or before one that is no use."""
    weights, never_missed, size = rows.mass / rows.counts, 1.0, rows.counts.sum()
    signs, lead = 2.0 * rows.y - 1, np.zeros(len(rows.y))
    for number in range(1, trials + 1):
        weighted = rows._replace(mass=weights * rows.counts)
        grown_on = active = np.flatnonzero(weights > 0)
        if size > LARGE_SAMPLE and never_missed <= EASY_WEIGHT:
            grown_on = np.flatnonzero(weights > never_missed + LEAST_WEIGHT)
        tree = grower.pruned(weighted, grown_on if len(grown_on) else active, active, regrow=number == 1)
        trial, ballots = _vote(weighted, tree, grower, as_rules)
        support = signs * ballots
        lead += support
        if number > trials / 2:  # Rows that the remaining votes cannot put right are dropped.
            weights[lead < number - trials] = 0
        wrong = (support < 0) & (weights > 0)
        errors = rows.counts @ (weights * wrong)
        is_useless = errors >= MOST_ERROR_RATE * (rows.counts @ (weights > 0))
        is_useless |= number > 1 and len(tree.sizes) == 1
        if number in (1, trials) or errors < LEAST_ERROR or not is_useless:
            yield trial
        if errors < LEAST_ERROR or is_useless:
            return
        if number == 1:
            grower = grower.changed(leaves_per_weight=LEAF_ALLOWANCE * count_leaves(tree) / size)
        weights, shrinkage = _reweight(weights, rows.counts, wrong)
        never_missed *= shrinkage


def _vote(rows: Rows, tree: DecisionTree, grower: Grower, as_rules: bool) -> tuple[Trial, Floats]:
    """The tree or its rules as a voter, and its ballots on the training rows."""
    if as_rules:
        rules, firing = form_rules(rows, tree, grower.criterion)
        return Trial(rules, firing), rules.ballots_from(firing, len(rows.y))
    voter, reached = smoothed(tree), tree.reached(rows.x)
    return Trial(voter, reached), voter.ballots_from(reached, rows.x)


def _reweight(weights: Floats, counts: Floats, wrong: Bools) -> tuple[Floats, float]:
    """Move a quarter of the right rows' lead to the wrong ones. Also returns the right rows' factor."""
    active, total, missed = weights > 0, counts @ weights, counts @ (weights * wrong)
    moved = (total - 2 * missed) / 4
    to_mean_one = (counts @ active) / total
    shrinkage = to_mean_one * (1 - moved / (total - missed))
    raised = to_mean_one * (weights + moved / (counts @ wrong))
    return np.maximum(wrong * raised + ~wrong * shrinkage * weights, LEAST_WEIGHT) * active, float(shrinkage)
