"""Boosted trees for each cause's log hazard ratio."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.sample import Sample
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.survival.causes import cause_specific, incidence
from sequela.fitting.survival.cox import CauseSpecificCox
from sequela.fitting.survival.partial_likelihood import PartialLikelihood
from sequela.fitting.trees.boosting import READ, Boosting, boosting_rules, length
from sequela.fitting.trees.ensemble import (
    ON_BINS,
    Batch,
    BinnedSample,
    Ensemble,
    bin_sample,
    group_settings,
    pack,
    run_key,
)
from sequela.fitting.trees.layout import Rules
from sequela.fitting.trees.rounds import POISSON, Objective
from sequela.model.forms.form import Form, Join, WeightedSum, chain
from sequela.model.forms.linear import constant

ROUNDS_ON_ONE_BASELINE = 25
# An early event has almost no expected count, so a Newton step for it could be enormous.
LONGEST_STEP = 3.0


@dataclass(frozen=True, eq=False)
class BoostedHazards(Learner):
    """Proportional hazards with the settings of `Boosting`, on all of the follow-up.

    Given the baseline hazard, Cox's likelihood is Poisson's. So trees fit that, and the baseline is renewed
    every few rounds.
    """

    name: str = "boosted_hazards"
    title: str = "Boosted hazards"
    bins: int = 63
    start: tuple[CauseSpecificCox, Setting] | None = None
    """A regression whose log hazard ratios the trees go on from."""

    @property
    def family(self) -> str:
        return self.start[0].family if self.start else ON_BINS

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return Boosting().settings(sample, count, rng)

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        form = self.search(sample, [setting], sample.x[:0], seed).form
        assert form
        return Fitted(form(0))

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        binned, causes = bin_sample(sample, new_x, self.bins), cause_specific(sample)
        bins, start, rows = binned.bins, self._start(sample, len(causes), seed), len(sample)
        offsets = np.concatenate([start.predict(sample.x), start.predict(new_x)])
        predictions = np.empty((len(settings), len(new_x), sample.outcome.weights.shape[1]))
        kept = {}
        for group in group_settings(settings, READ):
            rules = boosting_rules(sample, settings[group[0]])
            runs = [_Run(binned, cause, offsets[:, k], rules, seed + k) for k, cause in enumerate(causes)]
            for k in sorted(group, key=lambda k: length(settings[k])):
                scores = np.column_stack([run.scores_after(length(settings[k])) for run in runs])
                to_risks = incidence(sample, causes, scores[:rows])
                predictions[k] = to_risks.predict(scores[rows:])
                kept[k] = [list(run.batches) for run in runs], to_risks

        def form(k: int) -> Form:
            trees = Join(tuple(pack(bins, batches)[0] for batches in kept[k][0]))
            return chain(WeightedSum((start, trees), np.ones(2)), kept[k][1])

        return Search(predictions, form)

    def shared_work(self, setting: Setting) -> Hashable:
        return run_key(setting, READ)

    def _start(self, sample: Sample, causes: int, seed: int) -> Form:
        if not self.start:
            return constant(np.zeros(causes))
        regression, setting = self.start
        return chain(regression.basis.form, regression.parts(sample, setting, seed)[0])


class _Run:
    """One cause's trees. The ensemble's sums are the scores plus, for training rows, the log baseline."""

    def __init__(
        self, binned: BinnedSample, cause: PartialLikelihood, start: Floats, rules: Rules, seed: int
    ) -> None:
        objective = Objective(POISSON, cause.y, np.ones(len(cause.y)))
        self.ensemble = Ensemble(
            binned, objective, rules._replace(lowest=-LONGEST_STEP, highest=LONGEST_STEP), seed
        )
        self.ensemble.sums[0] = start
        self.cause, self.log_baseline = cause, np.zeros(len(start))
        self.batches: list[Batch] = []

    def scores_after(self, trees: int) -> Floats:
        sums, rows = self.ensemble.sums[0], len(self.cause.y)
        while self.ensemble.trees < trees:
            since = self.ensemble.trees % ROUNDS_ON_ONE_BASELINE
            if not since:
                scores = sums[:rows] - self.log_baseline[:rows]
                sums[:rows] = np.log(self.cause.evaluate(scores).expected / self.cause.mass + 1e-30)
                self.log_baseline[:rows] = sums[:rows] - scores
            self.batches += self.ensemble.grow_to(
                min(trees, self.ensemble.trees + ROUNDS_ON_ONE_BASELINE - since)
            )
        return sums - self.log_baseline
