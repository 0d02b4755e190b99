"""The short model: a penalised regression on the few predictors that matter most."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sequela.core.arrays import Ints
from sequela.data.sample import Sample
from sequela.fitting.bases import linear_basis
from sequela.fitting.preparation import keep
from sequela.model.forms.form import chain
from sequela.recipes.choice import effects, forced_columns, strongest_columns
from sequela.recipes.recipe import SimpleModel
from sequela.recipes.regression import fit_regression
from sequela.runner.runner import Runner
from sequela.stacking.importance import knee

MOST_CHOSEN = 10
# The knee is sought among these, since a long flat tail would decide where it lies.
RANKED = 30
# One dominant predictor puts the knee at 2, however much the next few add.
LEAST_EXPLAINED = 0.9


def fit_short_model(
    sample: Sample, runner: Runner, always_keep: Sequence[str] = (), most: int | None = None
) -> SimpleModel:
    """The predictors up to the knee of their effects (at most ten) and `always_keep`; `most` in all."""
    forced = forced_columns(sample, always_keep, most)
    chosen = keep(sample, _choose(sample, forced, most, runner.seed("choice")))
    # The lasso could drop a predictor that must be kept, and the choice has been made already.
    model = fit_regression(chosen.sample, runner, ridge_only=True)
    # The inner folds came after the choice, so their predictions flatter the model.
    return replace(model, form=chain(chosen.form, model.form), held_out=None)


def _choose(sample: Sample, forced: Ints, most: int | None, seed: int) -> Ints:
    strengths = effects(sample, linear_basis, seed)
    ranked = np.argsort(-strengths, kind="stable")[:RANKED]
    explained = np.cumsum(strengths[ranked] ** 2)
    enough = 1 + int(np.searchsorted(explained, LEAST_EXPLAINED * explained[-1]))
    count = len(np.union1d(ranked[: min(max(knee(strengths[ranked]), enough), MOST_CHOSEN)], forced))
    rivals = np.union1d(ranked[: 2 * count], forced)
    among = keep(sample, rivals).sample
    places = np.searchsorted(rivals, forced)
    return rivals[strongest_columns(among, linear_basis, min(count, most or count), places, seed)]
