"""Cohorts and held-out predictions for the tests of validation, made without any recipe."""

import json
from pathlib import Path

import numpy as np

from sequela.data.cohort import Cohort, Grouping
from sequela.data.folds import stratified_folds
from sequela.data.outcomes import TimeToEvent
from sequela.data.sample import Sample
from sequela.fitting.logistic import fit_logistic
from sequela.fitting.preparation import dummies, fill, prepare, standardise
from sequela.model.forms.form import chain
from sequela.model.forms.linear import Linear, Link
from sequela.runner.runner import Runner
from sequela.validation.assess import assess
from sequela.validation.held_out import HeldOut, HeldOutFold
from sequela.validation.observations import Observations
from tests.samples import clinic, sample_from_frame


def recorded(name):
    return json.loads((Path(__file__).parents[1] / "reference" / f"{name}.json").read_text())


def cohort_of(rows, groups=None, **facts):
    """From a sample, or from an outcome alone."""
    if not isinstance(rows, Sample):
        rows = Sample.of(np.empty((len(rows.observed), 0)), rows, groups=groups)
    return Cohort("outcome", rows, np.arange(len(rows)) + 1, **facts)


def grouping(name, values):
    labels, codes = np.unique(values, return_inverse=True)
    return Grouping(name, tuple(map(str, labels)), codes)


def observations(outcome, folds=None, groups=None):
    rows = np.arange(len(outcome.observed))
    return Observations.of(cohort_of(outcome, groups), rows, np.zeros_like(rows) if folds is None else folds)


def time_sample(rows, seed=0, horizons=(2, 5)):
    frame, signal = clinic(rows, seed)
    rates = np.column_stack([np.full(rows, 0.1), 0.12 * np.exp(signal), np.full(rows, 0.07)])
    latent = np.random.default_rng([seed, 1]).exponential(1 / rates)
    return sample_from_frame(
        frame, TimeToEvent.of(latent.argmin(axis=1), latent.min(axis=1).round(1), horizons)
    )


def given(cohort, folds=None, **predictions):
    """The assessment of predictions that were made elsewhere. The first is the recipe's."""
    folds = np.zeros(len(cohort.sample), int) if folds is None else folds
    table = {name: np.reshape(values, (len(folds), -1)).astype(float) for name, values in predictions.items()}
    held = [
        HeldOutFold(1, str(k), np.flatnonzero(folds == k), {n: p[folds == k] for n, p in table.items()})
        for k in np.unique(folds)
    ]
    return assess(cohort, HeldOut(held, {name: name.title() for name in table}), Runner())


def ridge(sample, penalty):
    design = prepare(sample, fill, dummies, standardise)
    x, outcome = design.sample.x, sample.outcome
    if not outcome.is_risk:
        slopes = np.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), x.T @ outcome.targets)
        return chain(design.form, Linear(slopes, outcome.mean()))
    pairs = zip(outcome.targets.T, outcome.weights.T, strict=True)
    fits = np.column_stack([fit_logistic(x, y, weights, penalty)[0] for y, weights in pairs])
    return chain(design.form, Linear(fits[1:], fits[0]), Link("logistic"))


def cross_validated(sample, repeats=1, seed=0):
    """A light ridge as the recipe, a heavier one as the regression, and the mean."""
    held = []
    for k, fold in enumerate(stratified_folds(sample, 5, np.random.default_rng(seed), repeats)):
        train, x = sample.take(fold.train), sample.x[fold.held_out]
        form = ridge(train, 1.0)
        predictions = {
            "prediction": form(x),
            "regression": ridge(train, 5.0)(x),
            "mean": np.tile(train.outcome.mean(), (len(x), 1)),
        }
        used = tuple(sample.names)
        held.append(
            HeldOutFold(
                fold.repeat + 1, str(k), fold.held_out, predictions, len(train), form, used, {"Ridge": 1}
            )
        )
    return HeldOut(held, {"prediction": "Ridge", "regression": "Regression", "mean": "The average"})
