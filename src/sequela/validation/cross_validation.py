"""Running the whole recipe on each outer fold, on all rows, and on bootstrap samples."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sequela.core.archive import stored
from sequela.data.cohort import Cohort
from sequela.fitting.survival.censoring import fitting_outcome
from sequela.model.forms import define_all_forms
from sequela.model.forms.form import chain
from sequela.recipes.develop import SIMPLE_TITLES, Developed, Procedure, develop, develop_stack
from sequela.runner.runner import Runner
from sequela.validation.held_out import MEAN, RECIPE, HeldOut, HeldOutFold
from sequela.validation.splits import Split

RECIPE_TITLES = {"auto": "Stack", "stacknet": "StackNet", "pruned-stack": "Stack with removal"}
MEAN_TITLE = "The average"
_FINAL = "all rows"


@dataclass(frozen=True, eq=False)
class Validated:
    held_out: HeldOut
    final: Developed
    bootstrap: list[HeldOutFold] | None
    """Predictions for all rows: the final model's own, then each bootstrap refit's."""


@stored
@dataclass(frozen=True, eq=False)
class _FoldResult:
    fold: HeldOutFold
    titles: dict[str, str]


def cross_validate(
    cohort: Cohort, procedure: Procedure, splits: list[Split], runner: Runner, bootstrap: int = 0
) -> Validated:
    """Every fit is a job of its own, and sees nothing of the rows that it will predict."""
    define_all_forms()  # Checkpoints are read before any recipe has run.
    jobs: dict[str, Callable[[Runner], Any]] = {
        _FINAL: partial(develop, cohort.sample, procedure, clinical=cohort.clinical_model)
    }
    for number, split in enumerate(splits):
        jobs[f"fold {number}"] = partial(_hold_out, cohort, procedure, split)
    for number in range(bootstrap):
        jobs[f"bootstrap {number}"] = partial(_bootstrap, cohort, procedure)
    final, *rest = runner.each(lambda scope, job: job(scope), jobs).values()
    folds, refits = rest[: len(splits)], rest[len(splits) :]
    titles = {name: title for result in folds for name, title in result.titles.items()}
    held_out = HeldOut([result.fold for result in folds], titles)
    return Validated(held_out, final, [_predict_everyone(cohort, final), *refits] if refits else None)


def _hold_out(cohort: Cohort, procedure: Procedure, split: Split, runner: Runner) -> _FoldResult:
    train = cohort.sample.take(split.fold.train)
    developed = develop(train, procedure, runner, cohort.clinical_model)
    stack, x = developed.stack, developed.relabel(cohort.sample.x[split.fold.held_out])
    mean = fitting_outcome(train).mean()
    predictions = {RECIPE: stack.form.predict(x)}
    predictions |= {name: model.form.predict(x) for name, model in developed.simple.items()}
    predictions[MEAN] = np.tile(mean, (len(x), 1))
    predictions |= {name: comparator.form.predict(x) for name, comparator in stack.comparators.items()}
    titles = {RECIPE: RECIPE_TITLES[procedure.recipe], **SIMPLE_TITLES, MEAN: MEAN_TITLE}
    titles |= {name: comparator.title for name, comparator in stack.comparators.items()}
    cuts = dict.fromkeys(predictions, float(mean[-1])) if procedure.recipe == "pruned-stack" else {}
    cuts |= {name: one.cut for name, one in stack.comparators.items() if one.cut is not None}
    fold = HeldOutFold(
        repeat=split.fold.repeat + 1,
        label=split.label,
        rows=split.fold.held_out,
        predictions=predictions,
        training_rows=len(train),
        form=chain(developed.relabel, stack.form),
        predictors=stack.predictors,
        members=stack.members,
        cuts=cuts,
    )
    return _FoldResult(fold, {name: titles[name] for name in predictions})


def _bootstrap(cohort: Cohort, procedure: Procedure, runner: Runner) -> HeldOutFold:
    patients, patient = np.unique(cohort.sample.groups, return_inverse=True)
    rng = runner.rng("patients")
    while True:
        counts = np.bincount(rng.integers(len(patients), size=len(patients)), minlength=len(patients))
        resampled = cohort.sample.counted(counts[patient])
        # With very few events a draw can miss nearly all of them, and nothing could be fitted.
        if len(resampled) - np.unique(resampled.y, return_counts=True)[1].max() >= 2:
            return _predict_everyone(cohort, develop_stack(resampled, procedure, runner))


def _predict_everyone(cohort: Cohort, developed: Developed) -> HeldOutFold:
    stack, rows = developed.stack, np.arange(len(cohort.sample))
    predictions = {RECIPE: chain(developed.relabel, stack.form).predict(cohort.sample.x)}
    return HeldOutFold(1, "", rows, predictions, len(rows), None, stack.predictors, stack.members)
