"""The folds' held-out predictions as one table, with the published score beside them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sequela.core.arrays import Bools, Floats
from sequela.data.cohort import Cohort
from sequela.data.outcomes import Outcome, TimeToEvent
from sequela.validation.follow_up import dependent_follow_up
from sequela.validation.held_out import PUBLISHED, RECIPE, HeldOut
from sequela.validation.observations import Observations

# A published score whose mean or spread is off by more standard deviations is taken to be in other units.
SAME_UNITS = 2.0


@dataclass(frozen=True, eq=False)
class ModelPredictions:
    """At one horizon, for every entry; NaN where the model gave none."""

    values: Floats
    cuts: Floats
    ranking_only: bool
    is_refitted: bool
    """Each fold has its own fit, as opposed to a model or score that was made elsewhere."""


@dataclass(frozen=True, eq=False)
class PooledPredictions:
    everyone: list[Observations]
    """Every entry, for each horizon."""
    first_repeat: Bools
    horizons: list[float | None]
    models: list[dict[str, ModelPredictions]]
    """For each horizon."""
    titles: dict[str, str]

    @classmethod
    def of(cls, cohort: Cohort, held_out: HeldOut) -> Self:
        folds, outcome = held_out.folds, cohort.sample.outcome
        rows = np.concatenate([fold.rows for fold in folds])
        fold_of = np.repeat(np.arange(len(folds)), [len(fold.rows) for fold in folds])
        repeats = np.array([fold.repeat for fold in folds])[fold_of]
        horizons = outcome.horizons.tolist() if isinstance(outcome, TimeToEvent) else [None]
        names = dict.fromkeys([RECIPE, *held_out.titles, *(n for fold in folds for n in fold.predictions)])
        titles = {
            name: held_out.titles.get(name, name)
            for name in names
            if any(name in fold.predictions for fold in folds)
        }
        models = [
            {name: _pooled(held_out, name, h, outcome) for name in titles} for h in range(len(horizons))
        ]
        if cohort.published_score is not None:
            titles[PUBLISHED] = held_out.titles.get(PUBLISHED, "Published score")
            for h, at_horizon in enumerate(models, 1):
                at_horizon[PUBLISHED] = _published(cohort.published_score[rows], outcome, h == len(models))
        seen = Observations.of(cohort, rows, fold_of)
        everyone = [seen.until(horizon) for horizon in horizons]
        for h, found in enumerate(dependent_follow_up(cohort)):
            everyone[h] = replace(everyone[h], censoring_scores=found.scores)
        return cls(everyone, repeats == repeats.min(), horizons, models, titles)

    def seen_at(self, horizon: int) -> Observations:
        """The entries that the recipe predicted, and that were followed to this horizon."""
        return self.everyone[horizon].where(np.isfinite(self.models[horizon][RECIPE].values))


def predicted_by(seen: Observations, *models: ModelPredictions) -> Observations:
    known = np.logical_and.reduce([np.isfinite(model.values[seen.entries]) for model in models])
    return seen if known.all() else seen.where(known)


def _pooled(held_out: HeldOut, name: str, horizon: int, outcome: Outcome) -> ModelPredictions:
    folds = held_out.folds
    values = np.concatenate(
        [
            fold.predictions[name][:, horizon]
            if name in fold.predictions
            else np.full(len(fold.rows), np.nan)
            for fold in folds
        ]
    )
    cuts = np.concatenate([np.full(len(fold.rows), fold.cuts.get(name, np.nan)) for fold in folds])
    is_refitted = any(fold.training_rows for fold in folds)
    is_foreign = not is_refitted and all(fold.form is None for fold in folds)
    ranking_only = is_foreign and outcome.is_risk and not _are_risks(values[np.isfinite(values)])
    return ModelPredictions(values, cuts, ranking_only, is_refitted)


def _published(values: Floats, outcome: Outcome, is_last_horizon: bool) -> ModelPredictions:
    known, y = values[np.isfinite(values)], outcome.observed
    if outcome.is_risk:
        on_scale = is_last_horizon and _are_risks(known)
    else:
        on_scale = len(known) > 0 and max(abs(known.mean() - y.mean()), known.std()) <= SAME_UNITS * y.std()
    return ModelPredictions(values, np.full(len(values), np.nan), not on_scale, is_refitted=False)


def _are_risks(values: Floats) -> bool:
    """Nothing but 0 and 1 is a yes/no rule, and no risk."""
    return bool(((values >= 0) & (values <= 1)).all() and ((values > 0) & (values < 1)).any())
