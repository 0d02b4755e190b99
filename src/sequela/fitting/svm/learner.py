"""The radial support vector machine as a classifier."""

from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats, Floats32, Ints
from sequela.core.errors import LearnerError
from sequela.data.sample import Sample
from sequela.fitting.copies import merge_copies
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.logistic import fit_logistic
from sequela.fitting.preparation import Design, dummies, fill, prepare, standardise
from sequela.fitting.svm.solver import solve
from sequela.fitting.weighed import weighed_rows
from sequela.model.forms.form import Form, chain
from sequela.model.forms.kernel_expansion import KernelExpansion, squared_distances
from sequela.model.forms.linear import Link, line

# Rows of the kernel matrix made at once, so that they stay in the processor's cache.
BLOCK_ROWS = 32
# Smaller kernel values change nothing, and single precision is slow near its limit.
LEAST_EXPONENT = np.float32(-50)


@dataclass(frozen=True)
class RadialSVM(Learner):
    """Settings: `sigma` in exp(−sigma × squared distance), on standardised dummies, and `cost`.

    `fit` and `search` give decision values, and `calibration` the sigmoid that makes risks of them.
    A row's coefficient is bounded by cost × count × weight. Blanks become the mean or the commonest level.
    """

    most_rows: int = 3000
    """The most distinct rows fitted. Time and memory grow with the square."""
    tolerance: float = 0.001
    most_steps_per_row: int = 100

    name = "svm"
    title = "Support vector machine"

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        x = _standardised(sample).sample.x
        one, other = rng.choice(len(x), (2, max(len(x) // 2, 100)), p=sample.counts / sample.counts.sum())
        distances = ((x[one] - x[other]) ** 2).sum(axis=1)
        if not distances.any():
            raise LearnerError("its predictors are the same in all rows")
        low, high = -np.log(np.quantile(distances[distances > 0], [0.9, 0.1]))
        sigmas = np.exp(rng.uniform(low - 0.75 * (high - low), high + 0.75 * (high - low), count))
        costs = 2 ** rng.uniform(-5, 10, count)
        return [
            {"sigma": float(f"{sigma:.4g}"), "cost": float(f"{cost:.4g}")}
            for sigma, cost in zip(sigmas, costs, strict=True)
        ]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        return _Problem(self, sample, seed).fit(setting)

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        """The settings share one choice of rows and their distances."""
        problem = _Problem(self, sample, seed)
        forms = [problem.fit(setting).form for setting in settings]
        return Search.of(forms, new_x)

    def calibration(self, sample: Sample, held_out: Floats) -> Form:
        """Platt's sigmoid, with his targets just inside 0 and 1."""
        cases, controls = sample.counts @ sample.y, sample.counts @ (1 - sample.y)
        targets = np.where(sample.y == 1, (cases + 1) / (cases + 2), 1 / (controls + 2))
        repeats = len(held_out)
        beta, _ = fit_logistic(
            held_out.reshape(-1, 1), np.tile(targets, repeats), np.tile(sample.mass, repeats)
        )
        return chain(line(beta[1:], beta[0]), Link("logistic"))


class _Problem:
    """The rows that are fitted, and their distances."""

    def __init__(self, options: RadialSVM, sample: Sample, seed: int) -> None:
        distinct = merge_copies(weighed_rows(sample))
        if np.ptp(distinct.y) == 0:
            raise LearnerError("its rows all have the same outcome")
        design = _standardised(distinct)
        kept, self.mass = _capped(distinct, options.most_rows, np.random.default_rng(seed))
        self.options, self.preparation = options, design.form
        self.x, self.labels = design.sample.x[kept], 2 * distinct.y[kept] - 1
        self.notes: tuple[str, ...] = ()
        if len(kept) < len(distinct):
            self.notes = (
                f"The support vector machine was fitted to {len(kept):,} of the {len(distinct):,} distinct "
                "training rows, drawn at random within each outcome.",
            )
        self.distances, self.gram = np.empty((2, len(kept), len(kept)), np.float32)
        for start in range(0, len(kept), 8 * BLOCK_ROWS):
            rows = slice(start, start + 8 * BLOCK_ROWS)
            self.distances[rows] = squared_distances(self.x[rows], self.x)

    def fit(self, setting: Setting) -> Fitted:
        sigma, options = float(setting["sigma"]), self.options
        bounds, most_steps = setting["cost"] * self.mass, options.most_steps_per_row * max(len(self.x), 1000)
        solution = solve(self._gram(sigma), self.labels, bounds, options.tolerance, most_steps)
        support = solution.coefficients != 0
        expansion = KernelExpansion(
            self.x[support], solution.coefficients[support], sigma, solution.intercept
        )
        stopped = f"The support vector machine stopped short of its tolerance after {most_steps:,} steps."
        return Fitted(
            chain(self.preparation, expansion), notes=self.notes + (stopped,) * (not solution.converged)
        )

    def _gram(self, sigma: float) -> Floats32:
        for start in range(0, len(self.gram), BLOCK_ROWS):
            block = self.gram[start : start + BLOCK_ROWS]
            np.multiply(self.distances[start : start + BLOCK_ROWS], np.float32(-sigma), out=block)
            np.exp(np.maximum(block, LEAST_EXPONENT, out=block), out=block)
        return self.gram


def _standardised(sample: Sample) -> Design:
    return prepare(sample, fill, dummies, standardise)


def _capped(sample: Sample, most_rows: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """The rows kept, and their masses.

    The rarer class, whose rows say most, gets up to half the places. Each class keeps its share of the mass.
    """
    if len(sample) <= most_rows:
        return np.arange(len(sample)), sample.mass
    rare, common = sorted((np.flatnonzero(sample.y == label) for label in (0, 1)), key=len)
    places = min(len(rare), most_rows // 2)
    kept, masses = [], []
    for rows, size in ((rare, places), (common, most_rows - places)):
        kept.append(rng.choice(rows, size, replace=False))
        masses.append(sample.mass[kept[-1]] * sample.mass[rows].sum() / sample.mass[kept[-1]].sum())
    return np.concatenate(kept), np.concatenate(masses) * most_rows / len(sample)
