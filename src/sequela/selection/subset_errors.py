"""The wrappers' score: a small network's cross-validated error on a subset of the columns."""

from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.data.folds import Fold
from sequela.data.sample import Sample
from sequela.fitting.network.objective import Tiles
from sequela.fitting.network.training import Training, Weights, tile, train_on_subsets
from sequela.fitting.preparation import standardise
from sequela.runner.runner import Runner
from sequela.selection.wrappers import Subset

UNITS = 4
STARTING_RANGE = 0.3
TRAINING = Training("squared", "tanh", decay=5.0, steps=15)
SUBSETS_PER_TASK = 16


@dataclass(frozen=True, eq=False)
class _FoldRows:
    train: Tiles
    held_out_columns: Floats
    """p × rows."""
    y: Floats
    shares: Floats
    """Each held-out row's share of the whole sample's mass."""


class SubsetErrors:
    """Mean squared errors as shares of the outcome's variance, remembered so that three searches share them.

    Every subset meets the same folds, and a column always starts from the same weights. So a subset's error
    is repeatable, and two subsets differ by their columns, not by their luck.
    """

    def __init__(self, sample: Sample, folds: list[Fold], runner: Runner) -> None:
        x, shares = standardise(sample).sample.x, sample.mass / sample.mass.sum()
        y = sample.y - shares @ sample.y
        y /= np.sqrt(shares @ y**2) or 1.0
        self.folds = [
            _FoldRows(tile(x[train], y[train], sample.mass[train]), x[rest].T.copy(), y[rest], shares[rest])
            for train, rest in ((fold.train, fold.held_out) for fold in folds)
        ]
        self.start = Weights.uniform(x.shape[1], UNITS, STARTING_RANGE, runner.rng("starting weights"))
        self.runner = runner
        self.known: dict[Subset, float] = {}

    def __call__(self, subsets: list[Subset]) -> list[float]:
        if new := [subset for subset in subsets if subset not in self.known]:
            columns = np.array([sorted(subset) for subset in new], dtype=np.int64)
            tasks = {str(k): columns[k : k + SUBSETS_PER_TASK] for k in range(0, len(new), SUBSETS_PER_TASK)}
            # The searches stop at a point unknown beforehand, but seldom pass p²/2 subsets.
            scope = self.runner.scope(
                f"from subset {len(self.known)}", 2 * len(new) / self.start.hidden.shape[1] ** 2
            )
            errors = scope.map(_cross_validate, (self.folds, self.start), tasks)
            self.known.update(zip(new, np.concatenate(list(errors.values())).tolist(), strict=True))
        return [self.known[subset] for subset in subsets]


def _cross_validate(shared: tuple[list[_FoldRows], Weights], subsets: Ints, _: int) -> Floats:
    folds, start = shared
    errors = np.zeros(len(subsets))
    for fold in folds:
        hidden, output = train_on_subsets(fold.train, subsets, start, TRAINING)
        activities = np.tanh(hidden[..., 1:] @ fold.held_out_columns[subsets] + hidden[..., :1])
        predictions = np.einsum("su,sur->sr", output[:, 1:], activities) + output[:, :1]
        errors += (predictions - fold.y) ** 2 @ fold.shares
    return errors
