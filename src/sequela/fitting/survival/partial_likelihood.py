"""The partial likelihood of one cause, in time and memory that are linear in the rows."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from sequela.core.arrays import Bools, Floats, Ints
from sequela.fitting.likelihood import Likelihood


class Evaluation(NamedTuple):
    log_likelihood: float
    expected: Floats
    """How many events each row would be expected to have in its follow-up."""
    increments: Floats
    """The baseline hazard at each event time, for a score of zero."""


@dataclass(frozen=True, eq=False)
class PartialLikelihood(Likelihood):
    """`y` marks the rows with the event and `mass` counts them. A score is a log hazard ratio."""

    times: Floats
    """The distinct times of events."""
    passed: Ints
    """For each row, how many of them it was at risk at."""
    event_times: Ints
    """For each single event, its place in `times`."""
    tie_shares: Floats
    """For each single event, the share of those tied with it that have already left the risk set."""
    lingering: tuple[Floats, Floats] | None = None
    """After its own time a row stays in risk sets with the weight [0][row] × [1][event time]."""

    @classmethod
    def cox(cls, time: Floats, happened: Bools, counts: Ints) -> Self:
        """Ties are handled by Efron's method."""
        times, place = np.unique(time[happened], return_inverse=True)
        tied = np.bincount(place, counts[happened]).astype(np.int64)
        event_times = np.repeat(np.arange(len(times)), tied)
        shares = (np.arange(len(event_times)) - (np.cumsum(tied) - tied)[event_times]) / tied[event_times]
        passed = np.searchsorted(times, time, side="right")
        return cls(happened.astype(float), counts.astype(float), True, times, passed, event_times, shares)

    def evaluate(self, scores: Floats) -> Evaluation:
        top = scores.max()
        shifted = np.maximum(scores - top, -300)
        risks = self.mass * np.exp(shifted)
        at_risk = _from_the_end(self._by_time(risks))[1:]
        if self.lingering:
            at_risk += self.lingering[1] * np.cumsum(self._by_time(risks * self.lingering[0]))[:-1]
        tied = self._by_time(risks * self.y)[1:]
        steps = 1 / (at_risk[self.event_times] - self.tie_shares * tied[self.event_times])
        increments = np.bincount(self.event_times, steps, len(self.times))
        # A row with a tied event is at risk for only part of that time's increment.
        spared = np.bincount(self.event_times + 1, steps * self.tie_shares, len(self.times) + 1)
        exposure = np.append(0, np.cumsum(increments))[self.passed] - self.y * spared[self.passed]
        if self.lingering:
            later = np.append(_from_the_end(increments * self.lingering[1]), 0)
            exposure += self.lingering[0] * later[self.passed]
        log_likelihood = (self.mass * self.y) @ shifted + np.log(steps).sum()
        return Evaluation(float(log_likelihood), risks * exposure, increments * np.exp(-top))

    def derivatives(self, scores: Floats) -> tuple[Floats, Floats]:
        """The martingale residuals, and the expected events, which bound the curvature from above."""
        expected = self.evaluate(scores).expected
        return self.mass * self.y - expected, expected

    @property
    def is_constant(self) -> bool:
        return not len(self.times)

    @property
    def null_score(self) -> float:
        return 0.0

    def baseline(self, scores: Floats, until: Floats, *, inclusive: bool = True) -> Floats:
        """The cumulative hazard by these times for a score of zero. It is flat after the last event."""
        hazard = np.append(0.0, np.cumsum(self.evaluate(scores).increments))
        return hazard[np.searchsorted(self.times, until, side="right" if inclusive else "left")]

    def _by_time(self, values: Floats) -> Floats:
        return np.bincount(self.passed, values, len(self.times) + 1).astype(float, copy=False)


def _from_the_end(values: Floats) -> Floats:
    return np.cumsum(values[::-1])[::-1]
