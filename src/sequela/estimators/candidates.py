"""Any scikit-learn estimator as a candidate of a stack."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, ParameterSampler

from sequela.core.arrays import Floats
from sequela.core.errors import InputError
from sequela.data.sample import Sample
from sequela.fitting.learner import Fitted, Learner, Setting
from sequela.fitting.preparation import fill, one_hot, prepare, standardise
from sequela.model.forms.form import Form, chain


@dataclass(frozen=True, eq=False)
class Foreign(Form):
    """A fitted scikit-learn estimator. It is code rather than data, so no model file can hold it."""

    name: str
    estimator: Any
    is_risk: bool

    def __call__(self, x: Floats) -> Floats:
        values = self.estimator.predict_proba(x)[:, 1] if self.is_risk else self.estimator.predict(x)
        return np.array(values, dtype=float).reshape(-1, 1)

    def width(self, inputs: int) -> int:
        return 1


class ScikitLearner(Learner):
    """The estimator sees standardised numbers: blanks filled, categories one-hot, counted rows repeated."""

    def __init__(self, name: str, estimator: Any, space: dict[str, Any] | None) -> None:
        self.name = self.title = name
        self.estimator, self.space = estimator, space or {}

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        if not any(hasattr(values, "rvs") for values in self.space.values()):
            count = min(count, len(ParameterGrid(self.space)))
        return list(ParameterSampler(self.space, count, random_state=int(rng.integers(2**31))))

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        design = prepare(sample, fill, one_hot, standardise)
        estimator = clone(self.estimator).set_params(**setting)
        unseeded = [
            key
            for key, value in estimator.get_params().items()
            if key.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, seed))
        rows = np.repeat(np.arange(len(sample)), sample.counts)
        estimator.fit(design.sample.x[rows], sample.y[rows])
        return Fitted(chain(design.form, Foreign(self.name, estimator, sample.outcome.is_risk)))


def as_learners(candidates: Sequence[tuple[str, Any, Any]] | None) -> list[Learner] | None:
    if candidates is None:
        return None
    if not candidates or any(not isinstance(one, tuple | list) or len(one) != 3 for one in candidates):
        raise InputError("Give `candidates` as a list of (name, estimator, search space).")
    if len({one[0] for one in candidates}) < len(candidates):
        raise InputError("Two candidates have the same name. Give each its own.")
    return [ScikitLearner(*one) for one in candidates]
