"""From proportional hazards to the cumulative incidence of the first cause."""

from dataclasses import dataclass

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.model.forms.form import Form, require, within

LARGEST_LOG_RATIO = 100.0


@stored
@dataclass(frozen=True, eq=False)
class Incidence(Form):
    """It takes each cause's log hazard ratio. Within a period, the causes' hazards keep one proportion."""

    hazards: Floats
    """periods × causes: the baseline hazard that accrues in each period."""
    horizons: Ints
    """The period that ends at each horizon."""

    def __call__(self, x: Floats) -> Floats:
        ratios = np.exp(np.minimum(x, LARGEST_LOG_RATIO))
        totals = ratios @ self.hazards.T
        free = np.ones_like(totals)
        free[:, 1:] = np.exp(-np.cumsum(totals[:, :-1], axis=1))
        shares = ratios[:, :1] * self.hazards[:, 0] / np.maximum(totals, 1e-300)
        incidence = np.cumsum(free * -np.expm1(-totals) * shares, axis=1)
        return np.minimum(incidence.take(self.horizons, axis=1), 1.0)

    def width(self, inputs: int) -> int:
        require(inputs and self.hazards.shape[1:] == (inputs,) and (self.hazards >= 0).all(), "the hazards")
        require(self.horizons.ndim == 1 and within(self.horizons, 0, len(self.hazards)), "the horizons")
        return len(self.horizons)
