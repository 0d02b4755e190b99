"""The mean outcome of the nearest training rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import vector_kernel
from sequela.model.forms.form import Form, require

Metric = Literal["euclidean", "manhattan"]
# These training rows stay in the processor's cache while every new row is compared with them.
ROWS_AT_ONCE = 2048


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
        _find_nearest(x, self.columns, squared, np.empty(ROWS_AT_ONCE), rows, distances)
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
    for first in range(0, columns.shape[1], len(sums)):
        size = min(len(sums), columns.shape[1] - first)
        for new in range(len(x)):
            for row in range(size):
                sums[row] = 0.0
            for j in range(len(columns)):
                value, cells = x[new, j], columns[j, first : first + size]
                for row in range(size):
                    gap = abs(cells[row] - value)
                    sums[row] += gap * gap if squared else gap
            near, found = distances[new], rows[new]
            for row in range(size):
                if sums[row] < near[last]:
                    place = min(first + row, last)
                    while place > 0 and sums[row] < near[place - 1]:
                        near[place], found[place] = near[place - 1], found[place - 1]
                        place -= 1
                    near[place], found[place] = sums[row], first + row
