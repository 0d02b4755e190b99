"""Counting the rows that a rule sends left at a node.

A node is known by a key, the sum of a 64-bit hash of each condition on the way to it. Trees of one population
share most of their nodes and try the same rules again and again, so both the counts and the sets of rows
are remembered by key. A set is built only when a count is not remembered.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from sequela.core.arrays import Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.core.randomness import Stream, random_bits
from sequela.fitting.evtree.rules import FIRST_SET, LEVELS, LEVELS_PER_TABLE, SALT, Rules, Words

TALLY_BITS, SET_BITS = 15, 8

KEY, STEP_COLUMN, STEP_CHOICE, GOES_RIGHT, STEP_NODE = range(5)


class Memory(NamedTuple):
    """It depends on the rows alone, so searches with different penalties share it."""

    path: Ints
    """For each depth down to the node in hand: the node's KEY, and the step taken from it."""
    tallies: Ints
    """Lines of key, rows, cases and controls. A key's top bits are its line."""
    sets: Words
    """The rules' sets; then the nodes', placed like the tallies; then room for a union of levels."""
    set_keys: Ints
    hasher: Stream


def new_memory(rules: Rules, max_depth: int) -> Memory:
    return Memory(
        path=np.zeros((max_depth + 1, 5), np.int64),
        tallies=np.zeros((2**TALLY_BITS, 4), np.int64),
        sets=np.pad(rules.sets, [(0, 2**SET_BITS + 1), (0, 0)]),
        set_keys=np.zeros(len(rules.sets) + 2**SET_BITS, np.int64),
        hasher=np.zeros(1, np.uint64),
    )


@intrinsic
def _count_bits(_context: Any, _word: Any) -> Any:
    return types.uint64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@inlined
def _line(key: int, bits: int) -> int:
    return (key >> (64 - bits)) & ((1 << bits) - 1)


@inlined
def step(rules: Rules, memory: Memory, depth: int, column: int, choice: int, goes_right: bool) -> None:
    """Extend the path from the node at this depth to one of its children."""
    path = memory.path
    path[depth, STEP_COLUMN], path[depth, STEP_CHOICE], path[depth, GOES_RIGHT] = column, choice, goes_right
    memory.hasher[0] = rules.columns[column, SALT] ^ (2 * choice + goes_right)
    path[depth + 1, KEY] = np.int64(np.uint64(path[depth, KEY]) + random_bits(memory.hasher))


@inlined
def tally_child(rules: Rules, memory: Memory, depth: int) -> tuple[int, int, int]:
    """The rows, case mass and control mass of the left child to which the path steps from this depth."""
    key, tallies = memory.path[depth + 1, KEY], memory.tallies
    line = _line(key, TALLY_BITS)
    if tallies[line, 0] != key:
        tallies[line, 0] = key
        tallies[line, 1], tallies[line, 2], tallies[line, 3] = _count_child(rules, memory, depth)
    return tallies[line, 1], tallies[line, 2], tallies[line, 3]


@bare_kernel
def _count_child(rules: Rules, memory: Memory, depth: int) -> tuple[int, int, int]:
    node = memory.sets[_node_set(rules, memory, depth)]
    left = memory.sets[_left_set(rules, memory, depth)]
    middle, stop = np.uint64(rules.first_case_word), np.uint64(len(node))
    control_rows, controls = _weigh(rules, node, left, np.uint64(0), middle)
    case_rows, cases = _weigh(rules, node, left, middle, stop)
    return case_rows + control_rows, cases, controls


@inlined
def _weigh(rules: Rules, one: Words, other: Words, start: np.uint64, stop: np.uint64) -> tuple[int, int]:
    """The count and mass of the rows in both sets, within these words."""
    rows = mass = np.uint64(0)
    for word in range(start, stop):
        bits: np.uint64 = _count_bits(one[word] & other[word])  # type: ignore[call-arg]
        rows += bits * np.uint64(rules.word_counts[word])
        mass += bits * np.uint64(rules.word_masses[word])
    return int(np.int64(rows)), int(np.int64(mass))


@inlined
def _node_set(rules: Rules, memory: Memory, depth: int) -> int:
    """The line with the rows of the node at this depth, narrowed from its nearest known ancestor."""
    path, sets, first, known = memory.path, memory.sets, len(rules.sets), depth
    while known and memory.set_keys[first + _line(path[known, KEY], SET_BITS)] != path[known, KEY]:
        known -= 1
    line = first + _line(path[known, KEY], SET_BITS) if known else 0
    for above in range(known, depth):
        parent, left = sets[line], sets[_left_set(rules, memory, above)]
        line = first + _line(path[above + 1, KEY], SET_BITS)
        child, flip = sets[line], np.uint64(-path[above, GOES_RIGHT])
        for word in range(len(child)):
            child[word] = parent[word] & (left[word] ^ flip)
        memory.set_keys[line] = path[above + 1, KEY]
    return line


@inlined
def _left_set(rules: Rules, memory: Memory, depth: int) -> int:
    """The line with the rows that the path's rule at this depth sends left."""
    column, choice = memory.path[depth, STEP_COLUMN], memory.path[depth, STEP_CHOICE]
    first, levels = rules.columns[column, FIRST_SET], rules.columns[column, LEVELS]
    if levels <= LEVELS_PER_TABLE:
        return first + choice
    union, subsets = memory.sets[-1], 1 << LEVELS_PER_TABLE
    for word in range(len(union)):
        union[word] = 0
    while choice:
        part = memory.sets[first + choice % subsets]
        for word in range(len(union)):
            union[word] |= part[word]
        first, choice = first + subsets, choice // subsets
    return len(memory.sets) - 1
