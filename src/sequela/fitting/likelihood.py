"""What differs between a linear and a logistic regression, for solvers that serve both."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.compiled import bare_kernel, inlined
from sequela.data.sample import Sample
from sequela.model.forms.form import BLOCK_ROWS, Chain, chain
from sequela.model.forms.linear import Link, logit


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Half the squared error of a score, or the log loss of a risk, as a function of the linear score."""

    y: Floats
    mass: Floats
    is_risk: bool

    @classmethod
    def of(cls, sample: Sample) -> Self:
        return cls(sample.y, sample.mass, sample.outcome.is_risk)

    @cached_property
    def mean(self) -> float:
        return float(self.mass @ self.y / self.mass.sum())

    @cached_property
    def variance(self) -> float:
        return float(self.mass @ (self.y - self.mean) ** 2 / self.mass.sum())

    @property
    def is_constant(self) -> bool:
        return not np.ptp(self.y[self.mass > 0])

    @property
    def null_score(self) -> float:
        """The best constant; for rows of one class, that with half a row of the other."""
        half_a_row = 0.5 / (len(self.y) + 1) if self.is_constant else 0
        return float(logit(np.clip(self.mean, half_a_row, 1 - half_a_row))) if self.is_risk else self.mean

    @property
    def link(self) -> Chain:
        """From linear scores to predictions."""
        return chain(Link("logistic")) if self.is_risk else chain()

    def derivatives(self, scores: Floats) -> tuple[Floats, Floats]:
        """Each row's downhill slope and curvature."""
        slopes, curvatures = np.empty((2, len(scores)))
        _differentiate(self.y, self.mass, scores, self.is_risk, slopes, curvatures)
        return slopes, curvatures


@inlined
def slope_and_curvature(y: float, mass: float, score: float, is_risk: bool) -> tuple[float, float]:
    if not is_risk:
        return mass * (y - score), mass
    risk = 1 / (1 + math.exp(-max(score, -700.0)))
    return mass * (y - risk), mass * max(risk * (1 - risk), 1e-6)


@bare_kernel
def _differentiate(
    y: Floats, mass: Floats, scores: Floats, is_risk: bool, slopes: Floats, curvatures: Floats
) -> None:
    for row in range(len(scores)):
        slopes[row], curvatures[row] = slope_and_curvature(y[row], mass[row], scores[row], is_risk)


def centred_gram(x: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted cross-products of columns about their weighted means, and those means."""
    means = weights.dot(x) / weights.sum()
    gram = np.zeros((x.shape[1], x.shape[1]))
    for start in range(0, len(x), BLOCK_ROWS):
        block = x[start : start + BLOCK_ROWS] - means
        block *= np.sqrt(weights[start : start + BLOCK_ROWS, None])
        gram += block.T @ block
    return gram, means
