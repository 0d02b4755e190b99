"""Filling each blank with a value from the patient's own group, such as a cancer type, age band and sex."""

from dataclasses import dataclass

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.model.forms.form import Form, require


@stored
@dataclass(frozen=True, eq=False)
class KeyColumn:
    """A column that divides each group of the keys before it into bands."""

    column: int
    cuts: Floats
    """A value at or above a cut lies in a later band. A category has a cut before each code."""

    def labels(self, x: Floats, groups: Ints) -> Ints:
        """A number for each pair of group and band; −1 for a row without a group or with a blank key."""
        values = x[:, self.column]
        labels = groups * (len(self.cuts) + 1) + np.searchsorted(self.cuts, values, side="right")
        return np.where((groups < 0) | np.isnan(values), -1, labels)


@stored
@dataclass(frozen=True, eq=False)
class Groups:
    """The groups that training rows formed on one key and all those before it."""

    key: KeyColumn
    labels: Ints
    """In rising order."""
    values: Floats
    """groups × p. NaN where nobody in the group has a value."""

    def find(self, x: Floats, wider_groups: Ints) -> Ints:
        """Each row's group, or −1."""
        labels = self.key.labels(x, wider_groups)
        return np.where(np.isin(labels, self.labels), np.searchsorted(self.labels, labels), -1)


@stored
@dataclass(frozen=True, eq=False)
class GroupFill(Form):
    """A blank takes the value of the narrowest group that has one. Without any it stays blank."""

    # The mean of a group of one is that patient's value.
    keeps_rows = True

    depths: tuple[Groups, ...]

    def __call__(self, x: Floats) -> Floats:
        filled = x.copy()
        rows, columns = np.nonzero(np.isnan(x))
        groups = np.zeros(len(x), dtype=np.int64)
        for depth in self.depths if len(rows) else ():
            groups = depth.find(x, groups)
            rows, columns = rows[groups[rows] >= 0], columns[groups[rows] >= 0]
            values = depth.values[groups[rows], columns]
            filled[rows, columns] = np.where(np.isnan(values), filled[rows, columns], values)
        return filled

    def width(self, inputs: int) -> int:
        for depth in self.depths:
            require(0 <= depth.key.column < inputs and depth.key.cuts.ndim == 1, "the keys of the groups")
            require(depth.labels.ndim == 1 and (np.diff(depth.labels) > 0).all(), "the groups")
            require(depth.values.shape == (len(depth.labels), inputs), "the groups' means")
        return inputs
