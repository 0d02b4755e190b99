"""The default recipe: tune a small portfolio on shared folds, blend it, and correct the blend's slope."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from sequela.core.arrays import Ints
from sequela.data.folds import stratified_folds
from sequela.data.sample import Sample
from sequela.fitting.learner import Learner
from sequela.fitting.preparation import keep
from sequela.fitting.splines import spline_basis
from sequela.fitting.survival.censoring import MODELLED_CENSORING, model_censoring
from sequela.fitting.survival.weighted import CensoringWeighted
from sequela.model.forms.form import WeightedSum, chain
from sequela.recipes.auto.options import AutoOptions
from sequela.recipes.auto.portfolio import portfolio
from sequela.recipes.auto.size import inner_folds
from sequela.recipes.auto.time_portfolio import time_portfolio
from sequela.recipes.choice import forced_columns, strongest_columns
from sequela.recipes.details import AutoDetails, CandidateFacts
from sequela.recipes.recipe import Stack
from sequela.runner.runner import Runner
from sequela.stacking.blend import blend_weights, recalibration
from sequela.stacking.contest import Contest
from sequela.stacking.merging import folds_worth_keeping, merge_folds, merge_members
from sequela.stacking.tuning import Candidate, Tuned, draw_settings, tune_and_average

SETTINGS_OF_GIVEN_CANDIDATES = {"quick": 5, "normal": 15, "thorough": 40}
MEASURES = {"score": "RMSE", "binary": "log loss", "time": "Brier score"}


def fit(
    sample: Sample,
    options: AutoOptions,
    runner: Runner,
    always_keep: Sequence[str] = (),
    candidates: Sequence[Learner] | None = None,
) -> Stack:
    """Fit a score, yes/no or time-to-event outcome.

    Given `candidates`, they replace the portfolio; for time to event they are yes/no learners.
    """
    as_weighted = sample
    if sample.outcome.kind == "time":
        sample = model_censoring(sample)
        candidates = candidates and [CensoringWeighted(learner) for learner in candidates]
    most = options.max_predictors
    forced = forced_columns(sample, always_keep, most)
    if most is None or most >= len(sample.columns):
        stack = _blend(sample, options.effort, candidates, runner)
    else:
        stack = _blend_of_few(sample, options.effort, candidates, runner, most, forced)
    assert stack.held_out is not None
    correction = recalibration(stack.held_out, sample)
    notes = stack.notes if sample is as_weighted else (*stack.notes, MODELLED_CENSORING)
    return replace(
        stack, form=chain(stack.form, correction), held_out=correction(stack.held_out), notes=notes
    )


def _blend_of_few(
    sample: Sample, effort: str, given: Sequence[Learner] | None, runner: Runner, most: int, forced: Ints
) -> Stack:
    """Predictors chosen on all rows flatter the inner folds, so the slope is judged on fresh choices."""

    def choose_and_blend(rows: Sample, effort: str, scope: Runner) -> Stack:
        chosen = keep(rows, strongest_columns(rows, spline_basis, most, forced, scope.seed("choice")))
        stack = _blend(chosen.sample, effort, given, scope)
        return replace(stack, form=chain(chosen.form, stack.form))

    held_out = np.empty(sample.outcome.weights.shape)
    folds = stratified_folds(sample, inner_folds(sample, "quick"), runner.rng("folds"))
    for number, fold in enumerate(folds):
        stack = choose_and_blend(sample.take(fold.train), "quick", runner.scope(f"fold {number}", 0.1))
        held_out[fold.held_out] = stack.form.predict(sample.x[fold.held_out])
    note = (
        f"The model was limited to {most} of the {len(sample.columns)} predictors: in each training set, "
        "those with the weakest effects in an additive model were dropped in rounds."
    )
    stack = choose_and_blend(sample, effort, runner.scope("all rows", 0.5))
    return replace(stack, held_out=held_out, notes=(note,))


def _blend(sample: Sample, effort: str, given: Sequence[Learner] | None, runner: Runner) -> Stack:
    candidates = _candidates(sample, effort, given, runner)
    contest = Contest(stratified_folds(sample, inner_folds(sample, effort), runner.rng("folds")))
    tuning = tune_and_average(candidates, sample, contest, runner.scope("candidates", 1.0))
    dropped = tuning.dropped((learner for learner, _ in candidates), "candidate")
    tuned = list(tuning.tuned.values())
    held_out = np.stack([one.held_out[0] for one in tuned])
    weights = blend_weights(held_out, sample)
    members = [
        (one.title, merge_folds(folds_worth_keeping(cast(WeightedSum, one.form).parts, weight)), weight)
        for one, weight in zip(tuned, weights.tolist(), strict=True)
        if weight
    ]
    details = AutoDetails(
        effort=effort,
        inner_folds=len(contest.folds),
        inner_measure=MEASURES[sample.outcome.kind],
        candidates=[_facts(one, weight, sample) for one, weight in zip(tuned, weights.tolist(), strict=True)],
    )
    return Stack(
        merge_members(members),
        np.tensordot(weights, held_out, 1),
        tuple(sample.names),
        {title: weight for title, _, weight in members},
        dict(details),
        dropped=dropped,
    )


def _candidates(
    sample: Sample, effort: str, given: Sequence[Learner] | None, runner: Runner
) -> list[Candidate]:
    if given is not None:
        return draw_settings(given, sample, SETTINGS_OF_GIVEN_CANDIDATES[effort], runner)
    if sample.outcome.kind == "time":
        return time_portfolio(sample, effort)
    return portfolio(sample, effort)


def _facts(tuned: Tuned, weight: float, sample: Sample) -> CandidateFacts:
    score = tuned.loss if sample.outcome.is_risk else tuned.loss**0.5
    return CandidateFacts(
        name=tuned.name, title=tuned.title, setting=tuned.setting, inner_score=score, weight=weight or None
    )
