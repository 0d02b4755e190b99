"""Gradient boosting by XGBoost's algorithm (Chen and Guestrin, 2016), on the binned tree kernel."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.sample import Sample
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.trees.ensemble import (
    ON_BINS,
    Batch,
    Ensemble,
    bin_sample,
    group_settings,
    pack,
    run_key,
    share_of_columns,
)
from sequela.fitting.trees.layout import UNLIMITED, Rules
from sequela.fitting.trees.rounds import LOGISTIC, SQUARED, Objective
from sequela.model.forms.form import Form, WeightedSum, chain
from sequela.model.forms.linear import Link, constant, logistic, logit

READ = ("n_estimators",)
"""Settings that differ only in this are read from one run."""
LENGTHS = (50, 100, 200, 300, 500)


@dataclass(frozen=True)
class Boosting(Learner):
    """Squared loss for a score and logistic loss for a yes/no outcome. Importance is the total gain.

    Settings have XGBoost's names and defaults: `n_estimators`, `learning_rate`, `max_depth`, `subsample`,
    `colsample_bytree`, `reg_lambda`, `gamma` and `min_child_weight`. Besides, `min_samples_leaf` counts
    rows, and `random_cuts` tries one random split of each column.
    """

    name: str = "boosting"
    title: str = "XGBoost"
    bins: int = 63
    start: tuple[Learner, Setting] | None = None
    """A model whose scores the trees go on from, in place of the mean."""

    @property
    def family(self) -> str:
        return self.start[0].family if self.start else ON_BINS

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        """Random runs, each read at five lengths."""
        settings: list[Setting] = []
        while len(settings) < count:
            run = {
                "learning_rate": round(10 ** rng.uniform(-2, -0.7), 3),
                "max_depth": int(rng.integers(1, 7)),
                "subsample": round(rng.uniform(0.5, 1), 2),
                "colsample_bytree": round(rng.uniform(0.3, 1), 2),
                "reg_lambda": round(10 ** rng.uniform(-0.5, 1.5), 1),
                "min_child_weight": int(rng.integers(1, 11)),
            }
            settings += [{"n_estimators": length, **run} for length in LENGTHS]
        return settings[:count]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        return self._boost(sample, [setting], sample.x[:0], seed)[1](0)

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        predictions, fitted = self._boost(sample, settings, new_x, seed)
        return Search(predictions, lambda k: fitted(k).form)

    def shared_work(self, setting: Setting) -> Hashable:
        return run_key(setting, READ)

    def _boost(
        self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int
    ) -> tuple[Floats, Callable[[int], Fitted]]:
        binned, is_risk = bin_sample(sample, new_x, self.bins), sample.outcome.is_risk
        bins, start = binned.bins, self._start(sample, seed)
        offsets = np.concatenate([start.predict(sample.x), start.predict(new_x)])[:, 0]
        objective = Objective(LOGISTIC if is_risk else SQUARED, sample.y, sample.weights)
        scores = np.empty((len(settings), len(new_x), 1))
        kept: dict[int, list[Batch]] = {}
        for group in group_settings(settings, READ):
            run = Ensemble(binned, objective, boosting_rules(sample, settings[group[0]]), seed)
            run.sums[0] = offsets
            batches: list[Batch] = []
            for k in sorted(group, key=lambda k: length(settings[k])):
                kept[k] = batches = [*batches, *run.grow_to(length(settings[k]))]
                scores[k, :, 0] = run.sums[0, len(sample) :]

        def fitted(k: int) -> Fitted:
            trees, gains = pack(bins, kept[k])
            score = WeightedSum((start, trees), np.ones(2))
            return Fitted(chain(score, Link("logistic")) if is_risk else score, gains)

        return logistic(scores) if is_risk else scores, fitted

    def _start(self, sample: Sample, seed: int) -> Form:
        """The score before any tree, which for a risk is its logit."""
        if self.start:
            form = self.start[0].fit(sample, self.start[1], seed).form
            return chain(form, Link("logit")) if sample.outcome.is_risk else form
        mean = np.array([sample.mass @ sample.y / sample.mass.sum()])
        return constant(logit(mean) if sample.outcome.is_risk else mean)


def length(setting: Setting) -> int:
    return int(setting.get("n_estimators", 100))


def boosting_rules(sample: Sample, setting: Setting) -> Rules:
    return Rules(
        row_share=float(setting.get("subsample", 1.0)),
        with_replacement=False,
        columns=share_of_columns(sample, setting.get("colsample_bytree", 1.0)),
        columns_by_node=False,
        depth=int(setting.get("max_depth", 6) or UNLIMITED),
        least_leaf=int(setting.get("min_samples_leaf", 1)),
        least_weight=float(setting.get("min_child_weight", 1.0)),
        least_gain=float(setting.get("gamma", 0.0)),
        ridge=float(setting.get("reg_lambda", 1.0)),
        random_cuts=bool(setting.get("random_cuts", False)),
        rate=float(setting.get("learning_rate", 0.3)),
    )
