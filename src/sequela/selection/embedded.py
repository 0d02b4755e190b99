"""The embedded family: penalised regressions, each with its penalty chosen by cross-validation."""

from collections.abc import Callable

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.data.folds import Fold
from sequela.data.sample import Sample
from sequela.fitting.elastic_net import elastic_net_path
from sequela.fitting.moments import Moments
from sequela.fitting.preparation import keep
from sequela.selection.screening import most_relevant

# Shares of the least penalty that keeps no column.
SPARSE_PENALTIES = np.geomspace(1, 0.005, 40)
# Multiples of the columns' mean variance.
RIDGE_PENALTIES = np.geomspace(1e3, 1e-4, 40)

Path = Callable[[Moments], Floats]
"""The coefficients under each penalty: penalties × columns."""


class PenalisedFits:
    """The three selectors, on one set of covariances for each fold.

    A wide table is screened within each fold, or the screen's luck would pass for signal and weaken
    the penalty.
    """

    def __init__(self, sample: Sample, folds: list[Fold], most_columns: int) -> None:
        self.columns, self.moments = _screened(sample, most_columns)
        self.folds = []
        for fold in folds:
            columns, moments = _screened(sample.take(fold.train), most_columns)
            self.folds.append((moments, _only(sample.take(fold.held_out), columns)))

    def lasso(self) -> Ints:
        return self.columns[self.sparse_coefficients(ridge_share=0) != 0]

    def elastic_net(self) -> Ints:
        return self.columns[self.sparse_coefficients(ridge_share=1) != 0]

    def ridge(self) -> Ints:
        """Ridge sets nothing to zero, so it keeps the absolute coefficients at or above their mean."""
        penalties = RIDGE_PENALTIES * np.diag(self.moments.gram).mean()
        sizes = np.abs(self._best(lambda moments: moments.ridge(penalties)))
        return self.columns[(sizes >= sizes.mean()) & (sizes > 0)]

    def sparse_coefficients(self, ridge_share: float) -> Floats:
        """A share of 1 is scikit-learn's `l1_ratio=0.5` on an outcome of variance 1, whatever its unit."""
        l1 = SPARSE_PENALTIES * np.abs(self.moments.with_y).max()
        l2 = ridge_share * l1 / np.sqrt(self.moments.y_variance or 1.0)
        return self._best(lambda moments: elastic_net_path(moments.gram, moments.with_y, l1, l2))

    def _best(self, path: Path) -> Floats:
        errors = [
            rows.mass @ (moments.form(path(moments))(rows.x) - rows.y[:, None]) ** 2
            for moments, rows in self.folds
        ]
        return path(self.moments)[np.sum(errors, axis=0).argmin()]


def _screened(sample: Sample, most_columns: int) -> tuple[Ints, Moments]:
    columns = most_relevant(sample, most_columns)
    return columns, Moments.of(_only(sample, columns))


def _only(sample: Sample, columns: Ints) -> Sample:
    return sample if len(columns) == len(sample.columns) else keep(sample, columns).sample
