"""The five variation operators. A change stays if the tree's cost is no higher."""

import numpy as np

from sequela.core.arrays import Ints
from sequela.core.compiled import inlined
from sequela.core.randomness import Stream, below, random_bits
from sequela.fitting.evtree.grafting import (
    CASES,
    CHOICE,
    COLUMN,
    CONTROLS,
    INVALID,
    LEAF,
    NO_WORSE,
    ROWS,
    SIZE,
    Limits,
    cost,
    draft_subtree,
    graft,
    write_leaf,
)
from sequela.fitting.evtree.rules import CUTS, LEVELS, Rules
from sequela.fitting.evtree.tally import Memory

OPERATORS = 5
SPLIT, PRUNE, MAJOR_MUTATION, MINOR_MUTATION, CROSSOVER = range(OPERATORS)
ATTEMPTS = 10
"""How often an operator draws again when its rule leaves too few rows on one side."""
NODES_IN_THREE_SPLITS = 7


STUMP = 2
"""`spare` is room for two drafts, followed by the pattern of one split with two leaves."""


@inlined
def vary(
    rules: Rules, memory: Memory, limits: Limits, trees: Ints, number: int, spare: Ints, stream: Stream
) -> None:
    """Apply a random operator to one tree."""
    tree = trees[number]
    operator = below(stream, OPERATORS) if tree[0, SIZE] > 1 else SPLIT
    if operator == CROSSOVER:
        mate = trees[(number + 1 + below(stream, len(trees) - 1)) % len(trees)]
        if min(tree[0, SIZE], mate[0, SIZE]) >= NODES_IN_THREE_SPLITS:
            _cross(rules, memory, limits, tree, mate, spare, stream)
            return
        operator = MINOR_MUTATION
    if operator == PRUNE:
        _prune(limits, tree, spare[0], stream)
    else:
        _change_rule(rules, memory, limits, tree, operator, spare, stream)


@inlined
def _change_rule(
    rules: Rules, memory: Memory, limits: Limits, tree: Ints, operator: int, spare: Ints, stream: Stream
) -> None:
    """Split a leaf, or give a split another cut and perhaps another column."""
    draft = spare[0]
    for _ in range(ATTEMPTS):
        node = below(stream, tree[0, SIZE])
        while (tree[node, COLUMN] == LEAF) != (operator == SPLIT):
            node = below(stream, tree[0, SIZE])
        column = tree[node, COLUMN]
        if operator == SPLIT or (operator == MAJOR_MUTATION and below(stream, 2)):
            column = below(stream, len(rules.columns))
        cuts, levels = rules.columns[column, CUTS], rules.columns[column, LEVELS]
        if operator == MINOR_MUTATION:
            choice = _nearby_choice(cuts, levels, tree[node, CHOICE], stream)
        else:
            choice = _random_choice(cuts, levels, stream)
        if choice < 0:
            continue
        draft[0, COLUMN], draft[0, CHOICE] = column, choice
        pattern = spare[STUMP] if operator == SPLIT else tree[node:]
        verdict = draft_subtree(rules, memory, limits, tree, node, pattern, draft)
        if verdict == NO_WORSE:
            graft(tree, node, draft)
        if verdict != INVALID:
            return


@inlined
def _random_choice(cuts: int, levels: int, stream: Stream) -> int:
    if cuts:
        return below(stream, cuts)
    every_level, choice = (1 << levels) - 1, 0
    while choice == 0 or choice == every_level:
        choice = int(np.int64(random_bits(stream))) & every_level
    return choice


@inlined
def _nearby_choice(cuts: int, levels: int, choice: int, stream: Stream) -> int:
    """Move the cut, or move levels across, by up to a tenth of the values. Negative if no split is left."""
    steps = 1 + below(stream, max(1, (cuts + levels) // 10))
    if cuts:
        choice += steps if below(stream, 2) else -steps
        return choice if choice < cuts else -1
    for _ in range(steps):
        choice ^= 1 << below(stream, levels)
    return choice if 0 < choice < (1 << levels) - 1 else -1


@inlined
def _prune(limits: Limits, tree: Ints, draft: Ints, stream: Stream) -> None:
    """Collapse a node whose children are both leaves, unless it is the root."""
    if tree[0, SIZE] == 3:
        return
    node = below(stream, tree[0, SIZE])
    while tree[node, SIZE] != 3:
        node = below(stream, tree[0, SIZE])
    write_leaf(draft[0], tree[node, ROWS], tree[node, CASES], tree[node, CONTROLS])
    if cost(draft, 0, limits) <= cost(tree, node, limits):
        graft(tree, node, draft)


@inlined
def _cross(
    rules: Rules, memory: Memory, limits: Limits, tree: Ints, mate: Ints, spare: Ints, stream: Stream
) -> None:
    """Swap two subtrees. Each child competes with its own parent."""
    here, there = _random_branch(tree, stream), _random_branch(mate, stream)
    spare[0, 0, COLUMN], spare[0, 0, CHOICE] = mate[there, COLUMN], mate[there, CHOICE]
    spare[1, 0, COLUMN], spare[1, 0, CHOICE] = tree[here, COLUMN], tree[here, CHOICE]
    first = draft_subtree(rules, memory, limits, tree, here, mate[there:], spare[0])
    second = draft_subtree(rules, memory, limits, mate, there, tree[here:], spare[1])
    if first == NO_WORSE:
        graft(tree, here, spare[0])
    if second == NO_WORSE:
        graft(mate, there, spare[1])


@inlined
def _random_branch(tree: Ints, stream: Stream) -> int:
    """A split other than the root."""
    node = 0
    while node == 0 or tree[node, COLUMN] == LEAF:
        node = below(stream, tree[0, SIZE])
    return node
