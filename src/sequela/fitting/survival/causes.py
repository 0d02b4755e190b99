"""The hazards that a model of competing risks is made of, and the grid on which their baselines lie."""

from dataclasses import replace
from typing import cast

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.outcomes import CENSORED, COMPETING, EVENT, TimeToEvent
from sequela.data.sample import Sample
from sequela.fitting.rounding import inner_quantiles
from sequela.fitting.survival.partial_likelihood import PartialLikelihood
from sequela.model.forms.incidence import Incidence

PERIODS = 8


def follow_up(sample: Sample) -> TimeToEvent:
    return cast(TimeToEvent, sample.outcome)


def cause_specific(sample: Sample) -> list[PartialLikelihood]:
    """The event's hazard and, if any row has one, that of the competing events taken together."""
    status, time = follow_up(sample).observed, follow_up(sample).time
    causes = (EVENT, COMPETING) if (status == COMPETING).any() else (EVENT,)
    return [PartialLikelihood.cox(time, status == cause, sample.counts) for cause in causes]


def subdistribution(sample: Sample, until: float = np.inf) -> PartialLikelihood:
    """Fine and Gray's hazard of events up to this time, with Breslow's method for ties, as in R's cmprsk.

    After a competing event a row stays at risk, weighted by its chance of being still uncensored.
    """
    status, time = follow_up(sample).observed, follow_up(sample).time
    times, place = np.unique(time, return_inverse=True)
    at_risk = np.cumsum(np.bincount(place, sample.counts)[::-1])[::-1]
    censored = np.bincount(place, sample.counts * (status == CENSORED))
    uncensored_before = np.append(1.0, np.cumprod(1 - censored / at_risk))
    cox = PartialLikelihood.cox(time, (status == EVENT) & (time <= until), sample.counts)
    lingering = (
        (status == COMPETING) / uncensored_before[place],
        uncensored_before[np.searchsorted(times, cox.times)],
    )
    return replace(cox, tie_shares=np.zeros_like(cox.tie_shares), lingering=lingering)


def period_ends(sample: Sample, causes: int) -> Floats:
    """The horizons; and where causes compete, rounded quantiles of the earlier event times besides."""
    outcome = follow_up(sample)
    if causes == 1:
        return np.unique(outcome.horizons)
    early = (outcome.observed != CENSORED) & (outcome.time <= outcome.horizons[-1])
    times = np.repeat(outcome.time, sample.counts * early)
    quantiles = inner_quantiles(times[:, None], np.arange(1, PERIODS) / PERIODS)[:, 0]
    return np.union1d(quantiles[(quantiles > 0) & (quantiles < outcome.horizons[-1])], outcome.horizons)


def incidence(sample: Sample, causes: list[PartialLikelihood], scores: Floats) -> Incidence:
    """The form that turns scores into risks, given those of the training rows (n × causes)."""
    ends = period_ends(sample, len(causes))
    hazards = np.column_stack([cause.baseline(scores[:, k], ends) for k, cause in enumerate(causes)])
    return Incidence(np.diff(hazards, axis=0, prepend=0), np.searchsorted(ends, follow_up(sample).horizons))
