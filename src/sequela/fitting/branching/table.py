"""The table of each column's values by class, from which a node's splits are scored."""

from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Bytes, Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.fitting.branching.prefetch import prefetch
from sequela.fitting.branching.rows import Rows
from sequela.model.forms.questions import Indices
from sequela.model.forms.row_sets import RowSets, lowest_member

SLOTS_SCANNED_PER_ROW = 3
ROWS_AHEAD = 8


class Table(NamedTuple):
    """For column j, cells starts[j]:starts[j + 1] are the values present in a node, in rising order."""

    starts: Ints
    values: Floats
    cells: Floats
    """The weight of each of the two labels."""
    known: Floats
    """p × 2: the sums of each column's cells, which leave out blanks."""
    tally: Floats
    occupied: RowSets
    """A bit for each slot in use."""
    occupied_words: RowSets
    """A bit for each word of those bits that is not zero."""


def new_table(rows: Rows) -> Table:
    columns, slots = len(rows.by_column), len(rows.slot_values)
    return Table(
        np.zeros(columns + 1, dtype=np.int64),
        np.empty(slots + 1),
        np.empty((slots + 1, 2)),
        np.empty((columns, 2)),
        np.zeros((2, slots)),
        np.zeros(slots // 64 + 1, dtype=np.uint64),
        np.zeros(slots // 64**2 + 1, dtype=np.uint64),
    )


@inlined
def cell_span(table: Table, column: int) -> slice:
    return slice(table.starts[column], table.starts[column + 1])


@bare_kernel
def tabulate(rows: Rows, members: Indices, shares: Floats, labels: Bytes, mass: Floats, table: Table) -> None:
    """Fill the table from these rows, each weighing its share of its mass."""
    slots, tally, occupied, occupied_words = rows.slots, table.tally, table.occupied, table.occupied_words
    for i in range(len(members)):
        row, coming = members[i], slots[members[min(i + ROWS_AHEAD, len(members) - 1)]]
        prefetch(coming)
        prefetch(coming[-1:])
        of_label, weight = tally[labels[row]], shares[i] * mass[row]
        for slot in slots[row]:
            of_label[slot] += weight
    size = 0
    for j in range(slots.shape[1]):
        blank, stop = rows.slot_starts[j], rows.slot_starts[j + 1]
        tally[0, blank] = tally[1, blank] = 0.0
        if stop - blank <= SLOTS_SCANNED_PER_ROW * len(members):
            for slot in range(blank + 1, stop):
                size = _move(tally, slot, rows.slot_values, table.cells, table.values, size)
        else:  # Bitmaps sort a few rows' values without a visit to every slot.
            for row in members:
                _include(occupied, slots[row, j])
                _include(occupied_words, slots[row, j] >> 6)
            for page in range(blank >> 12, ((stop - 1) >> 12) + 1):
                words, occupied_words[page] = occupied_words[page], 0
                while words:
                    word = int(np.int64(lowest_member(page, words)))
                    bits, occupied[word] = occupied[word], 0
                    while bits:
                        slot = int(np.int64(lowest_member(word, bits)))
                        size = _move(tally, slot, rows.slot_values, table.cells, table.values, size)
                        bits &= bits - np.uint64(1)
                    words &= words - np.uint64(1)
        table.starts[j + 1] = size
        no = yes = 0.0
        for cell in table.cells[table.starts[j] : size]:
            no, yes = no + cell[0], yes + cell[1]
        table.known[j, 0], table.known[j, 1] = no, yes


@inlined
def _include(bitmap: RowSets, member: int) -> None:
    bitmap[np.uint64(member >> 6)] |= np.uint64(1) << np.uint64(member & 63)


@inlined
def _move(tally: Floats, slot: int, slot_values: Floats, cells: Floats, values: Floats, size: int) -> int:
    """Empty a slot into the next cell, which counts only if it has weight."""
    source, target = np.uint64(slot), np.uint64(size)
    no, yes = tally[0, source], tally[1, source]
    cells[target, 0], cells[target, 1], values[target] = no, yes, slot_values[source]
    tally[0, source] = tally[1, source] = 0.0
    return size + (no + yes > 0)


@bare_kernel
def order_by_event_rate(cells: Floats, order: Ints) -> None:
    """Levels with equal rates keep their order."""
    for level in range(len(cells)):
        place = level
        while place and (
            cells[order[place - 1], 1] * cells[level, 0] > cells[level, 1] * cells[order[place - 1], 0]
        ):
            order[place] = order[place - 1]
            place -= 1
        order[place] = level
