"""The recipe's performance in each centre, period or subgroup."""

import numpy as np
from scipy.special import expit, logit

from sequela.core.arrays import Bools
from sequela.core.privacy import FEWEST_SHOWN
from sequela.data.cohort import Grouping
from sequela.validation.calibration import smooth_calibration
from sequela.validation.disclosure import SMALL, Bounds, breakdown, is_small, totals
from sequela.validation.discrimination import auc
from sequela.validation.estimates import Statistic, Statistics, intervals
from sequela.validation.facts import Breakdown, Count, GroupPerformance
from sequela.validation.measures import calibration_measures, error_measures, ranking_measures
from sequela.validation.observations import Observations
from sequela.validation.pooling import pool
from sequela.validation.predictions import ModelPredictions

REPORTED = ("rmse", "mae", "r2", "brier")


def centres(everyone: Observations, seen: Observations, recipe: ModelPredictions, by: Grouping) -> Breakdown:
    """`everyone` still holds those who are left out of `seen`, as not followed to the horizon."""
    groups, found = _by_group(everyone, seen, recipe, by, with_curves=False)
    keys = next((group["measures"] for group in groups if group["measures"]), {})
    pooled = {key: pool(key, [centre[key] for centre in found if key in centre]) for key in keys}
    return {"column": by.name, "groups": groups, "pooled": {key: p for key, p in pooled.items() if p}}


def subgroups(
    everyone: Observations, seen: Observations, recipe: ModelPredictions, by: Grouping
) -> Breakdown:
    groups, _ = _by_group(everyone, seen.across_centres(), recipe, by, with_curves=not recipe.ranking_only)
    return {"column": by.name, "groups": groups, "pooled": {}}


def _by_group(
    everyone: Observations, seen: Observations, recipe: ModelPredictions, by: Grouping, *, with_curves: bool
) -> tuple[list[GroupPerformance], list[Statistics]]:
    codes = np.where(np.isfinite(recipe.values[everyone.entries]), by.codes[everyone.rows], -1)
    members: dict[int, Bools] = {code: codes == code for code in np.unique(codes[codes >= 0]).tolist()}
    # Small groups come last, so that their place in the order of labels does not name them.
    small = [code for code, member in members.items() if everyone.count_patients(member) < FEWEST_SHOWN]
    labels = {code: by.labels[code] for code in members if code not in small}
    labels |= {code: f"(small group {number})" for number, code in enumerate(small, 1)}
    # Beside its measures a group counts the rows behind them. One with no such row counts all that it has.
    is_seen = np.isin(everyone.entries, seen.entries)
    measured = {code: members[code] & is_seen for code in labels}
    counts = _counts(everyone, [rows if rows.any() else members[code] for code, rows in measured.items()])
    groups: list[GroupPerformance] = []
    found = []
    for code, (rows, events) in zip(labels, counts, strict=True):
        group = seen.where(members[code][is_seen])
        status = "too few patients" if code in small else group.status
        statistics = _measure(group, recipe) if status == "estimated" else {}
        smooth = with_curves and statistics and smooth_calibration(group, recipe.values[group.entries])
        is_sparse = status in ("no events", "too few events", "too few without the event")
        found.append(_for_pooling_alone(group, recipe) if is_sparse else statistics)
        groups.append(
            {
                "label": labels[code],
                "rows": rows,
                "events": events,
                "status": status,
                "measures": intervals(statistics),
                "calibration": smooth.curve() if smooth else None,
            }
        )
    return groups, found


def _counts(seen: Observations, groups: list[Bools]) -> list[tuple[Count, Count | None]]:
    """Rows and events, told no more exactly than Table 1 tells them, which may list the same groups."""

    def split(part: Bools) -> list[Bounds]:
        return breakdown([seen.count_rows(group & part) for group in groups])

    if not seen.outcome.is_risk:
        return [(rows.count, None) for rows in split(np.ones(len(seen), dtype=bool))]
    status = seen.outcome.observed
    rows = totals([split(status == code) for code in np.unique(status)])
    return [
        (SMALL.count, SMALL.count) if is_small(seen.count_rows(group)) else (size.count, events.count)
        for group, size, events in zip(groups, rows, split(seen.cases), strict=True)
    ]


def _measure(group: Observations, recipe: ModelPredictions) -> Statistics:
    predicted = recipe.values[group.entries]
    if recipe.ranking_only:
        return ranking_measures(group, predicted)
    found: Statistics = {"auc": auc(group, predicted)} if group.outcome.is_risk else {}
    found |= {key: error for key, error in error_measures(group, predicted).items() if key in REPORTED}
    return found | calibration_measures(group, predicted)


def _for_pooling_alone(group: Observations, recipe: ModelPredictions) -> Statistics:
    """Of a centre with too few on one side to be shown. To leave it out would select centres by outcome.

    Half a patient is added to each side, and the variance is binomial, midway between observed and expected.
    """
    if recipe.ranking_only:
        return {}
    predicted, patients = recipe.values[group.entries], group.count_patients(group.weights > 0)
    risk, expected = (patients * np.array([group.mean(group.y).value, predicted.mean()]) + 0.5) / (
        patients + 1
    )
    midway = expit((logit(risk) + logit(expected)) / 2)
    error = np.array([(patients * midway * (1 - midway)) ** -0.5])
    return {
        "brier": group.mean((group.y - predicted) ** 2),
        "observed_expected": Statistic(risk / expected, error * (1 - midway) * risk / expected, patients),
        "calibration_in_the_large": Statistic(float(logit(risk) - logit(expected)), error, patients),
    }
