"""The second-cancer scheme: tune ten classifiers, remove the correlated ones, and stack the rest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sequela.data.folds import stratified_folds
from sequela.data.outcomes import TimeToEvent
from sequela.data.sample import Sample
from sequela.fitting.learner import Learner
from sequela.fitting.survival.causes import follow_up
from sequela.fitting.survival.censoring import MODELLED_CENSORING, model_censoring
from sequela.model.forms.linear import logistic
from sequela.recipes.details import PrunedStackDetails
from sequela.recipes.pruned_stack.account import own_importance, ranked_predictors, removal_steps
from sequela.recipes.pruned_stack.classifiers import ten_classifiers
from sequela.recipes.pruned_stack.meta import alone, meta_classifier, stacked
from sequela.recipes.pruned_stack.options import PrunedStackOptions
from sequela.recipes.recipe import Comparator, Stack
from sequela.runner.runner import Runner
from sequela.stacking.contest import Contest
from sequela.stacking.removal import correlations, remove_correlated
from sequela.stacking.tuning import Tuned, draw_settings, refit, tune


def fit(
    sample: Sample,
    options: PrunedStackOptions,
    runner: Runner,
    always_keep: tuple[str, ...] = (),
    candidates: Sequence[Learner] | None = None,
) -> Stack:
    """Every classifier sees every predictor, so `always_keep` changes nothing here."""
    learners = candidates or ten_classifiers()
    if not isinstance(sample.outcome, TimeToEvent):
        return _fit_yes_or_no(sample, learners, options, runner)
    # Patients censored before the horizon teach nothing themselves: the others' weights stand for them.
    weighted = model_censoring(sample)
    known = np.flatnonzero(weighted.weights)
    by_horizon = replace(sample, outcome=follow_up(weighted).by_horizon(-1)).take(known)
    stack = _fit_yes_or_no(by_horizon, learners, options, runner)
    held_out = stack.form.predict(sample.x)
    held_out[known] = stack.held_out
    notes = stack.notes if weighted is sample else (*stack.notes, MODELLED_CENSORING)
    return replace(stack, held_out=held_out, notes=notes)


def _fit_yes_or_no(
    sample: Sample, learners: Sequence[Learner], options: PrunedStackOptions, runner: Runner
) -> Stack:
    contest, notes = _inner_plan(sample, options, runner)
    classifiers, dropped = _tune_classifiers(learners, sample, contest, options.settings, runner)

    matrix = correlations(np.array([_series(one, options) for one in classifiers]))
    kept, steps = remove_correlated(matrix, np.array([one.loss for one in classifiers]), options.threshold)
    members = [classifiers[k] for k in kept]

    meta = meta_classifier(members, sample)
    weights = {one.title: float(b) for one, b in zip(members, meta.coefficients[:, 0], strict=True)}
    unpruned = stacked(classifiers, meta_classifier(classifiers, sample))
    details: PrunedStackDetails = {
        "settings": options.settings,
        "inner_folds": len(contest.folds) // options.repeats,
        "inner_repeats": options.repeats,
        "search": options.search,
        "correlate": options.correlate,
        "threshold": options.threshold,
        "candidates": [
            {
                "name": one.name,
                "title": one.title,
                "setting": one.setting,
                "inner_score": 1 - one.loss,
                "weight": weights.get(one.title),
            }
            for one in classifiers
        ],
        "removal": removal_steps([one.title for one in classifiers], matrix, steps, kept),
        "intercept": float(meta.intercepts[0]),
        "aggregate": options.aggregate,
        "importance": ranked_predictors(members, meta.coefficients[:, 0], sample, options.aggregate),
        "model_free": [one.title for one in members if own_importance(one) is None],
    }
    return Stack(
        form=stacked(members, meta),
        held_out=logistic(meta(np.hstack([one.held_out[0] for one in members]))),
        predictors=tuple(sample.names),
        members=weights,
        details=dict(details),
        comparators={
            "without_removal": Comparator("Stack without removal", unpruned),
            **{one.name: alone(one, sample) for one in classifiers},
        },
        dropped=dropped,
        notes=(*notes, *(note for one in classifiers if one.fitted for note in one.fitted.notes)),
    )


def _inner_plan(sample: Sample, options: PrunedStackOptions, runner: Runner) -> tuple[Contest, list[str]]:
    rarer = min(len(np.unique(sample.groups[sample.y == k])) for k in (0, 1))
    folds = max(min(options.folds, rarer), 2)
    notes = []
    if folds < options.folds:
        notes.append(f"Tuning used fewer than {options.folds} inner folds, so that each held both classes.")
    inner = stratified_folds(sample, folds, runner.rng("inner folds"), options.repeats)
    return Contest(inner, "auc", runner.seed("upsampling"), race=options.search == "race"), notes


def _tune_classifiers(
    learners: Sequence[Learner], sample: Sample, contest: Contest, settings: int, runner: Runner
) -> tuple[list[Tuned], dict[str, str]]:
    """The classifiers that work, refitted at their best settings, and why each of the others does not."""
    candidates = draw_settings(learners, contest.training_rows(sample, None), settings, runner)
    tuning = tune(candidates, sample, contest, runner.scope("tuning", 0.95))
    tuning = refit(tuning, learners, sample, contest, runner.scope("refit", 0.05))
    some_rows = sample.at_most(2000, runner.rng("constant")).x
    for name, one in list(tuning.tuned.items()):
        if np.ptp(one.held_out) < 1e-12 or np.ptp(one.form.predict(some_rows)) < 1e-12:
            del tuning.tuned[name]
            tuning.failed[name] = "it gave every patient the same prediction"
    return list(tuning.tuned.values()), tuning.dropped(learners, "classifier")


def _series(classifier: Tuned, options: PrunedStackOptions) -> np.ndarray:
    """What is correlated: out-of-fold probabilities, or the AUC in each fold."""
    if options.correlate == "predictions":
        return classifier.held_out.ravel()
    return classifier.fold_losses[~np.isnan(classifier.fold_losses)]
