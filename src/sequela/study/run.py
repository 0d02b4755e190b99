"""The main job: from a study to validated, saved models."""

import json
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sequela.core.text import harmless
from sequela.core.version import VERSION
from sequela.data.cohort import Cohort
from sequela.model.model import Model
from sequela.model.names import MODEL_NAME
from sequela.model.outcome_model import OutcomeModel
from sequela.recipes.deliver import deliver
from sequela.recipes.develop import Developed, Procedure
from sequela.recipes.recipe import CLINICAL, SimpleModel, Stack
from sequela.reporting.facts import Design, OutcomeResults, Provenance, StackFacts
from sequela.runner.display import show_progress
from sequela.runner.runner import Runner, open_runner
from sequela.study.check import echo
from sequela.study.cohorts import StudyData
from sequela.study.duration import expected_seconds
from sequela.study.facts import outcome_facts, read_with_provenance, results_facts, shareable_definitions
from sequela.study.folder import STUDY_NAME, open_folder, place_of
from sequela.study.held_out_table import held_out_columns
from sequela.study.results import Results, folder_key
from sequela.study.spec import Study
from sequela.study.splits import study_splits
from sequela.study.study_file import study_toml
from sequela.study.workers import default_workers
from sequela.validation.assess import assess
from sequela.validation.cross_validation import cross_validate
from sequela.validation.held_out import RECIPE, HeldOut
from sequela.validation.splits import Split


@dataclass(frozen=True, eq=False)
class _Finished:
    facts: OutcomeResults
    held_out: HeldOut
    models: dict[str, OutcomeModel]


def run(
    study: Any,
    data: Any = None,
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    notes: Sequence[str] = (),
) -> Results:
    """Fit and validate each outcome of a study, given as a file or as a dict of the same keys.

    `data`, a path or a pandas or Polars frame, takes the place of the study's own file. With `out`, the
    results folder is written, and an interrupted run resumes from there. `notes` open the report.
    """
    read, origin = read_with_provenance(study, data)
    spec, workers = read.study, default_workers(read.cohorts) if workers is None else workers
    splits = {cohort.name: study_splits(cohort, spec, spec.validation.test) for cohort in read.cohorts}
    with ExitStack() as held:
        folder = None
        if out is not None:
            inputs = tuple(Path(path) for path in (study, spec.data) if isinstance(path, str | Path))
            key = folder_key("development", origin)
            folder = held.enter_context(open_folder(Path(out), key, overwrite=overwrite, inputs=inputs))
        checkpoints = folder.checkpoints(VERSION) if folder else None
        for cohort in read.cohorts:
            print(*map(harmless, echo(cohort)), "", sep="\n", file=sys.stderr)
        with (
            show_progress("Fitting", expected_seconds(spec, read.cohorts, workers)) as progress,
            open_runner(spec.seed, workers, scheduler, checkpoints, progress) as runner,
        ):
            finished = [
                _run_outcome(cohort, spec, splits[cohort.name], runner.scope(cohort.name, 1 / len(splits)))
                for cohort in read.cohorts
            ]
        results = _gather(finished, read, origin, notes)
        if folder:
            results.write(folder)
    return results


def _run_outcome(cohort: Cohort, study: Study, splits: list[Split], runner: Runner) -> _Finished:
    procedure = Procedure(study.recipe, study.recipe_options, study.always_keep)
    validated = cross_validate(cohort, procedure, splits, runner.scope("fits", 0.92), study.bootstrap)
    final = validated.final
    fitted: dict[str, Stack | SimpleModel] = {RECIPE: final.stack, **final.simple}
    fitted.pop(CLINICAL, None)
    models = {
        name: deliver(
            cohort, final, model, runner, validated.held_out.for_every_row(name, len(cohort.sample))
        )
        for name, model in fitted.items()
    }
    assessment = assess(cohort, validated.held_out, runner.scope("measures", 0.08), validated.bootstrap)
    facts = outcome_facts(cohort, _design(study, splits), assessment)
    facts["stack"] = _stack_facts(study, final, models[RECIPE])
    runner.progress.finish()
    return _Finished(facts, validated.held_out.without_forms(), models)


def _design(study: Study, splits: list[Split]) -> Design:
    validation, repeats = study.validation, splits[-1].fold.repeat + 1
    design: Design = {"method": "folds", "folds": len(splits) // repeats, "repeats": repeats}
    if validation.test_share:
        design |= {"method": "test share", "test_share": validation.test_share}
    elif validation.by:
        design |= {"method": "by with test" if validation.test else "by", "by": validation.by}
        design["test"] = list(validation.test)
    return design


def _stack_facts(study: Study, final: Developed, model: OutcomeModel) -> StackFacts:
    stack = final.stack
    formulas: dict[str, Any] = {name: one.formula for name, one in final.simple.items() if name != CLINICAL}
    return {
        "recipe": study.recipe,
        "details": stack.details,
        "predictors": list(stack.predictors),
        "always_keep": list(study.always_keep),
        "members": stack.members,
        "dropped": stack.dropped,
        "notes": list(stack.notes),
        "keeps_rows": model.keeps_rows,
        "formulas": formulas,
    }


def _gather(finished: list[_Finished], read: StudyData, origin: Provenance, notes: Sequence[str]) -> Results:
    files = {name: f"{name}.sequela" for name in finished[0].models}
    files[RECIPE] = place_of(MODEL_NAME, private=any(one.models[RECIPE].keeps_rows for one in finished))
    facts = results_facts("development", [one.facts for one in finished], origin, files, notes)
    definitions, account = shareable_definitions(read), json.dumps(facts)
    models = {
        name: Model(tuple(one.models[name] for one in finished), definitions, account, name) for name in files
    }
    validations = [(cohort, one.held_out) for cohort, one in zip(read.cohorts, finished, strict=True)]
    study_file = {place_of(STUDY_NAME, private=read.names_patients): study_toml(read.study)}
    return Results(facts, held_out_columns(validations, read.study.id), models, study_file)
