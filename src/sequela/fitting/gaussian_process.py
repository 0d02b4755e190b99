"""The posterior mean of a Gaussian process with a radial kernel, a constant mean and white noise."""

from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats
from sequela.core.errors import LearnerError
from sequela.data.sample import Sample
from sequela.fitting.learner import Fitted, Learner, Search, Setting
from sequela.fitting.preparation import fill, one_hot, prepare, unit_range
from sequela.fitting.shifted_systems import solve_shifted
from sequela.fitting.weighed import weighed_rows
from sequela.model.forms.form import chain
from sequela.model.forms.kernel_expansion import KernelExpansion, radial_sums, squared_distances

# A grid, so that settings share kernel matrices.
LENGTH_SCALES = (0.25, 0.5, 1.0, 2.0, 4.0)


@dataclass(frozen=True)
class GaussianProcess(Learner):
    """On columns scaled from 0 to 1.

    A setting's "length_scale" is in units of the root mean square distance between two rows, so that it
    means the same for any number of columns. Its "noise" is a variance, relative to the signal's.
    """

    name = "gaussian_process"
    title = "Gaussian process"

    most_rows: int = 2000
    """Time and memory grow with the square of the rows or faster, so a larger sample is cut at random."""

    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        return [
            {"length_scale": float(rng.choice(LENGTH_SCALES)), "noise": 10 ** rng.uniform(-2.5, 1)}
            for _ in range(count)
        ]

    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted:
        search = self.search(sample, [setting], sample.x[:0], seed)
        assert search.form
        cap = f"The Gaussian process was fitted to a random {self.most_rows:,} of the {len(sample):,} rows."
        return Fitted(search.form(0), notes=(cap,) if len(sample) > self.most_rows else ())

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        sample = weighed_rows(sample).at_most(self.most_rows, np.random.default_rng(seed))
        design = prepare(sample, fill, one_hot, unit_range)
        x, new_x, mean = design.sample.x, design.form(new_x), float(np.average(sample.y, weights=sample.mass))
        distances = squared_distances(x, x)
        typical = sample.counts @ distances @ sample.counts / sample.counts.sum() ** 2 or 1.0
        forms: dict[int, KernelExpansion] = {}
        predictions = np.empty((len(settings), len(new_x), 1))
        kernel = np.empty_like(distances)
        for length in {setting["length_scale"] for setting in settings}:
            alike = [k for k, setting in enumerate(settings) if setting["length_scale"] == length]
            sigma = float(1 / (2 * length**2 * typical))
            np.exp(np.multiply(distances, -sigma, out=kernel), out=kernel)
            solved = _solve(kernel, [settings[k]["noise"] for k in alike], sample.mass, sample.y - mean)
            forms |= {k: KernelExpansion(x, one, sigma, mean) for k, one in zip(alike, solved, strict=True)}
            predictions[alike, :, 0] = radial_sums(new_x, x, solved.T, sigma).T + mean
        return Search(predictions, lambda k: chain(design.form, forms[k]))


def _solve(kernel: Floats, noises: list[float], mass: Floats, residuals: Floats) -> Floats:
    """The coefficients under each noise. The kernel is overwritten."""
    # A row's noise is noise / mass. Scaled so, all rows have the same, and settings differ by a shift alone.
    roots = np.sqrt(mass)
    kernel *= roots
    kernel *= roots[:, None]
    try:
        return solve_shifted(kernel, roots * residuals, noises) * roots
    except np.linalg.LinAlgError as error:
        raise LearnerError("its covariance matrix is singular; it needs more noise") from error
