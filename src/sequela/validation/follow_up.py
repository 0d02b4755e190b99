"""How the measures allow for follow-up that depends on the predictors."""

from dataclasses import replace

import numpy as np

from sequela.data.cohort import Cohort, Grouping
from sequela.data.outcomes import TimeToEvent
from sequela.data.sample import Sample
from sequela.fitting.survival.censoring import Dependence, dependence
from sequela.fitting.survival.reach import fates, highest_unreached, shortfalls
from sequela.validation.censoring_strata import crossed, members_of


def dependent_follow_up(cohort: Cohort) -> list[Dependence]:
    """One for each horizon, if censoring clearly depends on the predictors within centres and strata.

    The score is NaN for all who are out of reach: by one column, or by the score itself.
    """
    return cohort.sample.once(_within_centres, cohort.by)


def _within_centres(sample: Sample, by: Grouping | None) -> list[Dependence]:
    outcome = sample.outcome
    if not isinstance(outcome, TimeToEvent) or not sample.columns or outcome.weights.all():
        return []
    if by:
        outcome = replace(outcome, censoring_strata=crossed(outcome.censoring_strata, by.codes))
    found = []
    for horizon, one in zip(outcome.horizons, dependence(replace(sample, outcome=outcome)), strict=False):
        until, scores = replace(outcome, horizons=np.array([horizon])), one.scores.copy()
        for stratum in members_of(outcome.censoring_strata):
            if len(rows := stratum[~np.isnan(scores[stratum])]):
                theirs = until.take(rows)
                scores[rows[highest_unreached(scores[rows], shortfalls(theirs), fates(theirs)[1])]] = np.nan
        found.append(one._replace(scores=scores))
    return found
