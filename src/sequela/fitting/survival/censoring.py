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
# Of the mean chance in the stratum of being followed to a horizon.
LEAST_RELATIVE_CHANCE = 0.5
MODELLED_CENSORING = (
    "In fitting, censoring weights came from a Cox model of censoring. Risks are extrapolated for patients "
    "who had little chance of being followed to the horizon."
)


def model_censoring(sample: Sample) -> Sample:
    """The same rows, weighted by a Cox model of censoring with a baseline for each censoring stratum.

    Kaplan–Meier weights would favour a learner that repeats their bias over one that has the right risks.
    Without clear evidence of dependence the sample is returned as it is.

    A row that had little chance of being followed to a horizon has no weight there, whatever became of it.
    Among such rows only the events are seen, and no one is left to stand for the others.
    """
    outcome, scores = follow_up(sample), censoring_scores(sample)
    if scores is None:
        return sample
    weights = np.empty_like(outcome.weights)
    for stratum in np.unique(outcome.censoring_strata):
        members = np.flatnonzero(outcome.censoring_strata == stratum)
        known_at = np.minimum(outcome.time[members, None], outcome.horizons)
        censoring, ratios = _censoring(sample.take(members)), np.exp(scores[members, None])
        until_known, until_horizon = (
            np.exp(-np.minimum(ratios * censoring.baseline(scores[members], times, inclusive=False), 30))
            for times in (known_at, outcome.horizons)
        )
        is_usable = until_horizon >= LEAST_RELATIVE_CHANCE * until_horizon.mean(axis=0)
        weights[members] = is_usable * (outcome.weights[members] > 0) / until_known
    return replace(sample, outcome=replace(outcome, weights=weights))


def censoring_scores(sample: Sample) -> Floats | None:
    """Each row's log hazard ratio of being censored before the last horizon; None if they seem all alike."""
    basis = linear_basis(sample)
    # A patient's further rows, or copies in a bootstrap, are no further evidence.
    once = np.bincount(np.unique(sample.groups, return_index=True)[1], minlength=len(sample))
    rows = basis.affordable(sample.counted(once), np.random.default_rng(0))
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
