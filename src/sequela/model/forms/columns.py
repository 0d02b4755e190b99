"""Forms that translate between two column dictionaries."""

from dataclasses import dataclass

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.data.limits import MOST_COLUMNS
from sequela.model.forms.form import Form, require, within


@stored
@dataclass(frozen=True, eq=False)
class Relabel(Form):
    """In each of these category columns, code c becomes codes[c]."""

    columns: Ints
    codes: tuple[Floats, ...]

    def __call__(self, x: Floats) -> Floats:
        x = x.copy() if self.codes else x
        for column, codes in zip(self.columns, self.codes, strict=True):
            known = ~np.isnan(x[:, column])
            x[known, column] = codes.take(x[known, column].astype(np.int64), mode="clip")
        return x

    def width(self, inputs: int) -> int:
        require(self.columns.shape == (len(self.codes),) and within(self.columns, 0, inputs), "the labels")
        require(all(codes.ndim == 1 and len(codes) for codes in self.codes), "the labels")
        return inputs


@stored
@dataclass(frozen=True, eq=False)
class Widen(Form):
    """Put the inputs at these positions among zeros, so that a model asks only for the columns it uses."""

    positions: Ints
    outputs: int

    def __call__(self, x: Floats) -> Floats:
        wide = np.zeros((len(x), self.outputs))
        wide[:, self.positions] = x
        return wide

    def width(self, inputs: int) -> int:
        fits = self.positions.shape == (inputs,) and within(self.positions, 0, self.outputs)
        require(fits and 0 <= self.outputs <= MOST_COLUMNS, "the model's columns")
        return self.outputs
