"""How estimating the censoring weights changes a statistic's sampling error."""

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.data.outcomes import TimeToEvent
from sequela.fitting.survival.reach import fates


class CensoringInfluence:
    """Each row also moves a weighted statistic through the Kaplan–Meier curve behind everyone's weight.

    This is the infinitesimal jackknife, in linear time. It gives the Aalen–Johansen estimate its usual
    standard error; leaving it out would make every interval too wide.
    """

    def __init__(self, outcome: TimeToEvent) -> None:
        times, time_rank = np.unique(outcome.time, return_inverse=True)
        # One slot for each distinct time of each stratum.
        slots, self.slot = np.unique(outcome.censoring_strata * len(times) + time_rank, return_inverse=True)
        strata = slots // len(times)
        self.first: Ints = np.searchsorted(strata, strata)
        self.last: Ints = np.searchsorted(strata, strata, side="right") - 1
        self.lost = fates(outcome)[1]
        self.remaining = np.maximum(self._after(np.ones(len(self.slot))), 1)
        lost_here = np.bincount(self.slot, self.lost)
        self.hazard = lost_here / (self.remaining + lost_here)

    def _after(self, values: Floats) -> Floats:
        """For each slot, the sum over its stratum's rows with a later time."""
        running = np.cumsum(np.bincount(self.slot, values), dtype=float)
        return running[self.last] - running

    def __call__(self, influence: Floats) -> Floats:
        """From the influence with weights taken as known, to that with weights estimated."""
        mean_after = self._after(influence) / self.remaining
        expected = mean_after * self.hazard
        earlier = np.cumsum(expected) - expected
        earlier -= earlier[self.first]
        return influence + self.lost * (mean_after - expected)[self.slot] - earlier[self.slot]
