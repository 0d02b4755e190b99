"""Everything that is reported at one horizon."""

import numpy as np

from sequela.data.cohort import Cohort
from sequela.recipes.recipe import REGRESSION, SHORT
from sequela.validation import decisions, groups
from sequela.validation.calibration import binned_calibration, smooth_calibration
from sequela.validation.comparison import Comparison
from sequela.validation.disclosure import curve, shown
from sequela.validation.distributions import distributions
from sequela.validation.estimates import estimate, student_interval, wilson_interval
from sequela.validation.facts import Performance
from sequela.validation.held_out import RECIPE
from sequela.validation.predictions import PooledPredictions, predicted_by


def thresholds_of(cohort: Cohort) -> tuple[float, ...]:
    if cohort.sample.outcome.is_risk:
        return cohort.thresholds
    return () if cohort.cutoff is None else (cohort.cutoff,)


def performance(cohort: Cohort, predictions: PooledPredictions, index: int, at: Comparison) -> Performance:
    seen, recipe, horizon = at.seen, at.models[RECIPE], predictions.horizons[index]
    is_risk = seen.outcome.is_risk
    found: Performance = {
        "horizon": horizon,
        "status": seen.status,
        "rows": shown(seen.count_rows()),
        "events": shown(seen.count_rows(seen.cases), seen.count_rows()) if is_risk else None,
        "observed": estimate(),
        "predicted": None,
        "models": {},
        "calibration": {},
        "treat_all": None,
        "thresholds": [],
        "distributions": [],
        "centres": None,
        "subgroups": [],
    }
    if seen.status != "estimated":
        return found
    grid = decisions.threshold_grid(seen, at.predicted, cohort.thresholds) if is_risk else np.empty(0)
    found["observed"] = (wilson_interval if is_risk else student_interval)(seen.mean(seen.y))
    found["models"] = {name: at.performance(name, grid) for name in at.models}
    found["distributions"] = distributions(seen, at.predicted)
    everyone = predictions.everyone[index]
    found["centres"] = groups.centres(everyone, seen, recipe, cohort.by) if cohort.by else None
    found["subgroups"] = [groups.subgroups(everyone, seen, recipe, by) for by in cohort.subgroups]
    if not recipe.ranking_only:
        found["predicted"] = float(at.predicted.mean())
        found["thresholds"] = [decisions.at_threshold(seen, at.predicted, t) for t in thresholds_of(cohort)]
        found["treat_all"] = decisions.decision_curve(seen, np.ones(len(seen)), grid) if is_risk else None
        _add_calibration(found, at)
    return found


def _add_calibration(found: Performance, at: Comparison) -> None:
    for name in (RECIPE, REGRESSION, SHORT):
        if name in at.models and (measures := found["models"][name]["measures"]):
            seen = predicted_by(at.seen, at.models[name])
            predicted = at.models[name].values[seen.entries]
            smooth = smooth_calibration(seen, predicted)
            measures["calibration_error"] = smooth.mean_error() if smooth else estimate()
            found["calibration"][name] = {
                "binned": binned_calibration(seen, predicted),
                "smooth": smooth.curve() if smooth else curve([], []),
            }
