"""Every model's measures at one horizon, and the recipe's paired difference from each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sequela.core.arrays import Floats
from sequela.recipes.recipe import CLINICAL, REGRESSION, SHORT
from sequela.validation.decisions import accuracies, decision_curve
from sequela.validation.disclosure import shown
from sequela.validation.discrimination import roc_curve
from sequela.validation.estimates import Statistics, intervals, student_interval
from sequela.validation.facts import Measure, ModelPerformance
from sequela.validation.held_out import PUBLISHED, RECIPE
from sequela.validation.measures import calibration_measures, error_measures, ranking_measures
from sequela.validation.observations import Observations
from sequela.validation.predictions import ModelPredictions, predicted_by
from sequela.validation.shared_training import training_variance, widened

WITH_DECISION_CURVE = (RECIPE, REGRESSION, SHORT, CLINICAL, PUBLISHED)


@dataclass(frozen=True, eq=False)
class Comparison:
    seen: Observations
    models: dict[str, ModelPredictions]
    cutoff: float | None
    retrained: ModelPredictions | None
    """The recipe with the noise of training added, where folds share training rows."""

    @cached_property
    def predicted(self) -> Floats:
        """The recipe's predictions for `seen`."""
        return self.models[RECIPE].values[self.seen.entries]

    @cached_property
    def _recipe(self) -> Statistics:
        return self._comparable(self.seen, self.models[RECIPE])

    @cached_property
    def training_variances(self) -> dict[Measure, float]:
        """The recipe's, which stand in for the other models' since only its fits are kept."""
        if self.retrained is None:
            return {}
        moved = self._comparable(self.seen, self.retrained)
        return {measure: training_variance(found, moved[measure]) for measure, found in self._recipe.items()}

    def _comparable(self, seen: Observations, model: ModelPredictions) -> Statistics:
        """The measures in which one model can be better than another."""
        values, cuts = model.values[seen.entries], model.cuts[seen.entries]
        found = ranking_measures(seen, values, self.cutoff)
        if not model.ranking_only:
            found = found | error_measures(seen, values)
        if seen.outcome.is_risk and np.isfinite(cuts).all():
            found = found | accuracies(seen, values >= cuts)
        return found

    def _widened(self, statistics: Statistics) -> Statistics:
        variances = self.training_variances
        return {measure: widened(found, variances.get(measure, 0.0)) for measure, found in statistics.items()}

    def performance(self, name: str, thresholds: Floats) -> ModelPerformance:
        model = self.models[name]
        seen = predicted_by(self.seen, model)
        facts: ModelPerformance = {
            "rows": shown(seen.count_rows(), self.seen.count_rows()),
            "ranking_only": model.ranking_only,
            "measures": {},
            "differences": {},
            "roc": None,
            "net_benefit": None,
        }
        if seen.status != "estimated":
            return facts
        values = model.values[seen.entries]
        found = self._recipe if name == RECIPE else self._comparable(seen, model)
        facts["measures"] = intervals(self._widened(found) if model.is_refitted else found)
        if name != RECIPE:
            recipe = self._recipe if seen is self.seen else self._comparable(seen, self.models[RECIPE])
            paired = self._widened({key: recipe[key] - found[key] for key in found if key in recipe})
            facts["differences"] = {key: student_interval(difference) for key, difference in paired.items()}
        if not model.ranking_only:
            facts["measures"] |= intervals(calibration_measures(seen, values))
        if seen.outcome.is_risk:
            facts["roc"] = roc_curve(seen, values)
            # Net benefit depends on the event rate, so curves from different rows cannot share a plot.
            if name in WITH_DECISION_CURVE and not model.ranking_only and seen is self.seen:
                facts["net_benefit"] = decision_curve(seen, values, thresholds, band=name == RECIPE)
        return facts
