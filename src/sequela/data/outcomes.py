"""The three outcome types. Whatever differs between them in tuning and stacking lives here."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints

Kind = Literal["score", "binary", "time"]
CENSORED, EVENT, COMPETING = 0, 1, 2
SMALLEST_RISK = 1e-9


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """The outcome of n rows. Predictions are n × h: one column per horizon, or a single one."""

    kind: ClassVar[Kind]
    is_risk: ClassVar[bool]

    observed: Floats
    """The score; or 0/1; or the status: 0 censored, 1 event, 2 competing."""
    weights: Floats
    """n × h. They weigh the loss only, and are censoring weights where follow-up is incomplete."""

    @property
    def targets(self) -> Floats:
        """n × h: what a perfect prediction would be, wherever the weight is not zero."""
        return self.observed[:, None]

    def mean(self) -> Floats:
        """The best constant prediction, for each horizon."""
        return (self.weights * self.targets).sum(axis=0) / self.weights.sum(axis=0)

    def loss(self, predictions: Floats) -> Floats:
        """Each row's proper score, for predictions of shape … × n × h. Lower is better."""
        return (self.weights * (predictions - self.targets) ** 2).mean(axis=-1)

    @abstractmethod
    def strata(self) -> Ints:
        """Classes that every fold should hold in equal shares."""

    def take(self, rows: Ints) -> Self:
        return replace(self, observed=self.observed[rows], weights=self.weights[rows])

    def reweighted(self) -> Self:
        """The same rows, with any weights that are estimated now estimated from them alone."""
        return self


def _unit_weights(observed: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    observed = np.ascontiguousarray(observed, dtype=float)
    column = np.ones(len(observed)) if weights is None else np.ascontiguousarray(weights, dtype=float)
    return observed, column.reshape(-1, 1)


@stored
@dataclass(frozen=True, eq=False)
class Score(Outcome):
    """A number, judged by squared error."""

    kind = "score"
    is_risk = False

    @classmethod
    def of(cls, observed: Floats, weights: Floats | None = None) -> Self:
        return cls(*_unit_weights(observed, weights))

    def strata(self) -> Ints:
        return np.zeros(len(self.observed), dtype=np.int64)


@stored
@dataclass(frozen=True, eq=False)
class Binary(Outcome):
    """Yes or no, judged by log loss."""

    kind = "binary"
    is_risk = True

    @classmethod
    def of(cls, observed: Floats, weights: Floats | None = None) -> Self:
        return cls(*_unit_weights(observed, weights))

    def loss(self, predictions: Floats) -> Floats:
        chance = np.where(self.targets == 1, predictions, 1 - predictions)
        return -(self.weights * np.log(np.maximum(chance, SMALLEST_RISK)))[..., 0]

    def strata(self) -> Ints:
        return self.observed.astype(np.int64)


@stored
@dataclass(frozen=True, eq=False)
class TimeToEvent(Outcome):
    """The cumulative incidence by each horizon, judged by the censoring-weighted Brier score.

    `take` keeps the weights as they are. Call `reweighted` on rows that must not depend on any others:
    a recipe's training rows, or a held-out centre.
    """

    kind = "time"
    is_risk = True

    time: Floats
    horizons: Floats
    censoring_strata: Ints

    @classmethod
    def of(cls, status: Floats, time: Floats, horizons: Floats, censoring_strata: Ints | None = None) -> Self:
        status, time, horizons = (np.ascontiguousarray(a, dtype=float) for a in (status, time, horizons))
        strata = np.zeros(len(time), dtype=np.int64) if censoring_strata is None else censoring_strata
        return cls(status, np.empty(0), time, horizons, strata).reweighted()

    @property
    def targets(self) -> Floats:
        return ((self.observed == EVENT)[:, None] & (self.time[:, None] <= self.horizons)).astype(float)

    def strata(self) -> Ints:
        return np.where(self.time <= self.horizons[-1], self.observed, 3).astype(np.int64)

    def take(self, rows: Ints) -> Self:
        return replace(super().take(rows), time=self.time[rows], censoring_strata=self.censoring_strata[rows])

    def reweighted(self) -> Self:
        """The same rows, with censoring estimated from them alone, within each censoring stratum."""
        weights = np.empty((len(self.time), len(self.horizons)))
        for stratum in np.unique(self.censoring_strata):
            rows = self.censoring_strata == stratum
            weights[rows] = censoring_weights(self.time[rows], self.observed[rows], self.horizons)
        return replace(self, weights=weights)

    def by_horizon(self, horizon: int) -> Binary:
        """The yes/no outcome "event by this horizon"; rows censored earlier have weight zero."""
        return Binary.of(self.targets[:, horizon], self.weights[:, horizon])


def censoring_weights(time: Floats, status: Floats, horizons: Floats) -> Floats:
    """One over the Kaplan–Meier chance of staying uncensored until a row's status at each horizon is known.

    At a tied time events come before censoring. So a row censored exactly at the horizon is known to be
    free of the event then, which matters where follow-up is cut at the horizon by design.
    """
    times, position = np.unique(time, return_inverse=True)
    censored = np.bincount(position, weights=status == CENSORED)
    later = len(time) - np.cumsum(np.bincount(position))
    uncensored = np.cumprod(1 - censored / np.maximum(later + censored, 1))
    just_before = np.concatenate([[1.0], uncensored])
    chance = just_before[np.minimum(position[:, None], np.searchsorted(times, horizons))]
    known = (status != CENSORED)[:, None] | (time[:, None] >= horizons)
    return known / chance
