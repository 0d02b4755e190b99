"""Means and covariances: all that a least-squares fit needs to know of its rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sequela.core.arrays import Floats
from sequela.data.sample import Sample
from sequela.fitting.likelihood import centred_gram
from sequela.model.forms.linear import Linear


@dataclass(frozen=True, eq=False)
class Moments:
    """Of numbers without blanks, each row counting by its mass. Covariances divide by the total mass."""

    x_means: Floats
    y_mean: float
    gram: Floats
    with_y: Floats
    y_variance: float

    @classmethod
    def of(cls, sample: Sample) -> Self:
        shares = sample.mass / sample.mass.sum()
        gram, x_means = centred_gram(sample.x, shares)
        y_mean = float(shares @ sample.y)
        y = sample.y - y_mean
        return cls(x_means, y_mean, gram, (shares * y) @ sample.x, float(shares @ y**2))

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats, Floats]:
        """The directions in which the rows vary: variances, axes (p × rank) and covariances with y."""
        variances, axes = np.linalg.eigh(self.gram)
        real = variances > 1e-11 * variances.max(initial=0.0)
        return variances[real], axes[:, real], self.with_y @ axes[:, real]

    def ridge(self, penalties: Floats) -> Floats:
        """For each penalty, the shortest b that minimises mean squared error + penalty × Σb²."""
        variances, axes, with_y = self.spectrum
        return with_y / (variances + penalties[:, None]) @ axes.T

    def form(self, coefficients: Floats) -> Linear:
        """One output for each row of coefficients, passing through the means."""
        return Linear(coefficients.T.copy(), self.y_mean - coefficients @ self.x_means)
