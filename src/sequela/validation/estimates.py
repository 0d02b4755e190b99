"""Statistics that carry their influence functions, and the intervals made from them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from sequela.core.arrays import Floats
from sequela.validation.facts import Estimate, Measure

UPPER_TAIL = 0.975
NORMAL_QUANTILE = float(special.ndtri(UPPER_TAIL))


@dataclass(frozen=True, eq=False)
class Statistic:
    """A value and each patient's part in its sampling error. Arithmetic follows the delta method.

    So a difference between two models is paired, and a patient's rows and repeats count as one patient.
    """

    value: float
    """NaN if it cannot be estimated."""
    influence: Floats
    patients: int
    """How many patients it rests on."""

    @property
    def variance(self) -> float:
        return float(self.influence @ self.influence)

    def mapped(self, value: float, slope: float) -> Self:
        """A function of this statistic, given its value and its slope here."""
        return replace(self, value=value, influence=slope * self.influence)

    def __mul__(self, factor: float) -> Self:
        return self.mapped(factor * self.value, factor)

    def __add__(self, other: Self) -> Self:
        return replace(self, value=self.value + other.value, influence=self.influence + other.influence)

    def __sub__(self, other: Self) -> Self:
        return self + other * -1

    def __truediv__(self, other: Self) -> Self:
        if not other.value:
            return self * np.nan
        ratio = self.value / other.value
        return replace(self, value=ratio, influence=(self.influence - ratio * other.influence) / other.value)

    def root(self) -> Self:
        root = self.value**0.5
        return self.mapped(root, 0.5 / root if root else 0.0)

    def complement(self) -> Self:
        return self.mapped(1 - self.value, -1)


Statistics = dict[Measure, Statistic]


class Scale(NamedTuple):
    """A transformation under which a statistic is nearer to normal and has no bounds."""

    forward: Callable[[float], float]
    back: Callable[[float], float]
    slope: Callable[[float], float]

    def of(self, statistic: Statistic) -> Statistic:
        """Not finite for a value on a bound."""
        value = np.float64(statistic.value)
        with np.errstate(all="ignore"):
            return statistic.mapped(self.forward(value), self.slope(value))


PLAIN = Scale(lambda v: v, lambda v: v, lambda v: 1.0)
LOG = Scale(np.log, np.exp, lambda v: 1 / v)
LOGIT = Scale(special.logit, special.expit, lambda v: 1 / (v * (1 - v)))
EXPLAINED = Scale(lambda v: -np.log1p(-v), lambda v: -np.expm1(-v), lambda v: 1 / (1 - v))
FISHER = Scale(np.arctanh, np.tanh, lambda v: 1 / (1 - v * v))

SCALES: dict[Measure, Scale] = {
    "rmse": LOG,
    "nrmse": LOG,
    "mae": LOG,
    "brier": LOG,
    "log_loss": LOG,
    "observed_expected": LOG,
    "r2": EXPLAINED,
    "scaled_brier": EXPLAINED,
    "correlation": FISHER,
}
RANK_MEASURES = ("auc", "concordance", "balanced_accuracy")
PROPORTIONS = ("accuracy", "sensitivity", "specificity", "ppv", "npv", "flagged")


def finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def estimate(value: float = np.nan, lower: float = np.nan, upper: float = np.nan) -> Estimate:
    """With no arguments, what is not estimable."""
    if not np.isfinite(value):
        lower = upper = np.nan
    return {"value": finite(value), "lower": finite(lower), "upper": finite(upper)}


def student_interval(statistic: Statistic, scale: Scale = PLAIN) -> Estimate:
    """For a plain mean this is the t interval."""
    scaled, freedom = scale.of(statistic), statistic.patients - 1
    if freedom < 1 or not np.isfinite(scaled.value):
        return estimate(statistic.value)
    margin = special.stdtrit(freedom, UPPER_TAIL) * np.sqrt(scaled.variance * (1 + 1 / freedom))
    with np.errstate(over="ignore"):
        return estimate(statistic.value, scale.back(scaled.value - margin), scale.back(scaled.value + margin))


def wilson_interval(share: Statistic) -> Estimate:
    """Wilson's, on the number of independent patients that would give this variance."""
    if not np.isfinite(share.value):
        return estimate()
    spread = share.value * (1 - share.value)
    trials = spread / share.variance if min(spread, share.variance) > 1e-14 else share.patients
    pull = NORMAL_QUANTILE**2 / trials
    margin = np.sqrt(max(pull * spread, 0) + pull**2 / 4)
    lower, upper = (share.value + pull / 2 + np.array([-margin, margin])) / (1 + pull)
    return estimate(share.value, np.clip(lower, 0, share.value), np.clip(upper, share.value, 1))


def interval(measure: Measure, statistic: Statistic) -> Estimate:
    if measure in PROPORTIONS:
        return wilson_interval(statistic)
    if measure in RANK_MEASURES:
        margin = NORMAL_QUANTILE * np.sqrt(statistic.variance)
        return estimate(statistic.value, max(statistic.value - margin, 0), min(statistic.value + margin, 1))
    return student_interval(statistic, SCALES.get(measure, PLAIN))


def intervals(statistics: Statistics) -> dict[Measure, Estimate]:
    return {measure: interval(measure, statistic) for measure, statistic in statistics.items()}
