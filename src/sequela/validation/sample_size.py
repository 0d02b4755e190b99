"""The minimum sample size for developing a prediction model.

Riley and others, Statistics in Medicine 2019, 38:1262 (scores) and 38:1276 (yes/no and time to event).
"""

import bisect
import math
from collections.abc import Callable

import numpy as np

from sequela.core.privacy import FEWEST_SHOWN
from sequela.data.cohort import Cohort
from sequela.data.outcomes import EVENT, TimeToEvent
from sequela.data.sample import Sample, level_counts
from sequela.validation.disclosure import count_distinct, is_small
from sequela.validation.facts import Criterion, SampleSize

EXPLAINED = 0.15
SHRINKAGE, OPTIMISM, RISK_MARGIN, MEAN_MARGIN = 0.9, 0.05, 0.05, 0.1
UPPER_TAIL, ROUNDED_QUANTILE = 0.975, 1.96
RESIDUAL_FREEDOM = 234

LITTLE_SHRINKAGE = "Shrinkage of at most 10%"
LITTLE_OPTIMISM = "Optimism in R² of at most 0.05"
PRECISE_RISK = "The overall risk to within 0.05"
ASSUMPTION = (
    "With no earlier model to go by, the predictors are assumed to explain 15% of what can be explained, as "
    "Riley and others advise. Stronger predictors need fewer patients."
)


def sample_size(cohort: Cohort) -> SampleSize:
    """For this cohort's candidate parameters. The anticipated R² is fixed, never taken from a fit."""
    sample, outcome = cohort.sample, cohort.sample.outcome
    parameters, patients = candidate_parameters(sample), count_distinct(sample.groups)
    events = count_distinct(sample.groups[outcome.observed == EVENT])
    r_squared, criteria = _criteria(sample, max(parameters, 1))
    needed = max((criterion["patients"] for criterion in criteria), default=None)
    has_ratio = outcome.is_risk and parameters and not is_small(events) and not is_small(patients - events)
    return {
        "parameters": parameters,
        "patients": patients,
        "needed": needed,
        "enough": needed is not None and patients >= needed,
        "events_per_parameter": round(events / parameters, 2) if has_ratio else None,
        "r_squared": None if r_squared is None else round(r_squared, 3),
        "assumption": ASSUMPTION,
        "criteria": criteria,
    }


def candidate_parameters(sample: Sample) -> int:
    """One for each number that varies, and one less than its levels for a category, rare levels pooled."""
    varies = np.fmax.reduce(sample.x, axis=0) > np.fmin.reduce(sample.x, axis=0)
    parameters = np.count_nonzero(varies & (sample.codes == 0))
    for column in np.flatnonzero(varies & (sample.codes > 0)).tolist():
        counts = level_counts(sample, column)
        named = counts[:-1][counts[:-1] >= FEWEST_SHOWN]
        parameters += len(named) + (named.sum() < counts.sum()) - 1
    return int(parameters)


def _criteria(sample: Sample, parameters: int) -> tuple[float | None, list[Criterion]]:
    outcome, observed = sample.outcome, sample.outcome.observed
    share = float((observed == EVENT).mean())
    if isinstance(outcome, TimeToEvent):
        if share and (follow_up := float(outcome.time.mean())):
            r_squared = EXPLAINED * _most_for_time(share)
            horizon = float(outcome.horizons[-1])
            return r_squared, time_criteria(parameters, r_squared, share / follow_up, follow_up, horizon)
    elif np.ptp(observed):
        if outcome.is_risk:
            r_squared = EXPLAINED * _most_for_binary(share)
            return r_squared, binary_criteria(parameters, r_squared, share)
        # A margin relative to the mean makes no sense for a score that is centred near 0.
        variation = observed.std(ddof=1) / observed.mean() if observed.min() >= 0 else None
        return EXPLAINED, score_criteria(parameters, EXPLAINED, variation)
    return None, []


def score_criteria(parameters: int, r_squared: float, variation: float | None) -> list[Criterion]:
    """`variation` is the outcome's standard deviation over its mean."""

    def shrinks_little(n: int) -> bool:
        apparent = (r_squared * (n - parameters - 1) + parameters) / (n - 1)
        return 1 + (parameters - 2) / (n * math.log(1 - apparent)) >= SHRINKAGE

    sizes = {
        LITTLE_SHRINKAGE: _smallest(shrinks_little, parameters + 2),
        LITTLE_OPTIMISM: 1 + parameters * (1 - r_squared) / OPTIMISM,
        "The residual standard deviation to within 10%": RESIDUAL_FREEDOM + parameters,
    }
    if variation is not None:
        from scipy import special  # It would add half to the time of `check`, so only a score waits for it.

        spread = variation * math.sqrt(1 - r_squared)
        sizes["The mean score to within 10%"] = _smallest(
            lambda n: special.stdtrit(n - parameters - 1, UPPER_TAIL) * spread / n**0.5 <= MEAN_MARGIN,
            parameters + 2,
        )
    return _listed(sizes)


def binary_criteria(parameters: int, r_squared: float, prevalence: float) -> list[Criterion]:
    """`r_squared` is Cox and Snell's."""
    precise = (ROUNDED_QUANTILE / RISK_MARGIN) ** 2 * prevalence * (1 - prevalence)
    return _listed(
        _overfitting(parameters, r_squared, _most_for_binary(prevalence)) | {PRECISE_RISK: precise}
    )


def time_criteria(
    parameters: int, r_squared: float, rate: float, follow_up: float, horizon: float
) -> list[Criterion]:
    """`rate` is events per unit of time, assumed constant, and `follow_up` is the mean time."""

    def is_precise(n: int) -> bool:
        low_rate = max(rate - ROUNDED_QUANTILE * math.sqrt(rate / (n * follow_up)), 0)
        return math.exp(-low_rate * horizon) - math.exp(-rate * horizon) <= RISK_MARGIN

    sizes = _overfitting(parameters, r_squared, _most_for_time(rate * follow_up))
    return _listed(sizes | {PRECISE_RISK: _smallest(is_precise, 1)})


def _most_for_binary(prevalence: float) -> float:
    """The largest Cox–Snell R² that is possible."""
    return 1 - (prevalence**prevalence * (1 - prevalence) ** (1 - prevalence)) ** 2


def _most_for_time(events_per_patient: float) -> float:
    return 1 - math.exp(2 * events_per_patient * (math.log(events_per_patient) - 1))


def _overfitting(parameters: int, r_squared: float, most: float) -> dict[str, float]:
    shrinkages = {LITTLE_SHRINKAGE: SHRINKAGE, LITTLE_OPTIMISM: r_squared / (r_squared + OPTIMISM * most)}
    return {aim: parameters / ((s - 1) * math.log(1 - r_squared / s)) for aim, s in shrinkages.items()}


def _smallest(is_enough: Callable[[int], bool], least: int) -> int:
    return least + bisect.bisect_left(range(least, 10**9), True, key=is_enough)


def _listed(sizes: dict[str, float]) -> list[Criterion]:
    return [{"aim": aim, "patients": math.ceil(round(size, 6))} for aim, size in sizes.items()]
