"""Linear maps and links. A network is a chain of these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats
from sequela.data.outcomes import SMALLEST_RISK
from sequela.model.forms.exponential import tanh
from sequela.model.forms.form import Chain, Form, Select, chain, require


@stored
@dataclass(frozen=True, eq=False)
class Linear(Form):
    keeps_order = True

    coefficients: Floats
    """p × k."""
    intercepts: Floats

    def __call__(self, x: Floats) -> Floats:
        # Unlike `@`, `dot` releases the GIL however short its result.
        out = self.coefficients.T.dot(x.T).T if x.flags.fnc else x.dot(self.coefficients)
        out += self.intercepts
        return out

    def width(self, inputs: int) -> int:
        shape = (inputs, *self.intercepts.shape)
        require(len(shape) == 2 and self.coefficients.shape == shape, "a linear model's coefficients")
        return shape[1]


def line(coefficients: Floats, intercept: float) -> Linear:
    """A linear form with one output."""
    return Linear(np.array(coefficients, dtype=float).reshape(-1, 1), np.array([float(intercept)]))


def constant(values: Floats) -> Chain:
    return chain(Select(np.empty(0, dtype=np.int64)), Linear(np.empty((0, len(values))), values))


def logistic(x: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.maximum(x, -700)))


def logit(risk: Floats) -> Floats:
    risk = np.clip(risk, SMALLEST_RISK, 1 - SMALLEST_RISK)
    return np.log(risk / (1 - risk))


LinkName = Literal["logistic", "logit", "tanh", "relu", "running maximum"]
_LINKS: dict[LinkName, Callable[[Floats], Floats]] = {
    "logistic": logistic,
    "logit": logit,
    "tanh": tanh,
    "relu": lambda x: np.maximum(x, 0),
    "running maximum": lambda x: np.maximum.accumulate(x, axis=1),
}


@stored
@dataclass(frozen=True, eq=False)
class Link(Form):
    """A fixed function of each value. The running maximum keeps risks from falling across horizons."""

    keeps_order = True

    name: LinkName

    def __call__(self, x: Floats) -> Floats:
        return _LINKS[self.name](x)

    def width(self, inputs: int) -> int:
        return inputs
