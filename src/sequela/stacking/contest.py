"""The terms on which candidates are compared."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sequela.core.seeds import derive_seed
from sequela.data.folds import Fold
from sequela.data.sample import Sample


@dataclass(frozen=True, eq=False)
class Contest:
    """All candidates see the same folds and the same upsampled rows."""

    folds: list[Fold]
    criterion: Literal["loss", "auc"] = "loss"
    upsample_seed: int | None = None
    """Given a seed, the rarer class is upsampled in each fold's training part and in the final fit."""
    race: bool = False
    """Drop clearly beaten settings after a few folds."""

    def training_rows(self, sample: Sample, fold: int | None) -> Sample:
        rows = sample if fold is None else sample.take(self.folds[fold].train)
        if self.upsample_seed is None:
            return rows
        return upsample(rows, np.random.default_rng(derive_seed(self.upsample_seed, str(fold))))


def upsample(sample: Sample, rng: np.random.Generator) -> Sample:
    """Keep every row, and draw rows of the rarer class with replacement until the classes are equal."""
    sizes = np.bincount(sample.y.astype(np.int64), sample.counts, 2)
    if not sizes.all():
        return sample
    rare = sample.counts * (sample.y == sizes.argmin())
    return sample.counted(sample.counts + rng.multinomial(int(np.ptp(sizes)), rare / rare.sum()))
