"""Whether the censoring weights' assumption visibly fails."""

import numpy as np

from sequela.data.cohort import Cohort
from sequela.data.outcomes import TimeToEvent
from sequela.fitting.survival.censoring import censoring_scores
from sequela.validation.predictors import most_related

# Centres and strata deal with the dependence if they leave less than this share of its variance.
LEFT_WITHIN_STRATA = 0.25


def censoring_depends_on(cohort: Cohort) -> str | None:
    """The predictor most related to being censored, if the strata leave a clear dependence on predictors."""
    sample, outcome = cohort.sample, cohort.sample.outcome
    if not isinstance(outcome, TimeToEvent) or not sample.columns or outcome.weights.all():
        return None
    if (scores := censoring_scores(sample)) is None:
        return None
    cells = outcome.censoring_strata
    if cohort.by:
        cells = cells * len(cohort.by.labels) + cohort.by.codes
    within = scores - np.bincount(cells, scores)[cells] / np.bincount(cells)[cells]
    if within.var() <= LEFT_WITHIN_STRATA * scores.var():
        return None
    return sample.names[most_related(sample, within, np.arange(len(sample.columns)))[0]]
