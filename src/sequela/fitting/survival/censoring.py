"""Censoring weights that allow for predictors, where the rows show that censoring depends on them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.data.outcomes import CENSORED, Outcome
from sequela.data.sample import Sample
from sequela.fitting.bases import linear_basis
from sequela.fitting.survival.causes import follow_up
from sequela.fitting.survival.partial_likelihood import Evaluation, PartialLikelihood
from sequela.fitting.survival.reach import Unreached, fates, shortfalls, unreached_by_column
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


class Dependence(NamedTuple):
    """How being censored before one horizon depends on the predictors."""

    scores: Floats
    """Each row's log hazard ratio of being censored; NaN for the `unreached`."""
    unreached: Unreached | None


def fitting_outcome(sample: Sample) -> Outcome:
    """With the censoring weights that a recipe would use on these rows."""
    sample = replace(sample, outcome=sample.outcome.reweighted())
    return (model_censoring(sample) if sample.outcome.kind == "time" else sample).outcome


def model_censoring(sample: Sample) -> Sample:
    """The same rows, weighted by a Cox model of censoring with a baseline for each censoring stratum.

    Kaplan–Meier weights would favour a learner that repeats their bias over one that has the right risks.
    Without clear evidence of dependence the sample is returned as it is.

    A row that had little chance of being followed to a horizon has no weight there, whatever became of it.
    """
    outcome, by_horizon = follow_up(sample), dependence(sample)
    if not by_horizon:
        return sample
    weights = np.zeros_like(outcome.weights)
    for h, (scores, _) in enumerate(by_horizon):
        strata, horizon = np.where(np.isnan(scores), -1, outcome.censoring_strata), outcome.horizons[h]
        for stratum in np.unique(strata[strata >= 0]):
            members = np.flatnonzero(strata == stratum)
            own, known_at = scores[members], np.minimum(outcome.time[members], horizon)
            hazards = _censoring(sample, members).baseline(own, np.append(known_at, horizon), inclusive=False)
            until_known, until_horizon = (
                np.exp(-np.minimum(np.exp(own) * hazard, 30)) for hazard in (hazards[:-1], hazards[-1])
            )
            is_usable = until_horizon >= LEAST_RELATIVE_CHANCE * until_horizon.mean()
            weights[members, h] = is_usable * (outcome.weights[members, h] > 0) / until_known
    return replace(sample, outcome=replace(outcome, weights=weights))


def dependence(sample: Sample) -> list[Dependence]:
    """One for each horizon; none without clear evidence that censoring depends on the predictors."""
    outcome, scores = follow_up(sample), censoring_scores(sample)
    if scores is None:
        return []
    found = []
    for horizon in outcome.horizons:
        until = replace(outcome, horizons=np.array([horizon]))
        shortfall = shortfalls(until) * _once(sample)
        unreached = unreached_by_column(sample.x, sample.codes > 0, shortfall, fates(until)[1])
        if unreached is None:
            found.append(Dependence(scores, None))
            continue
        # The others are lost for other reasons, or for none.
        rest, own = np.flatnonzero(~unreached.rows), np.full(len(sample), np.nan)
        refitted = censoring_scores(replace(sample, outcome=until).take(rest))
        own[rest] = 0 if refitted is None else refitted
        found.append(Dependence(own, unreached))
    return found


def censoring_scores(sample: Sample) -> Floats | None:
    """Each row's log hazard ratio of being censored before the last horizon, within its censoring stratum.

    None if the rows of a stratum seem all alike.
    """
    basis = linear_basis(sample)
    rows = basis.affordable(sample.counted(_once(sample)), np.random.default_rng(0))
    x, likelihood, strata = basis.form.predict(rows.x), _censoring(rows), follow_up(rows).censoring_strata
    if np.ptp(strata):
        parts = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
        for members in parts:
            # What differs only between strata must not count against the evidence.
            x[members] -= x[members].mean(axis=0)
        likelihood = _Stratified(**vars(likelihood), parts=[(m, _censoring(rows, m)) for m in parts])
    ridge = fit_ridge(x, likelihood)
    if ridge.evidence < LEAST_EVIDENCE:
        return None
    return chain(basis.form, line(ridge.coefficients, 0)).predict(sample.x)[:, 0]


@dataclass(frozen=True, eq=False, kw_only=True)
class _Stratified(PartialLikelihood):
    """Rows are compared only within their stratum, so there is no common baseline."""

    parts: list[tuple[Ints, PartialLikelihood]]

    def evaluate(self, scores: Floats) -> Evaluation:
        total, expected = 0.0, np.empty(len(scores))
        for members, likelihood in self.parts:
            log_likelihood, expected[members], _ = likelihood.evaluate(scores[members])
            total += log_likelihood
        return Evaluation(total, expected, np.empty(0))


def _once(sample: Sample) -> Ints:
    """1 for each patient's first row. Further rows, or copies in a bootstrap, are no further evidence."""
    return np.bincount(np.unique(sample.groups, return_index=True)[1], minlength=len(sample))


def _censoring(sample: Sample, rows: Ints | None = None) -> PartialLikelihood:
    rows = np.arange(len(sample)) if rows is None else rows
    outcome = follow_up(sample).take(rows)
    # An event comes just before any censoring at the same time.
    time = np.where(outcome.observed == CENSORED, outcome.time, np.nextafter(outcome.time, -np.inf))
    return PartialLikelihood.cox(time, fates(outcome)[1], sample.counts[rows])
