"""Testing a frozen model on another cohort."""

from pathlib import Path
from typing import Any

from sequela.model.plan import plan_of
from sequela.runner.runner import open_runner
from sequela.study.elsewhere import EXTERNAL, meet, whole_cohort
from sequela.study.facts import outcome_facts, results_facts
from sequela.study.held_out_table import held_out_columns
from sequela.study.results import Results
from sequela.validation.assess import assess
from sequela.validation.held_out import RECIPE, HeldOut


def validate(
    model: Any,
    data: Any,
    *,
    by: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
) -> Results:
    """Nothing is refitted, and the model's own development patients are refused.

    `data` is a file or frame that records the outcomes as the development data did, or else a study file.
    """
    there = meet(model, data, by, sheet, encoding)
    outcomes, validations = [], []
    with open_runner(there.study.seed) as runner:
        for one, cohort in there.pairs:
            folds = whole_cohort(cohort, {RECIPE: plan_of(one.form)(cohort.sample.x)}, form=one.form)
            held_out = HeldOut(folds, {RECIPE: "The frozen model"})
            assessment = assess(cohort, held_out, runner.scope(cohort.name))
            outcomes.append(there.with_case_mix(outcome_facts(cohort, EXTERNAL, assessment)))
            validations.append((cohort, held_out))
    results = Results(
        results_facts("validation", outcomes, there.provenance, notes=there.notes),
        held_out_columns(validations, there.study.id),
    )
    if out is not None:
        results.save(out, overwrite=overwrite, inputs=there.inputs)
    return results
