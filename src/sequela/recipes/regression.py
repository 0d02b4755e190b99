"""The comparator of every recipe: a penalised regression that is linear in the original columns."""

from sequela.core.errors import InputError
from sequela.data.folds import stratified_folds
from sequela.data.sample import Sample
from sequela.fitting.bases import linear_basis
from sequela.fitting.likelihood import Likelihood
from sequela.fitting.penalised import PenalisedRegression
from sequela.model.forms.form import chain
from sequela.recipes.cox_regression import fit_cox_regression
from sequela.recipes.formula import predictors_of, write_formula
from sequela.recipes.recipe import SimpleModel
from sequela.runner.runner import Runner
from sequela.stacking.contest import Contest
from sequela.stacking.tuning import tune

FOLDS = 5
PENALTIES = 32


def fit_regression(sample: Sample, runner: Runner, *, ridge_only: bool = False) -> SimpleModel:
    """Ridge or elastic net, whichever penalty does best on inner folds; for time to event, Cox regression."""
    if sample.outcome.kind == "time":
        return fit_cox_regression(sample, runner)
    basis = linear_basis(sample)
    learner = PenalisedRegression(basis, (0.0,)) if ridge_only else PenalisedRegression(basis)
    settings = learner.settings(sample, PENALTIES, runner.rng("settings"))
    contest = Contest(stratified_folds(sample, FOLDS, runner.rng("folds")))
    tuning = tune([(learner, settings)], sample, contest, runner)
    if tuning.failed:
        raise InputError(f"No regression can be fitted to {len(sample)} rows: {tuning.failed[learner.name]}.")
    best = tuning.tuned[learner.name]
    linear = learner.lines(sample, [best.setting], runner.seed("all rows"))
    result = "The risk is 1 / (1 + exp(−sum))." if sample.outcome.is_risk else "The prediction is the sum."
    return SimpleModel(
        chain(basis.form, linear, Likelihood.of(sample).link),
        best.held_out[0],
        predictors_of(basis, sample.columns, linear),
        dict(write_formula(basis, sample.columns, linear, ["sum"], [result])),
    )
