"""Recalibrating a model for another cohort."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sequela.core.files import refuse_to_replace
from sequela.data.cohort import Cohort
from sequela.fitting.survival.censoring import MODELLED_CENSORING, fitting_outcome
from sequela.model.forms.form import Chain
from sequela.model.forms.linear import Linear
from sequela.model.model import Model
from sequela.model.names import MODEL_NAME
from sequela.model.outcome_model import OutcomeModel
from sequela.model.overlap import sketch_rows
from sequela.model.plan import plan_of
from sequela.recipes.deliver import with_uncertainty
from sequela.recipes.recalibration import recalibrated, recalibration_line
from sequela.reporting.facts import Design
from sequela.runner.runner import Runner, open_runner
from sequela.study.elsewhere import meet
from sequela.study.facts import outcome_facts, results_facts
from sequela.study.folder import place_of
from sequela.study.held_out_table import held_out_columns
from sequela.study.results import Results
from sequela.validation.assess import assess
from sequela.validation.cross_validation import MEAN_TITLE
from sequela.validation.held_out import MEAN, RECIPE, HeldOut, HeldOutFold
from sequela.validation.splits import outer_splits

TITLES = {RECIPE: "Recalibrated model", "original": "Original model", MEAN: MEAN_TITLE}


def update(
    model: Any,
    data: Any,
    *,
    out: str | Path | None = None,
    report: str | Path | None = None,
    by: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Results:
    """Refit an intercept and a slope on `data`, and write the new model to `out`.

    The performance returned is cross-validated: each patient is predicted by a line fitted on the others.
    """
    there = meet(model, data, by, sheet, encoding)
    if out is not None:
        refuse_to_replace(Path(out), overwrite, inputs=there.inputs)
    outcomes, validations, updated = [], [], []
    with open_runner(there.study.seed) as runner:
        for one, cohort in there.pairs:
            original = plan_of(one.form)(cohort.sample.x)
            held_out = _cross_validated(cohort, original, runner)
            weighted = fitting_outcome(cohort.sample)
            line = recalibration_line(original, weighted)
            assessment = assess(cohort, held_out, runner.scope(cohort.name))
            assessment["notes"].append(_in_words(line, one))
            if not np.array_equal(weighted.weights, cohort.sample.outcome.weights):
                assessment["notes"].append(MODELLED_CENSORING)
            design: Design = {"method": "folds", "folds": len(held_out.folds), "repeats": 1}
            if cohort.by:
                design |= {"method": "by", "by": cohort.by.name}
            outcomes.append(there.with_case_mix(outcome_facts(cohort, design, assessment)))
            validations.append((cohort, held_out))
            updated.append(_updated(one, line, cohort, held_out))
    file = place_of(MODEL_NAME, private=bool(there.model.keeps_rows))
    facts = results_facts(
        "update", outcomes, there.provenance, {RECIPE: file} if report else None, there.notes
    )
    new_model = Model(tuple(updated), there.definitions, json.dumps(facts))
    results = Results(facts, held_out_columns(validations, there.study.id), {RECIPE: new_model})
    if report is not None:
        results.save(report, overwrite=overwrite, inputs=there.inputs)
    if out is not None:
        new_model.save(out, overwrite=overwrite)
    return results


def _cross_validated(cohort: Cohort, original: np.ndarray, runner: Runner) -> HeldOut:
    folds = []
    for split in outer_splits(cohort, runner.rng("outer folds")):
        train, rows = split.fold.train, split.fold.held_out
        outcome = fitting_outcome(cohort.sample.take(train))
        adjust = recalibrated(Chain(()), recalibration_line(original[train], outcome), outcome.is_risk)
        mean = np.tile(outcome.mean(), (len(rows), 1))
        predictions = {RECIPE: adjust(original[rows]), "original": original[rows], MEAN: mean}
        folds.append(HeldOutFold(1, split.label, rows, predictions, len(train)))
    return HeldOut(folds, TITLES)


def _updated(model: OutcomeModel, line: Linear, cohort: Cohort, held_out: HeldOut) -> OutcomeModel:
    sample = cohort.sample
    form = recalibrated(model.form, line, sample.outcome.is_risk)
    sketches = (*model.development_rows, sketch_rows(sample.x, sample.outcome.observed))
    model = replace(
        model, form=form, background_predictions=form(model.background), development_rows=sketches
    )
    predictions = held_out.for_every_row(RECIPE, len(sample))
    assert predictions is not None
    model = replace(model, name=cohort.name, event=cohort.event)
    return with_uncertainty(model, predictions[:, -1], sample.outcome.observed)


def _in_words(line: Linear, model: OutcomeModel) -> str:
    scale = "score" if model.kind == "score" else "logit of the risk"
    intercepts = ", ".join(f"{intercept:.4g}" for intercept in line.intercepts)
    each = " (one for each horizon)" if len(line.intercepts) > 1 else ""
    return (
        f"Recalibration multiplies the {scale} by {line.coefficients[0, 0]:.4g} and adds {intercepts}{each}."
    )
