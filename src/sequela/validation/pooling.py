"""Random-effects meta-analysis of a measure over centres."""

import numpy as np
import scipy  # Its optimisers take long to import, and load only when they are used.
from scipy import special

from sequela.core.arrays import Floats
from sequela.validation.estimates import LOGIT, PLAIN, SCALES, UPPER_TAIL, Statistic, estimate
from sequela.validation.facts import Measure, Pooled

ROUNDING_ERROR = 1e-20


def pool(measure: Measure, centres: list[Statistic]) -> Pooled | None:
    """REML, with Hartung and Knapp's interval where that is the wider, and Higgins's prediction interval.

    The AUC is pooled as a logit and ratios as logarithms. A centre whose value lies on a bound is left out.
    """
    scale = LOGIT if measure == "auc" else SCALES.get(measure, PLAIN)
    scaled = [s for s in map(scale.of, centres) if np.isfinite(s.value) and s.variance > ROUNDING_ERROR]
    if (count := len(scaled)) < 2:
        return None
    values, variances = np.array([[centre.value, centre.variance] for centre in scaled]).T
    between = _between_variance(values, variances)
    weights = 1 / (variances + between)
    mean = weights @ values / weights.sum()
    variance = max(weights @ (values - mean) ** 2 / (count - 1), 1) / weights.sum()
    margin = special.stdtrit(count - 1, UPPER_TAIL) * np.sqrt(variance)
    reach = special.stdtrit(count - 2, UPPER_TAIL) * np.sqrt(variance + between) if count > 2 else np.nan
    precisions = 1 / variances
    typical = (count - 1) / (precisions.sum() - precisions @ precisions / precisions.sum())
    with np.errstate(over="ignore"):
        return {
            "centres": count,
            "mean": estimate(*(scale.back(mean + side * margin) for side in (0, -1, 1))),
            "new_centre": estimate(scale.back(mean), scale.back(mean - reach), scale.back(mean + reach)),
            "i_squared": round(float(between / (between + typical)), 8),
        }


def _between_variance(values: Floats, variances: Floats) -> float:
    def deviance(spread: float) -> float:
        weights = 1 / (variances + spread**2)
        residuals = values - weights @ values / weights.sum()
        return float(weights @ residuals**2 - np.log(weights).sum() + np.log(weights.sum()))

    # The restricted likelihood can have two peaks, so a grid finds the higher before it is refined.
    grid = np.ptp(values) * np.linspace(0, 1, 41) ** 2
    best = int(np.argmin([deviance(spread) for spread in grid]))
    around = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    found = scipy.optimize.minimize_scalar(deviance, bounds=around, options={"xatol": 1e-9 * grid[-1]})
    return float(found.x**2)
