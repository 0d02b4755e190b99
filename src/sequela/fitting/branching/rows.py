"""Training rows, with each cell as the slot of its value."""

from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Bools, Bytes, Floats, Ints
from sequela.data.sample import Sample
from sequela.fitting.branching.ranks import rank_columns
from sequela.model.forms.questions import Indices


class Rows(NamedTuple):
    """Each column has a slot for blanks, then one for each distinct value or category code."""

    x: Floats
    by_column: Floats
    """The transpose of x."""
    slots: Indices
    """n × p."""
    slot_starts: Ints
    slot_values: Floats
    is_category: Bools
    levels: Ints
    """A category's codes, the one for any other label counting only if it occurs; 0 for a number."""
    y: Bytes
    counts: Floats
    mass: Floats
    """Count × weight, the weights having mean 1."""

    def class_weights(self) -> Floats:
        return np.bincount(self.y, self.mass, 2).astype(float)


def code_rows(sample: Sample) -> Rows:
    """No row may have a weight of zero."""
    ranked = rank_columns(sample)
    slot_starts = ranked.starts + np.arange(len(ranked.starts))
    slots = np.add(ranked.ranks.T, (slot_starts[:-1] + 1).astype(np.int32), order="C").view(np.uint32)
    has_other = ranked.ranks.max(axis=1) == sample.codes - 1
    counts = sample.counts.astype(float)
    return Rows(
        np.require(sample.x, requirements=["C", "W"]),  # Read-only rows would compile each kernel again.
        ranked.by_column,
        slots,
        slot_starts,
        np.insert(ranked.values, ranked.starts[:-1], np.nan),
        sample.codes > 0,
        np.maximum(sample.codes - 1 + has_other, 0) * (sample.codes > 0),
        sample.y.astype(np.uint8),
        counts,
        sample.mass * (counts.sum() / sample.mass.sum()),
    )
