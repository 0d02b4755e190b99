"""How well predictions rank patients. Patients are compared only with others of the same fold.

Each fold has its own model, and so its own level of predictions. Pooling them would give a constant predictor
an AUC below 0.5. A fold counts by its pairs over its size (van Elteren), which is in proportion to its rows.
"""

from collections.abc import Callable

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import kernel
from sequela.data.outcomes import TimeToEvent
from sequela.data.ranking import placements
from sequela.validation.disclosure import curve
from sequela.validation.estimates import Statistic
from sequela.validation.facts import Curve
from sequela.validation.observations import Observations

FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)

Pairs = Callable[[Ints], tuple[Floats, Floats]]
"""For the entries of a fold: the weight of others that each is rightly ordered with, and is compared with."""


def _share_in_order(seen: Observations, pairs: Pairs) -> tuple[float, Floats]:
    right, compared = np.zeros((2, len(seen)))
    for fold in seen.by_fold:
        right[fold], compared[fold] = np.array(pairs(fold)) * seen.weights[fold] / len(fold)
    if not (total := compared.sum()):
        return np.nan, compared
    share = round(right.sum() / total, 13)  # So that a constant scores exactly 0.5.
    # Each pair is in the total twice, once for each of its members.
    return share, 2 * (right - share * compared) / total


def auc(seen: Observations, scores: Floats) -> Statistic:
    """The chance that a case scores above a control. On a single fold its variance is DeLong's."""
    cases, controls = seen.weights * seen.y, seen.weights * (1 - seen.y)

    def pairs(fold: Ints) -> tuple[Floats, Floats]:
        controls_below, cases_above = placements(scores[fold], cases[fold], controls[fold])
        is_case = seen.cases[fold]
        others = np.where(is_case, controls[fold].sum(), cases[fold].sum())
        return np.where(is_case, controls_below, cases_above), others

    value, influence = _share_in_order(seen, pairs)
    alike = np.where(seen.cases, seen.count_patients(seen.cases), seen.count_patients(seen.controls))
    return seen.statistic(value, influence * np.sqrt(alike / np.maximum(alike - 1, 1)))


def concordance(seen: Observations, scores: Floats) -> Statistic:
    """The chance that a case scores above someone whose event comes later, or not by the horizon.

    Someone with a competing event never has the event (Wolbers). Pairs with tied times are left out.
    """
    assert isinstance(seen.outcome, TimeToEvent)
    event_times = np.where(seen.cases, seen.outcome.time, np.inf)

    def pairs(fold: Ints) -> tuple[Floats, Floats]:
        weights = seen.weights[fold]
        when, rank = (np.unique(values[fold], return_inverse=True)[1] for values in (event_times, scores))
        right = _earlier_and_above(when, rank, weights)
        right += _earlier_and_above(when.max() - when, rank.max() - rank, weights)
        return right, weights.sum() - np.bincount(when, weights)[when]

    return seen.statistic(*_share_in_order(seen, pairs))


def _earlier_and_above(when: Ints, rank: Ints, weights: Floats) -> Floats:
    """For each row, the weight of rows with an earlier time and a higher rank. Tied ranks count half."""
    found = np.empty(len(when))
    _sweep(np.argsort(when), when, rank.max() + 1 - rank, weights, np.zeros(rank.max() + 2), found)
    return found


@kernel
def _sweep(order: Ints, when: Ints, place: Ints, weights: Floats, tree: Floats, found: Floats) -> None:
    """Pass through time with a Fenwick tree of the weight so far at each place, counted from 1."""
    added = 0
    for row in order:
        while when[order[added]] < when[row]:
            node = place[order[added]]
            while node < len(tree):
                tree[node] += weights[order[added]]
                node += node & -node
            added += 1
        total = 0.0
        for last in range(place[row] - 1, place[row] + 1):
            node = last
            while node > 0:
                total += tree[node]
                node -= node & -node
        found[row] = total / 2


def roc_curve(seen: Observations, scores: Floats) -> Curve | None:
    """The folds' sensitivities at fixed false positive rates, averaged as their AUCs are."""
    total, sensitivity = 0.0, np.zeros(len(FALSE_POSITIVE_RATES))
    for fold in seen.by_fold:
        rank = np.unique(-scores[fold], return_inverse=True)[1] + 1
        true, false = (
            np.cumsum(np.bincount(rank, (seen.weights[fold] * side[fold])))
            for side in (seen.cases, seen.controls)
        )
        if weight := true[-1] * false[-1] / len(fold):
            sensitivity += weight * np.interp(FALSE_POSITIVE_RATES, false / false[-1], true / true[-1])
            total += weight
    return curve([0, *FALSE_POSITIVE_RATES], [0, *np.round(sensitivity / total, 3)]) if total else None
