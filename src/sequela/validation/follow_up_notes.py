"""The sentences that say how censoring was allowed for, and whom the measures leave out."""

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.text import listed
from sequela.data.cohort import Cohort
from sequela.data.sample import Sample
from sequela.fitting.rounding import rounded
from sequela.fitting.survival.reach import Unreached
from sequela.validation.disclosure import shown
from sequela.validation.follow_up import dependent_follow_up
from sequela.validation.held_out import RECIPE
from sequela.validation.levels import named_levels
from sequela.validation.observations import Observations
from sequela.validation.predictions import PooledPredictions
from sequela.validation.predictors import most_related

INDEPENDENT = (
    "Intervals allow for estimating the censoring, which is assumed unrelated to risk within each stratum."
)
RANKED = (
    "So a Cox model of censoring ranked the patients, and censoring was estimated within strata of patients "
    "who ranked alike."
)
ONLY_LEFT_OUT = (
    "So those with hardly any chance of being followed to a horizon were left out there, and the others "
    "showed no such dependence."
)


def weighting(cohort: Cohort) -> str:
    if not (by_horizon := dependent_follow_up(cohort)):
        return INDEPENDENT
    sample, (scores, unreached) = cohort.sample, by_horizon[-1]
    column = sample.names[unreached.column] if unreached else _behind(sample, scores)
    remedy = RANKED if any(np.nan_to_num(one.scores).any() for one in by_horizon) else ONLY_LEFT_OUT
    return (
        f"The length of follow-up depended on the predictors, most of all on '{column}'. {remedy} "
        f"{INDEPENDENT} The cumulative incidence under Table 1 is not adjusted in this way."
    )


def out_of_reach(cohort: Cohort, predictions: PooledPredictions, index: int) -> list[str]:
    """For the held-out rows that are left out at a horizon because of their predictors."""
    everyone = predictions.everyone[index]
    if everyone.censoring_scores is None:
        return []
    sample, (scores, unreached) = cohort.sample, dependent_follow_up(cohort)[index]
    is_out = np.isnan(scores[everyone.rows])
    if not is_out.any():
        return []
    who = [_in_words(sample, unreached)] if unreached else []
    if (is_out & ~unreached.rows[everyone.rows] if unreached else is_out).any():
        who.append("those whom a Cox model of censoring ranks as likeliest to be lost")
    rows = everyone.count_rows()
    told = _told(everyone.count_rows(is_out), rows)
    return [
        f"The measures at {_duration(cohort, predictions, index)} leave out {told} of the {rows:,} rows "
        f"tested, with or without an event: {', and '.join(who)}. Hardly any such patient was followed that "
        "long, so their predicted risks are untested."
    ]


def strata_not_followed(
    cohort: Cohort, predictions: PooledPredictions, index: int, seen: Observations
) -> list[str]:
    everyone, wanted = predictions.everyone[index], np.isfinite(predictions.models[index][RECIPE].values)
    if seen.censoring_scores is not None:
        wanted &= ~np.isnan(seen.censoring_scores[everyone.rows])
    if len(seen) == wanted.sum():
        return []
    rows = everyone.count_rows(wanted)
    return [
        f"Where too few in a centre or stratum were followed for {_duration(cohort, predictions, index)}, "
        "all its patients are left out of the measures at that horizon: "
        f"{_told(rows - seen.count_rows(), rows)} rows in all."
    ]


def _told(count: int, among: int) -> str:
    told = shown(count, among)
    return f"{told:,}" if isinstance(told, int) else told


def _duration(cohort: Cohort, predictions: PooledPredictions, index: int) -> str:
    return f"{predictions.horizons[index]:g} {cohort.time_unit or 'units of time'}"


def _behind(sample: Sample, scores: Floats) -> str:
    rows = np.flatnonzero(~np.isnan(scores))
    return sample.names[most_related(sample.take(rows), scores[rows], np.arange(len(sample.columns)))[0]]


def _in_words(sample: Sample, unreached: Unreached) -> str:
    name, values = sample.names[unreached.column], sample.x[:, unreached.column]
    theirs, levels = values[unreached.rows], named_levels(sample, unreached.column)
    if levels is not None:
        labels = (f"'{levels[v]}'" if v in levels else "blank or rare" for v in np.unique(theirs).tolist())
        return f"those whose '{name}' is {listed(dict.fromkeys(labels), 8, 'or')}"
    edge, further = (theirs.min(), "more") if unreached.side == "above" else (theirs.max(), "less")
    return f"those whose '{name}' is about {rounded(edge, np.array(np.nanstd(values))):g} or {further}"
