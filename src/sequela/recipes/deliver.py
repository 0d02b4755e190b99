"""Dressing a fitted form as a model for the clinic."""

from dataclasses import replace

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.cohort import Cohort
from sequela.data.outcomes import TimeToEvent
from sequela.model.forms.columns import Widen
from sequela.model.forms.form import chain
from sequela.model.outcome_model import OutcomeModel
from sequela.model.overlap import sketch_rows
from sequela.recipes.develop import Developed
from sequela.recipes.dictionary import synthetic_background
from sequela.recipes.recipe import SimpleModel, Stack
from sequela.recipes.regression import fit_regression
from sequela.recipes.uncertainty import chance_form, interval_form, risk_percentiles
from sequela.runner.runner import Runner


def deliver(
    cohort: Cohort,
    developed: Developed,
    fitted: Stack | SimpleModel,
    runner: Runner,
    validated: Floats | None = None,
) -> OutcomeModel:
    """One of the models developed on the whole cohort, with its dictionary, intervals and background.

    A model without honest out-of-fold predictions of its own learns its intervals from `validated`, the outer
    folds' predictions for every row. Without those, the penalised regression's stand in.
    """
    outcome = cohort.sample.outcome
    sample = replace(cohort.sample, x=developed.relabel(cohort.sample.x), columns=developed.columns)
    used = set(fitted.predictors)
    needed = np.flatnonzero([name in used for name in sample.names])
    columns, x, form = tuple(sample.columns[j] for j in needed), sample.x, fitted.form
    if len(needed) < len(sample.columns):
        x, form = x.take(needed, axis=1), chain(Widen(needed, len(sample.columns)), form)
    background = synthetic_background(x, columns, runner.rng("background"))
    model = OutcomeModel(
        name=cohort.name,
        kind=outcome.kind,
        event=cohort.event,
        horizons=tuple(outcome.horizons.tolist()) if isinstance(outcome, TimeToEvent) else (),
        time_unit=cohort.time_unit,
        landmark=cohort.landmark,
        cutoff=cohort.cutoff,
        columns=columns,
        form=form,
        background=background,
        background_predictions=form(background),
        development_rows=(sketch_rows(x, outcome.observed),),
    )
    held_out = validated if fitted.held_out is None else fitted.held_out
    if held_out is None:
        held_out = fit_regression(sample, runner.scope("stand-in")).held_out
    assert held_out is not None
    return with_uncertainty(model, held_out[:, -1], outcome.observed)


def with_uncertainty(model: OutcomeModel, held_out: Floats, observed: Floats) -> OutcomeModel:
    """Add what is learned from predictions for rows that the model had not seen."""
    if model.kind != "score":
        return replace(model, percentiles=risk_percentiles(held_out))
    chance = None if model.cutoff is None else chance_form(held_out, observed, model.cutoff)
    return replace(model, interval=interval_form(held_out, observed), chance=chance)
