"""Whether the recipe beats the average and the regression, and which model to use."""

from typing import Literal

import numpy as np

from sequela.data.outcomes import Kind
from sequela.recipes.recipe import REGRESSION, SHORT
from sequela.validation.comparison import Comparison
from sequela.validation.estimates import Statistic, estimate, interval, student_interval
from sequela.validation.facts import Estimate, Verdict
from sequela.validation.held_out import MEAN, RECIPE
from sequela.validation.measures import PROPER_SCORES, proper_score
from sequela.validation.observations import Observations
from sequela.validation.predictions import predicted_by
from sequela.validation.shared_training import widened

Usable = Literal["prediction", "regression", "short"]
# In a small study hardly anything is shown to lose, so the short model must also come close.
SHORT_MODEL_KEEPS = 0.9


def verdict(kind: Kind, horizons: list[Comparison]) -> Verdict:
    """`horizons` are those at which the recipe could be measured."""
    measure = PROPER_SCORES[kind]
    if not horizons or horizons[0].models[RECIPE].ranking_only:
        return {"code": "not estimable", "measure": measure, "loss": estimate(), "gains": {}, "use": None}
    losses = _Losses(horizons)
    found: Verdict = {
        "code": "no gain shown",
        "measure": measure,
        "loss": interval(measure, losses.averaged([proper_score(h.seen, h.predicted) for h in horizons])),
        "gains": {name: losses.gain(RECIPE, name) for name in (MEAN, REGRESSION, SHORT) if losses.has(name)},
        "use": None,
    }
    if losses.beats(REGRESSION, RECIPE) and losses.beats(REGRESSION, MEAN):
        found["code"] = "worse"
    elif not losses.beats(RECIPE, MEAN):
        found["code"] = "no better than average"
    elif not losses.has(REGRESSION):
        found["code"] = "better than average"
    elif losses.beats(RECIPE, REGRESSION):
        found["code"] = "gain shown"
    elif losses.beats(REGRESSION, RECIPE):
        found["code"] = "worse"
    found["use"] = _model_to_use(losses, found["code"] == "gain shown" or not losses.has(REGRESSION))
    return found


class _Losses:
    """Paired comparisons of the proper score, averaged over the horizons."""

    def __init__(self, horizons: list[Comparison]) -> None:
        self.horizons = horizons
        measure = PROPER_SCORES[horizons[0].seen.outcome.kind]
        spreads = np.sqrt([horizon.training_variances.get(measure, 0.0) for horizon in horizons])
        self.training_variance = float(spreads.mean() ** 2)
        self._gains: dict[tuple[str, str], Estimate] = {}
        self._rounding = 1e-9 * proper_score(horizons[-1].seen, horizons[-1].predicted).value

    def has(self, name: str) -> bool:
        return name == MEAN or name in self.horizons[0].models

    def averaged(self, statistics: list[Statistic]) -> Statistic:
        return widened(sum(statistics[1:], statistics[0]) * (1 / len(statistics)), self.training_variance)

    def gain(self, model: str, over: str) -> Estimate:
        if (model, over) not in self._gains:
            self._gains[model, over] = self._gain(model, over)
        return self._gains[model, over]

    def _gain(self, model: str, over: str) -> Estimate:
        gains = []
        for horizon in self.horizons:
            pair = (horizon.models[name] for name in (RECIPE, model, over) if name in horizon.models)
            seen = predicted_by(horizon.seen, *pair)
            if seen.status != "estimated":
                return estimate()
            gains.append(_loss(horizon, seen, over) - _loss(horizon, seen, model))
        return student_interval(self.averaged(gains))

    def beats(self, model: str, other: str) -> bool:
        if not (self.has(model) and self.has(other)):
            return False
        # Two models that differ only by rounding have a tiny gain with a tinier interval.
        return (self.gain(model, other)["lower"] or 0) > self._rounding


def _loss(horizon: Comparison, seen: Observations, name: str) -> Statistic:
    if name in horizon.models:
        return proper_score(seen, horizon.models[name].values[seen.entries])
    return proper_score(seen, np.full(len(seen), seen.mean(seen.y).value))


def _model_to_use(losses: _Losses, is_recipe_best: bool) -> Usable | None:
    """The recipe must earn its place; and the short model replaces a model that it nearly equals."""
    if not any(losses.beats(name, MEAN) for name in (RECIPE, REGRESSION, SHORT)):
        return None
    best: Usable = "prediction" if is_recipe_best else "regression"
    if not losses.has(SHORT) or losses.beats(best, SHORT) or losses.beats(RECIPE, SHORT):
        return best
    short_gain, best_gain = (losses.gain(name, MEAN)["value"] or 0.0 for name in (SHORT, best))
    return "short" if short_gain >= SHORT_MODEL_KEEPS * best_gain else best
