"""Censoring weights that allow for predictors, where the rows show that censoring depends on them."""

from dataclasses import replace

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.outcomes import CENSORED
from sequela.data.sample import Sample
from sequela.fitting.bases import linear_basis
from sequela.fitting.survival.causes import follow_up
from sequela.fitting.survival.partial_likelihood import PartialLikelihood
from sequela.fitting.survival.ridge import fit_ridge
from sequela.model.forms.form import chain
from sequela.model.forms.linear import line

# The log of a Bayes factor of 20.
LEAST_EVIDENCE = 3.0
# A row's weight is at most this many times its Kaplan–Meier weight, so that no few rows decide a fit.
LARGEST_RATIO = 10.0


def model_censoring(sample: Sample) -> Sample:
    """The same rows, weighted by a Cox model of censoring with a baseline for each censoring stratum.

    Kaplan–Meier weights would favour a learner that repeats their bias over one that has the right risks.
    Without clear evidence of dependence the sample is returned as it is.
    """
    outcome, scores = follow_up(sample), censoring_scores(sample)
    if scores is None:
        return sample
    weights = np.empty_like(outcome.weights)
    for stratum in np.unique(outcome.censoring_strata):
        members = np.flatnonzero(outcome.censoring_strata == stratum)
        known_at = np.minimum(outcome.time[members, None], outcome.horizons)
        hazard = _censoring(sample.take(members)).baseline(scores[members], known_at, inclusive=False)
        weights[members] = np.exp(np.minimum(hazard * np.exp(scores[members, None]), 30))
    return replace(
        sample, outcome=replace(outcome, weights=np.minimum(weights, LARGEST_RATIO * outcome.weights))
    )


def censoring_scores(sample: Sample) -> Floats | None:
    """Each row's log hazard ratio of being censored before the last horizon; None if they seem all alike."""
    basis = linear_basis(sample)
    rows = basis.affordable(sample, np.random.default_rng(0))
    ridge = fit_ridge(basis.form.predict(rows.x), _censoring(rows))
    if ridge.evidence < LEAST_EVIDENCE:
        return None
    return chain(basis.form, line(ridge.coefficients, 0)).predict(sample.x)[:, 0]


def _censoring(sample: Sample) -> PartialLikelihood:
    outcome = follow_up(sample)
    lost = (outcome.observed == CENSORED) & (outcome.time < outcome.horizons[-1])
    # An event comes just before any censoring at the same time.
    time = np.where(outcome.observed == CENSORED, outcome.time, np.nextafter(outcome.time, -np.inf))
    return PartialLikelihood.cox(time, lost, sample.counts)
