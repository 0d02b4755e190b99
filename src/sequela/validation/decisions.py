"""What follows from acting on predictions: who is flagged, and the net benefit."""

import numpy as np

from sequela.core.arrays import Bools, Floats
from sequela.validation.disclosure import (
    curve,
    curve_through,
    inner_range,
    is_small,
    round_grid,
)
from sequela.validation.estimates import Statistic, Statistics, intervals, student_interval
from sequela.validation.facts import Curve, Threshold
from sequela.validation.observations import Observations

HIGHEST_THRESHOLD = 0.95


def _withheld_if_few(seen: Observations, flagged: Bools, statistics: Statistics) -> Statistics:
    if is_small(seen.count_patients(flagged)) or is_small(seen.count_patients(~flagged)):
        return dict.fromkeys(statistics, seen.unknown())
    return statistics


def _hit_rates(seen: Observations, flagged: Bools) -> Statistics:
    return {"sensitivity": seen.mean(flagged, seen.cases), "specificity": seen.mean(~flagged, seen.controls)}


def accuracies(seen: Observations, flagged: Bools) -> Statistics:
    rates = _hit_rates(seen, flagged)
    balanced = (rates["sensitivity"] + rates["specificity"]) * 0.5
    table: Statistics = {"accuracy": seen.mean(flagged == seen.cases), **rates, "balanced_accuracy": balanced}
    return _withheld_if_few(seen, flagged, table)


def net_benefit(seen: Observations, flagged: Bools, threshold: float) -> Statistic:
    """True positives per patient, less false positives weighed by the odds of the threshold."""
    return seen.mean(flagged * (seen.y - threshold) / (1 - threshold))


def at_threshold(seen: Observations, predicted: Floats, threshold: float) -> Threshold:
    """`threshold` is a risk, or the cutoff of a score."""
    flagged = predicted >= threshold
    events = seen if seen.outcome.is_risk else seen.reaching(threshold)
    table: Statistics = {
        **_hit_rates(events, flagged),
        "ppv": events.mean(events.cases, flagged),
        "npv": events.mean(events.controls, ~flagged),
        "flagged": events.plain_mean(flagged),
    }
    if seen.outcome.is_risk:
        table["net_benefit"] = net_benefit(seen, flagged, threshold)
    if events.status != "estimated":
        table = dict.fromkeys(table, seen.unknown())
    return {"threshold": threshold, "measures": intervals(_withheld_if_few(seen, flagged, table))}


def threshold_grid(seen: Observations, predicted: Floats, chosen: tuple[float, ...]) -> Floats:
    """From near 0 to beyond the event rate, the study's thresholds and nearly all predictions."""
    reach = max(inner_range(predicted, 0.01)[1], 2 * seen.mean(seen.y).value, 1.2 * max(chosen, default=0))
    return np.union1d(round_grid(0, min(reach, HIGHEST_THRESHOLD), 60)[1:], chosen)


def decision_curve(seen: Observations, predicted: Floats, grid: Floats, *, band: bool = False) -> Curve:
    if band:
        return curve_through(grid, [student_interval(net_benefit(seen, predicted >= t, t)) for t in grid])
    passed = np.searchsorted(grid, predicted, side="right")
    flagged, true = (
        np.cumsum(np.bincount(passed, weights, len(grid) + 1)[::-1])[-2::-1] / seen.weights.sum()
        for weights in (seen.weights, seen.weights * seen.y)
    )
    return curve(grid, (true - grid * flagged) / (1 - grid))
