"""One training set in, every model out: the recipe's stack and the simple models that it must beat."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sequela.core.archive import stored
from sequela.core.errors import InputError, LearnerError
from sequela.core.options import Options
from sequela.data.columns import Column
from sequela.data.sample import Sample
from sequela.fitting.learner import Learner
from sequela.fitting.preparation import Design, keep
from sequela.model.forms.form import Form, chain
from sequela.recipes.dictionary import learn_dictionary
from sequela.recipes.recipe import CLINICAL, REGRESSION, SHORT, SimpleModel, Stack
from sequela.recipes.regression import fit_regression
from sequela.recipes.short_model import fit_short_model
from sequela.runner.runner import Runner

SIMPLE_TITLES = {REGRESSION: "Penalised regression", SHORT: "Short model", CLINICAL: "Clinical model"}


@dataclass(frozen=True)
class Procedure:
    """Everything that is fixed before the rows are seen."""

    recipe: str
    options: Options
    always_keep: tuple[str, ...] = ()
    candidates: Sequence[Learner] | None = None


@stored
@dataclass(frozen=True, eq=False)
class Developed:
    columns: tuple[Column, ...]
    """The dictionary by which the models below expect their input to be coded."""
    relabel: Form
    """From the codes of the sample that was given to those of `columns`."""
    stack: Stack
    simple: dict[str, SimpleModel]


def develop_stack(sample: Sample, procedure: Procedure, runner: Runner) -> Developed:
    """The recipe alone."""
    return _fit_recipe(_training_rows(sample), procedure, runner)


def develop(
    sample: Sample, procedure: Procedure, runner: Runner, clinical: tuple[str, ...] = ()
) -> Developed:
    """The recipe, the penalised regression, and any short or prespecified model."""
    design = _training_rows(sample)
    developed = _fit_recipe(design, procedure, runner.scope("recipe", 0.9))
    rows = design.sample
    simple = {REGRESSION: fit_regression(rows, runner.scope(REGRESSION, 0.05))}
    if procedure.recipe == "auto":
        most = getattr(procedure.options, "max_predictors", None)
        simple[SHORT] = fit_short_model(rows, runner.scope(SHORT, 0.05), procedure.always_keep, most)
    if clinical:
        chosen = keep(rows, np.array([rows.names.index(name) for name in clinical]))
        model = fit_regression(chosen.sample, runner.scope(CLINICAL))
        simple[CLINICAL] = replace(model, form=chain(chosen.form, model.form))
    return replace(developed, simple=simple)


def _training_rows(sample: Sample) -> Design:
    return learn_dictionary(replace(sample, outcome=sample.outcome.reweighted()))


def _fit_recipe(design: Design, procedure: Procedure, runner: Runner) -> Developed:
    # Importing on demand spares a run the start-up time of the recipes that it does not use.
    recipe = importlib.import_module(f"sequela.recipes.{procedure.recipe.replace('-', '_')}.recipe")
    try:
        stack = recipe.fit(
            design.sample, procedure.options, runner, procedure.always_keep, procedure.candidates
        )
    except LearnerError as error:
        raise InputError(f"The recipe '{procedure.recipe}' cannot be fitted: {error}.") from error
    return Developed(design.sample.columns, design.form, stack, {})
