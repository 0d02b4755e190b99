"""From held-out predictions to everything that the report says about them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from sequela.core.arrays import Floats
from sequela.data.cohort import Cohort
from sequela.data.sample import Sample
from sequela.runner.runner import Runner
from sequela.validation import follow_up_notes, wording
from sequela.validation.comparison import Comparison
from sequela.validation.facts import Assessment, Effect, Importance
from sequela.validation.held_out import RECIPE, HeldOut, HeldOutFold
from sequela.validation.observations import Observations
from sequela.validation.performance import performance, thresholds_of
from sequela.validation.predictions import PooledPredictions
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
    predictions, refits = _side_by_side(
        runner,
        partial(PooledPredictions.of, cohort, held_out),
        partial(refit_predictions, sample, folds, runner.scope("refits", 0.2)),
    )
    horizons = [_compare(cohort, predictions, h, refits, runner) for h in range(len(predictions.horizons))]
    measured = {h: at for h, at in enumerate(horizons) if at.seen.status == "estimated"}
    last = max(measured, default=0)
    # Each row once, and none at all if no horizon could be measured.
    once = horizons[last].seen.where(predictions.first_repeat[horizons[last].seen.entries] & bool(measured))
    predicted = predictions.models[last][RECIPE].values[once.entries]
    (importance, effects, notes), groups, *performances = _side_by_side(
        runner,
        partial(_predictors, sample, folds, once, predicted, last, runner),
        lambda: risk_groups(once, predicted) if len(once) and sample.outcome.kind == "time" else [],
        *(partial(performance, cohort, predictions, h, at) for h, at in enumerate(horizons)),
    )
    found: Assessment = {
        "titles": predictions.titles,
        "verdict": verdict(sample.outcome.kind, list(measured.values())),
        "performance": performances,
        "risk_groups": groups,
        "stability": [],
        "importance": importance,
        "effects": effects,
        "intervals": {},
        "notes": notes,
        "warnings": [],
    }
    if refits is not None:
        found["stability"].append(fold_stability(folds, refits, thresholds_of(cohort)))
    if bootstrap and len(bootstrap) > 1:
        found["stability"].append(bootstrap_stability(bootstrap, thresholds_of(cohort)))
    found["intervals"] = wording.interval_sentences(cohort, held_out, found)
    found["notes"] += wording.model_notes(cohort, found)
    for h, at in enumerate(horizons):
        found["notes"] += follow_up_notes.strata_not_followed(cohort, predictions, h, at.seen)
        if h in measured:
            found["warnings"] += follow_up_notes.out_of_reach(cohort, predictions, h)
    return found


def _side_by_side(runner: Runner, *jobs: Callable[[], Any]) -> list[Any]:
    """While one job waits for the workers' predictions, another does its sums."""
    numbered = {str(number): job for number, job in enumerate(jobs)}
    return list(runner.scope("side by side").each(lambda _, job: job(), numbered, store=False).values())


def _predictors(
    sample: Sample, folds: list[HeldOutFold], seen: Observations, predicted: Floats, last: int, runner: Runner
) -> tuple[list[Importance], list[Effect], list[str]]:
    if not (len(seen) and sample.columns and all(fold.form for fold in folds)):
        return [], [], []
    ranked, notes = permutation_importance(
        sample, folds, seen, predicted, last, runner.scope("importance", 0.5)
    )
    return ranked, effect_curves(sample, folds, ranked, runner.scope("effects", 0.3)), notes


def _compare(
    cohort: Cohort, predictions: PooledPredictions, horizon: int, refits: Floats | None, runner: Runner
) -> Comparison:
    models, moved = predictions.models[horizon], None
    if refits is not None:
        seen, rng = predictions.everyone[horizon], runner.rng("noise")
        share = len(seen) / len(seen.by_fold) / len(cohort.sample)
        noisy = retrained(seen, models[RECIPE].values, refits[..., horizon], share, rng)
        moved = replace(models[RECIPE], values=noisy)
    return Comparison(predictions.seen_at(horizon), models, cohort.cutoff, moved)
