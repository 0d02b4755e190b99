"""Columns as ranks among their distinct values, for learners that consider every possible cut."""

from dataclasses import dataclass

import numpy as np

from sequela.core.arrays import Floats, Ints, Ints32
from sequela.core.compiled import bare_kernel
from sequela.data.sample import Sample
from sequela.model.forms.questions import Indices

_SCATTER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Ranks:
    ranks: Ints32
    """p × n: a number's rank among its column's distinct values, or a category's code; −1 for a blank."""
    starts: Ints
    values: Floats
    """Rank r of column j stands for values[starts[j] + r]."""
    by_column: Floats
    """The transpose of x."""


def rank_columns(sample: Sample) -> Ranks:
    by_column = np.array(sample.x.T, order="C")
    ranks, found = np.empty(by_column.shape, dtype=np.int32), np.empty(len(sample))
    table_bits = (2 * len(sample)).bit_length()
    values = []
    for cells, ranked, codes in zip(by_column, ranks, sample.codes.tolist(), strict=True):
        if codes:
            ranked[:], distinct = np.fmax(cells, -1), np.arange(float(codes))
        else:
            # Hashing is several times faster than sorting every cell, as clinical values repeat.
            count = _number_values(cells, np.zeros(1 << table_bits, np.uint32), table_bits, found, ranked)
            order = found[:count].argsort()
            rank_of = np.full(count + 1, -1, dtype=np.int32)
            rank_of[order + 1] = np.arange(count)
            ranked[:], distinct = rank_of.take(ranked), found[order]
        values.append(distinct)
    starts = np.cumsum([0, *map(len, values)], dtype=np.int64)
    return Ranks(ranks, starts, np.concatenate([[], *values]), by_column)


@bare_kernel
def _number_values(cells: Floats, table: Indices, table_bits: int, found: Floats, numbers: Ints32) -> int:
    """Number the distinct values from 1 as they are `found`, and count them. A blank is 0."""
    count, shift, last = 0, np.uint64(64 - table_bits), np.uint64(len(table) - 1)
    for row in range(len(cells)):
        value = cells[row] + 0.0  # −0 and 0 must hash alike.
        if np.isnan(value):
            numbers[row] = 0
            continue
        bits = np.float64(value).view(np.uint64)
        slot = ((bits ^ (bits >> np.uint64(32))) * _SCATTER) >> shift
        while table[slot] and found[table[slot] - np.uint64(1)] != value:
            slot = (slot + np.uint64(1)) & last
        if not table[slot]:
            found[count], table[slot] = value, count + 1
            count += 1
        numbers[row] = table[slot]
    return count
