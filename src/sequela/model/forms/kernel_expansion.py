"""A weighted sum of radial kernels: the form of a Gaussian process and of a support vector machine."""

from dataclasses import dataclass

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats
from sequela.model.forms.form import Form, require

# New rows × stored rows held at once, so that the kernel values stay in the processor's cache.
BLOCK_CELLS = 1 << 17


def squared_distances(x: Floats, rows: Floats) -> Floats:
    """len(x) × len(rows), by one matrix product. The inputs should be centred or of about unit size."""
    distances = x @ rows.T
    distances *= -2
    distances += np.einsum("ij,ij->i", x, x)[:, None]
    distances += np.einsum("ij,ij->i", rows, rows)
    return np.maximum(distances, 0, out=distances)


def radial_sums(x: Floats, rows: Floats, coefficients: Floats, sigma: float) -> Floats:
    """The kernel between `x` and `rows`, times a matrix of coefficients."""
    sums = np.empty((len(x), coefficients.shape[1]))
    block = max(BLOCK_CELLS // max(len(rows), 1), 64)
    for start in range(0, len(x), block):
        values = squared_distances(x[start : start + block], rows)
        values *= -sigma
        sums[start : start + block] = np.exp(values, out=values) @ coefficients
    return sums


@stored
@dataclass(frozen=True, eq=False)
class KernelExpansion(Form):
    """intercept + Σ coefficients[i] × exp(−sigma × ‖x − rows[i]‖²)."""

    keeps_rows = True

    rows: Floats
    coefficients: Floats
    sigma: float
    intercept: float

    def __call__(self, x: Floats) -> Floats:
        return radial_sums(x, self.rows, self.coefficients[:, None], self.sigma) + self.intercept

    def width(self, inputs: int) -> int:
        fits = self.coefficients.ndim == 1 and self.rows.shape == (len(self.coefficients), inputs)
        require(fits, "a kernel expansion's rows")
        return 1
