"""Rows that are equal in every way, as one row with a count."""

from dataclasses import replace

import numpy as np

from sequela.data.sample import Sample


def merge_copies(sample: Sample) -> Sample:
    """Each distinct row is then its own patient, in an order set by the values alone."""
    cells = np.column_stack([sample.x, sample.y, sample.weights])
    whole_rows = cells.view(f"V{cells.strides[0]}")[:, 0]
    _, first, copy_of = np.unique(whole_rows, return_index=True, return_inverse=True)
    counts = np.bincount(copy_of, sample.counts).astype(np.int64)
    return replace(sample.take(first), counts=counts, groups=np.arange(len(first)))
