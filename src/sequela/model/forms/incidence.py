"""From proportional hazards to the cumulative incidence of the first cause."""

from dataclasses import dataclass

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import kernel
from sequela.model.forms.exponential import expm1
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
        incidence = np.empty((len(self.hazards), len(x)))
        _accrue(self.hazards.dot(ratios.T), self.hazards[:, 0].copy(), ratios[:, 0].copy(), incidence)
        return np.minimum(incidence.T.take(self.horizons, axis=1), 1.0)

    def width(self, inputs: int) -> int:
        require(inputs and self.hazards.shape[1:] == (inputs,) and (self.hazards >= 0).all(), "the hazards")
        require(self.horizons.ndim == 1 and within(self.horizons, 0, len(self.hazards)), "the horizons")
        return len(self.horizons)


@kernel
def _accrue(totals: Floats, baseline: Floats, ratios: Floats, incidence: Floats) -> None:
    """periods × rows, from the hazard of all causes in each period, and the first cause's part of it."""
    free, so_far = np.ones(len(ratios)), np.zeros(len(ratios))
    for period in range(len(totals)):
        hazard = baseline[period]
        for row in range(len(ratios)):
            total = totals[period, row]
            ended = -free[row] * expm1(-total)
            so_far[row] += ended * (ratios[row] * hazard / (total + 1e-300))
            free[row] -= ended
        for row in range(len(ratios)):
            incidence[period, row] = so_far[row]
