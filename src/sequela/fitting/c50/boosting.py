"""C5.0's boosting, which is not AdaBoost: a misclassified row's weight is added to, not multiplied."""

from dataclasses import replace

import numpy as np

from sequela.core.arrays import Bools, Floats
from sequela.fitting.branching.rows import Rows
from sequela.fitting.c50.rules import form_rules
from sequela.fitting.c50.trees import Grower, count_leaves, smoothed
from sequela.model.forms.votes import RuleSet, SmoothedTree

Voter = SmoothedTree | RuleSet

LEAST_WEIGHT = 1e-3
LEAST_ERROR, MOST_ERROR_RATE = 0.1, 0.49
LEAF_ALLOWANCE = 1.1
# In a large sample, rows that were never missed are left out of growing once they weigh this little.
LARGE_SAMPLE, EASY_WEIGHT = 4000, 0.2


def boost(rows: Rows, grower: Grower, trials: int, as_rules: bool) -> list[Voter]:
    """Up to `trials` voters. It stops early at one that is nearly faultless, or before one that is no use."""
    voters: list[Voter] = []
    weights, never_missed, size = rows.mass / rows.counts, 1.0, rows.counts.sum()
    signs, lead = 2.0 * rows.y - 1, np.zeros(len(rows.y))
    while True:
        weighted = rows._replace(mass=weights * rows.counts)
        active = np.flatnonzero(weights)
        hard = np.flatnonzero(weights > never_missed + LEAST_WEIGHT)
        skip_easy = size > LARGE_SAMPLE and never_missed <= EASY_WEIGHT and len(hard)
        tree = grower.pruned(weighted, hard if skip_easy else active, active, regrow=not voters)
        if as_rules:
            rules, firing = form_rules(weighted, tree, grower.criterion)
            voter, ballots = rules, rules.ballots_from(firing, len(rows.y))
        else:
            voter = smoothed(tree)
            ballots = voter.ballots(rows.x)
        if not voters:
            allowance = LEAF_ALLOWANCE * count_leaves(tree) / size
            grower = replace(grower, criterion=grower.criterion._replace(leaves_per_weight=allowance))
        voters.append(voter)
        if len(voters) == trials:
            return voters
        lead += signs * ballots
        if len(voters) > trials / 2:
            weights[lead < len(voters) - trials] = 0
        wrong = (signs * ballots < 0) & (weights > 0)
        errors = rows.counts @ (weights * wrong)
        if errors < LEAST_ERROR:
            return voters
        if (len(voters) > 1 and len(tree.sizes) == 1) or errors >= MOST_ERROR_RATE * (
            rows.counts @ (weights > 0)
        ):
            return voters[:-1] or voters
        weights, shrinkage = _reweight(weights, rows.counts, wrong)
        never_missed *= shrinkage


def _reweight(weights: Floats, counts: Floats, wrong: Bools) -> tuple[Floats, float]:
    """Move a quarter of the right rows' lead to the wrong ones. Also returns the right rows' factor."""
    active, total, missed = weights > 0, counts @ weights, counts @ (weights * wrong)
    moved = (total - 2 * missed) / 4
    to_mean_one = (counts @ active) / total
    shrinkage = to_mean_one * (1 - moved / (total - missed))
    raised = to_mean_one * (weights + moved / (counts @ wrong))
    return np.where(wrong, raised, shrinkage * weights).clip(LEAST_WEIGHT) * active, shrinkage
