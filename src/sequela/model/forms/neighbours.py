"""The mean outcome of the nearest training rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import vector_kernel
from sequela.model.forms.form import Form, require

Metric = Literal["euclidean", "manhattan"]


@stored
@dataclass(frozen=True, eq=False)
class Neighbours(Form):
    """Of rows at one distance, the earlier is the nearer."""

    keeps_rows = True

    columns: Floats
    """p × n: the training rows, transposed so that distances vectorise."""
    outcomes: Floats
    weights: Floats
    count: int
    metric: Metric
    by_distance: bool
    """Weigh a neighbour by one over its distance. Exact matches, if any, then take all the weight."""

    def __call__(self, x: Floats) -> Floats:
        return self.mean_of(*self.nearest(x))

    def nearest(self, x: Floats) -> tuple[Ints, Floats]:
        """Each row's neighbours and their distances, the nearest first."""
        rows = np.zeros((len(x), self.count), dtype=np.int64)
        distances = np.full(rows.shape, np.inf)
        squared = self.metric == "euclidean"
        _find_nearest(x, self.columns, squared, np.empty(len(self.outcomes)), rows, distances)
        return rows, np.sqrt(distances) if squared else distances

    def mean_of(self, rows: Ints, distances: Floats) -> Floats:
        """The prediction, from a list of neighbours that may be longer than this form needs."""
        rows, distances = rows[:, : self.count], distances[:, : self.count]
        weights = self.weights[rows]
        if self.by_distance:
            weights /= np.clip(distances, 1e-100, 1e100)
        return ((weights * self.outcomes[rows]).sum(axis=1) / weights.sum(axis=1))[:, None]

    def width(self, inputs: int) -> int:
        require(self.outcomes.ndim == 1 and self.weights.shape == self.outcomes.shape, "the neighbours")
        require(self.columns.shape == (inputs, len(self.outcomes)), "the neighbours' rows")
        require(1 <= self.count <= len(self.outcomes), "the numbers of neighbours and rows")
        return 1


@vector_kernel
def _find_nearest(
    x: Floats, columns: Floats, squared: bool, sums: Floats, rows: Ints, distances: Floats
) -> None:
    last = rows.shape[1] - 1
    for new in range(len(x)):
        for row in range(len(sums)):
            sums[row] = 0.0
        for j in range(len(columns)):
            value = x[new, j]
            for row in range(len(sums)):
                gap = abs(columns[j, row] - value)
                sums[row] += gap * gap if squared else gap
        for row in range(len(sums)):
            if sums[row] < distances[new, last]:
                place = min(row, last)
                while place > 0 and sums[row] < distances[new, place - 1]:
                    distances[new, place], rows[new, place] = distances[new, place - 1], rows[new, place - 1]
                    place -= 1
                distances[new, place], rows[new, place] = sums[row], row
