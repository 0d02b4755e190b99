"""A forest for competing risks, with an Aalen–Johansen estimate in each leaf."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel
from sequela.data.outcomes import CENSORED, EVENT, Score
from sequela.data.sample import Sample
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.survival.causes import follow_up, subdistribution
from sequela.fitting.trees.forests import RandomForest
from sequela.model.forms.trees import Places, Trees


@dataclass(frozen=True, eq=False)
class CompetingRisksForest(Learner):
    """Trees split the residuals of Gray's test up to the last horizon, with the settings of `RandomForest`.

    A leaf's estimate uses all training rows that reach it, whether or not its tree was grown on them.
    """

    name: str = "risks_forest"
    title: str = "Competing-risks forest"

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return [setting | {"min_samples_leaf": 15} for setting in RandomForest().settings(sample, count, rng)]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        fitted = RandomForest().fit(_residuals(sample), setting, seed)
        return replace(fitted, form=_with_incidences(cast(Trees, fitted.form), sample))

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        grown = RandomForest().search(_residuals(sample), settings, new_x[:0], seed).form
        assert grown
        forms = [_with_incidences(cast(Trees, grown(k)), sample) for k in range(len(settings))]
        return Search.of(forms, new_x)


def _residuals(sample: Sample) -> Sample:
    hazard = subdistribution(sample, follow_up(sample).horizons[-1])
    return replace(sample, outcome=Score.of(hazard.derivatives(np.zeros(len(sample)))[0] / sample.counts))


def _with_incidences(trees: Trees, sample: Sample) -> Trees:
    outcome = follow_up(sample)
    # At a tied time, events come before censoring.
    order = np.lexsort((outcome.observed == CENSORED, outcome.time))
    status, counts = outcome.observed[order], sample.counts[order]
    periods = np.searchsorted(outcome.horizons, outcome.time[order])
    at_risk, free = np.zeros(len(trees.leaves)), np.ones(len(trees.leaves))
    steps = np.zeros((len(trees.leaves), len(outcome.horizons)))
    for leaves in trees.leaves_reached(sample.x[order]):
        _aalen_johansen(leaves, status, periods, counts, at_risk, free, steps)
    return replace(trees, leaves=np.minimum(steps.cumsum(axis=1), 1).astype(np.float32), base=0.0)


@bare_kernel
def _aalen_johansen(
    leaves: Places, status: Floats, periods: Ints, counts: Ints, at_risk: Floats, free: Floats, steps: Floats
) -> None:
    """Pass through rows in order of time, adding up each leaf's incidence in each period between horizons."""
    for row in range(len(leaves)):
        at_risk[leaves[row]] += counts[row]
    for row in range(len(leaves)):
        if periods[row] == steps.shape[1]:
            break
        leaf = leaves[row]
        share = free[leaf] * counts[row] / at_risk[leaf]
        steps[leaf, periods[row]] += share * (status[row] == EVENT)
        free[leaf] *= 1 - (status[row] != CENSORED) * counts[row] / at_risk[leaf]
        at_risk[leaf] -= counts[row]
