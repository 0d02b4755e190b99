"""Recognising a model's development patients in another file, without holding any of them.

Each distinct row adds ±1 to one of a few counters, chosen by a hash. Many shared rows make two sets of
counters agree, while one row is lost among the others in its counter.
"""

from dataclasses import dataclass

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints

ROWS_PER_COUNTER = 3
MOST_COUNTERS = 4096


@stored
@dataclass(frozen=True, eq=False)
class RowSketch:
    checksum: int
    """Of all the rows, in any order."""
    counters: Ints
    """Empty where rows repeat so often that strangers would match by chance."""


def sketch_rows(x: Floats, observed: Floats) -> RowSketch:
    hashes = _hash_rows(x, observed)
    distinct = np.unique(hashes)
    size = min(len(distinct) // ROWS_PER_COUNTER, MOST_COUNTERS) if len(distinct) > 0.9 * len(hashes) else 0
    return RowSketch(int(hashes.sum()), _count(distinct, size))


def shares_rows(sketch: RowSketch, x: Floats, observed: Floats) -> bool:
    """Whether these are the sketched rows, or clearly hold a sizeable part of them."""
    hashes = _hash_rows(x, observed)
    if int(hashes.sum()) == sketch.checksum:
        return True
    if not len(sketch.counters):
        return False
    theirs, ours = sketch.counters, _count(np.unique(hashes), len(sketch.counters))
    by_chance = np.sqrt(float(theirs @ theirs) * float(ours @ ours) / len(theirs))
    # A sum of squared counters estimates its number of rows, and the product the number of shared rows.
    return bool(theirs @ ours > max(4 * by_chance, 0.3 * min(theirs @ theirs, ours @ ours)))


def _hash_rows(x: Floats, observed: Floats) -> np.ndarray:
    hashes = np.zeros(len(x), dtype=np.uint64)
    for cells in (*x.T, observed):
        # Single precision forgives the last digits that saving in another format changes.
        hashes += np.nan_to_num(cells + 0.0, nan=-1e30).astype(np.float32).view(np.uint32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return hashes


def _count(hashes: np.ndarray, size: int) -> Ints:
    if not size:
        return np.empty(0, dtype=np.int64)
    counter = (hashes >> np.uint64(8)).astype(np.int64) % size
    return np.bincount(counter, np.where(hashes & np.uint64(1), 1, -1), size).astype(np.int64)
