"""Columns as ranks among their distinct values, for learners that consider every possible cut."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sequela.core.arrays import Floats, Ints, Ints32
from sequela.data.sample import Sample


@dataclass(frozen=True, eq=False)
class Ranks:
    ranks: Ints32
    """p × n: a number's rank among its column's distinct values, or a category's code; −1 for a blank."""
    starts: Ints
    values: Floats
    """Rank r of column j stands for values[starts[j] + r]."""


def rank_columns(sample: Sample) -> Ranks:
    ranks = np.empty(sample.x.shape[::-1], dtype=np.int32)
    values = []
    for j, cells in enumerate(np.ascontiguousarray(sample.x.T)):
        if sample.codes[j]:
            ranks[j], distinct = np.where(np.isnan(cells), -1, cells), np.arange(float(sample.codes[j]))
        else:
            ranks[j], distinct = pd.factorize(cells, sort=True)
        values.append(distinct)
    return Ranks(ranks, np.cumsum([0, *map(len, values)], dtype=np.int64), np.concatenate([[], *values]))
