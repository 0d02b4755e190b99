"""Any yes/no learner as a learner of time to event."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.sample import Sample
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.survival.causes import follow_up
from sequela.fitting.weighed import weighed_rows
from sequela.model.forms.form import Form, Join, chain
from sequela.model.forms.linear import Link, constant

NEVER_FALLING = Link("running maximum")


class CensoringWeighted(Learner):
    """One fit of "the event by this horizon" for each horizon, under censoring weights.

    A horizon by which no row has the event, or all have, gets that constant.
    """

    def __init__(self, learner: Learner) -> None:
        self.learner, self.name = learner, f"weighted_{learner.name}"
        self.title = f"{learner.title}, with censoring weights"

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return self.learner.settings(_by_horizon(sample)[-1], count, rng)

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        fits = [
            self.learner.fit(rows, setting, seed) if np.ptp(rows.y) else Fitted(constant(rows.y[:1]))
            for rows in _by_horizon(sample)
        ]
        return replace(fits[-1], form=_joined([fitted.form for fitted in fits]))

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        searches = [self._search(rows, settings, new_x, seed) for rows in _by_horizon(sample)]
        risks = np.maximum.accumulate(np.concatenate([one.predictions for one in searches], axis=2), axis=2)
        makers = [one.form for one in searches if one.form]
        if len(makers) < len(searches):
            return Search(risks)
        return Search(risks, lambda k: _joined([make(k) for make in makers]))

    def shared_work(self, setting: Setting) -> Hashable:
        return self.learner.shared_work(setting)

    def _search(self, rows: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        if np.ptp(rows.y):
            return self.learner.search(rows, settings, new_x, seed)
        form = constant(rows.y[:1])
        return Search(np.full((len(settings), len(new_x), 1), rows.y[0]), lambda _: form)


def _by_horizon(sample: Sample) -> list[Sample]:
    outcome = follow_up(sample)
    return [
        weighed_rows(replace(sample, outcome=outcome.by_horizon(k))) for k in range(len(outcome.horizons))
    ]


def _joined(forms: list[Form]) -> Form:
    return forms[0] if len(forms) == 1 else chain(Join(tuple(forms)), NEVER_FALLING)
