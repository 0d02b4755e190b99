"""From held-out predictions to everything that the report says about them."""

from dataclasses import replace

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.cohort import Cohort
from sequela.runner.runner import Runner
from sequela.validation import decisions, groups, wording
from sequela.validation.calibration import binned_calibration, smooth_calibration
from sequela.validation.comparison import Comparison
from sequela.validation.disclosure import curve, shown
from sequela.validation.estimates import estimate, student_interval, wilson_interval
from sequela.validation.facts import Assessment, Performance
from sequela.validation.held_out import RECIPE, REGRESSION, HeldOut, HeldOutFold
from sequela.validation.predictions import Predictions, predicted_by
from sequela.validation.predictors import effect_curves, permutation_importance
from sequela.validation.risk_groups import risk_groups
from sequela.validation.shared_training import retrained
from sequela.validation.stability import bootstrap_stability, fold_stability, refit_predictions
from sequela.validation.verdict import verdict


def assess(
    cohort: Cohort, held_out: HeldOut, runner: Runner, bootstrap: list[HeldOutFold] | None = None
) -> Assessment:
    """Measure the held-out predictions of every model, for any outcome type.

    `held_out` may cover only some rows, and may be one fold from a model made elsewhere. Rows for which
    the recipe's prediction is NaN are left out. `bootstrap` holds the final model's predictions for all
    rows, followed by those of each bootstrap refit.
    """
    sample, folds = cohort.sample, held_out.folds
    predictions = Predictions.of(cohort, held_out)
    refits = refit_predictions(sample, folds, runner.scope("refits", 0.2))
    horizons = [_compare(cohort, predictions, h, refits, runner) for h in range(len(predictions.horizons))]
    measured = {h: at for h, at in enumerate(horizons) if at.seen.status == "estimated"}
    found: Assessment = {
        "titles": predictions.titles,
        "verdict": verdict(sample.outcome.kind, list(measured.values())),
        "performance": [_performance(cohort, predictions, h, at) for h, at in enumerate(horizons)],
        "risk_groups": [],
        "stability": [],
        "importance": [],
        "effects": [],
        "intervals": {},
        "notes": [],
    }
    if refits is not None:
        found["stability"].append(fold_stability(folds, refits, _thresholds(cohort)))
    if bootstrap and len(bootstrap) > 1:
        found["stability"].append(bootstrap_stability(bootstrap, _thresholds(cohort)))
    if measured:
        last = max(measured)
        seen = measured[last].seen.where(predictions.first_repeat[measured[last].seen.entries])
        predicted = predictions.models[last][RECIPE].values[seen.entries]
        if sample.outcome.kind == "time":
            found["risk_groups"] = risk_groups(seen, predicted)
        if sample.columns and all(fold.form for fold in folds):
            found["importance"], found["notes"] = permutation_importance(
                sample, folds, seen, predicted, last, runner.scope("importance", 0.5)
            )
            found["effects"] = effect_curves(sample, folds, found["importance"], runner.scope("effects", 0.3))
    found["intervals"] = wording.interval_sentences(cohort, held_out, found)
    found["notes"] += wording.model_notes(found) + [
        wording.not_followed_note(horizon, cohort.time_unit)
        for horizon, at in zip(predictions.horizons, horizons, strict=True)
        if len(at.seen) < np.isfinite(at.models[RECIPE].values).sum()
    ]
    return found


def _thresholds(cohort: Cohort) -> tuple[float, ...]:
    if cohort.sample.outcome.is_risk:
        return cohort.thresholds
    return () if cohort.cutoff is None else (cohort.cutoff,)


def _compare(
    cohort: Cohort, predictions: Predictions, horizon: int, refits: Floats | None, runner: Runner
) -> Comparison:
    models, moved = predictions.models[horizon], None
    if refits is not None:
        seen, rng = predictions.seen, runner.rng("noise")
        share = len(seen) / len(seen.by_fold) / len(cohort.sample)
        noisy = retrained(seen, models[RECIPE].values, refits[..., horizon], share, rng)
        moved = replace(models[RECIPE], values=noisy)
    return Comparison(predictions.seen_at(horizon), models, cohort.cutoff, moved)


def _performance(cohort: Cohort, predictions: Predictions, index: int, at: Comparison) -> Performance:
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
    found["distributions"] = decisions.distributions(seen, at.predicted)
    found["centres"] = groups.centres(predictions.seen, recipe, cohort.by, horizon) if cohort.by else None
    found["subgroups"] = [groups.subgroups(seen, recipe, by, horizon) for by in cohort.subgroups]
    if not recipe.ranking_only:
        found["predicted"] = float(at.predicted.mean())
        found["thresholds"] = [decisions.at_threshold(seen, at.predicted, t) for t in _thresholds(cohort)]
        found["treat_all"] = decisions.decision_curve(seen, np.ones(len(seen)), grid) if is_risk else None
        _add_calibration(found, at)
    return found


def _add_calibration(found: Performance, at: Comparison) -> None:
    for name in (RECIPE, REGRESSION):
        if name in at.models and (measures := found["models"][name]["measures"]):
            seen = predicted_by(at.seen, at.models[name])
            predicted = at.models[name].values[seen.entries]
            smooth = smooth_calibration(seen, predicted)
            measures["calibration_error"] = smooth.mean_error() if smooth else estimate()
            found["calibration"][name] = {
                "binned": binned_calibration(seen, predicted),
                "smooth": smooth.curve() if smooth else curve([], []),
            }
