"""Which measures a model gets, for each outcome type."""

from typing import Literal

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.outcomes import Binary, Kind
from sequela.validation.calibration import in_the_large, slope
from sequela.validation.discrimination import auc, concordance
from sequela.validation.estimates import Statistic, Statistics
from sequela.validation.observations import Observations

PROPER_SCORES: dict[Kind, Literal["rmse", "log_loss", "brier"]] = {
    "score": "rmse",
    "binary": "log_loss",
    "time": "brier",
}


def _log_losses(seen: Observations, predicted: Floats) -> Floats:
    return Binary.of(seen.y).loss(predicted[:, None])


def proper_score(seen: Observations, *alternatives: Floats) -> Statistic:
    """The outcome's entry in `PROPER_SCORES`, with each row's loss averaged over sets of predictions."""
    kind = seen.outcome.kind
    losses = [_log_losses(seen, p) if kind == "binary" else (seen.y - p) ** 2 for p in alternatives]
    mean = seen.mean(np.mean(losses, axis=0))
    return mean.root() if kind == "score" else mean


def correlation(seen: Observations, scores: Floats) -> Statistic:
    """Pearson's, with scores and outcomes centred within each fold."""
    x, y = scores.copy(), seen.y.copy()
    for fold in seen.by_fold:
        for values in (x, y):
            values[fold] = values[fold] - values[fold].mean() if np.ptp(values[fold]) else 0
    return seen.mean(x * y) / seen.mean(x * x).root() / seen.mean(y * y).root()


def ranking_measures(seen: Observations, scores: Floats, cutoff: float | None = None) -> Statistics:
    """Those that need no scale, and so suit a score in points too."""
    if seen.outcome.kind == "time":
        return {"auc": auc(seen, scores), "concordance": concordance(seen, scores)}
    if seen.outcome.kind == "binary":
        return {"auc": auc(seen, scores)}
    found: Statistics = {"correlation": correlation(seen, scores)}
    if cutoff is not None:
        events = seen.reaching(cutoff)
        found["auc"] = auc(events, scores) if events.status == "estimated" else seen.unknown()
    return found


def error_measures(seen: Observations, predicted: Floats) -> Statistics:
    """R² and the scaled Brier score are against the mean of these rows' own outcomes."""
    squared = seen.mean((seen.y - predicted) ** 2)
    variance = seen.mean((seen.y - seen.mean(seen.y).value) ** 2) if np.ptp(seen.y) else seen.unknown()
    explained = (squared / variance).complement()
    if seen.outcome.is_risk:
        return {
            "brier": squared,
            "scaled_brier": explained,
            "log_loss": seen.mean(_log_losses(seen, predicted)),
        }
    rmse = squared.root()
    return {
        "rmse": rmse,
        "nrmse": rmse * (1 / (np.ptp(seen.y) or np.nan)),
        "mae": seen.mean(np.abs(seen.y - predicted)),
        "r2": explained,
    }


def calibration_measures(seen: Observations, predicted: Floats) -> Statistics:
    found: Statistics = {}
    if seen.outcome.is_risk:
        found["observed_expected"] = seen.mean(seen.y) / seen.plain_mean(predicted)
    found["calibration_in_the_large"] = in_the_large(seen, predicted)
    found["calibration_slope"] = slope(seen, predicted)
    return found
