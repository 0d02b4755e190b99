"""Trees as arrays, and the one change that all five operators make: a subtree is replaced by another.

A tree lists its nodes in preorder, so a subtree is one run of lines. Only the new subtree is scored.
"""

from typing import NamedTuple

from sequela.core.arrays import Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.fitting.evtree.rules import Rules
from sequela.fitting.evtree.tally import GOES_RIGHT, STEP_NODE, Memory, step, tally_child

FIELDS = 7
COLUMN, CHOICE, SIZE, ERRORS, ROWS, CASES, CONTROLS = range(FIELDS)
"""SIZE and ERRORS are those of the node's whole subtree."""
LEAF = -1
"""In place of a column."""

INVALID, WORSE, NO_WORSE = range(3)


class Limits(NamedTuple):
    min_split: int
    min_bucket: int
    max_depth: int
    leaf_cost: float
    """In units of misclassified mass."""


@inlined
def cost(tree: Ints, node: int, limits: Limits) -> float:
    return tree[node, ERRORS] + limits.leaf_cost * ((tree[node, SIZE] + 1) >> 1)


@inlined
def write_leaf(line: Ints, rows: int, cases: int, controls: int) -> None:
    line[COLUMN], line[SIZE], line[ERRORS] = LEAF, 1, min(cases, controls)
    line[ROWS], line[CASES], line[CONTROLS] = rows, cases, controls


@inlined
def _descend(rules: Rules, memory: Memory, tree: Ints, target: int) -> int:
    """Lay the path from the root to a node, and return its depth."""
    node = depth = 0
    while node != target:
        right = node + 1 + tree[node + 1, SIZE]
        step(rules, memory, depth, tree[node, COLUMN], tree[node, CHOICE], target >= right)
        node, depth = right if target >= right else node + 1, depth + 1
    return depth


@bare_kernel
def draft_subtree(
    rules: Rules, memory: Memory, limits: Limits, tree: Ints, target: int, pattern: Ints, draft: Ints
) -> int:
    """Fit the rules of `pattern` to the rows of the target node, and say how the result compares.

    The first rule is the one already in `draft`, where the subtree is built. Any other that leaves too few
    rows or lies too deep is cut off with all below it.
    """
    # A tree that is still one leaf takes any valid split.
    budget = cost(tree, target, limits) if tree[0, SIZE] > 1 else float("inf")
    if 2 * limits.leaf_cost > budget:
        return WORSE
    path = memory.path
    depth = top = _descend(rules, memory, tree, target)
    rows, cases, controls = tree[target, ROWS], tree[target, CASES], tree[target, CONTROLS]
    column, choice = draft[0, COLUMN], draft[0, CHOICE]
    read = node = errors = 0
    leaves = 1
    while True:
        write_leaf(draft[node], rows, cases, controls)
        left = (0, 0, 0)
        if column != LEAF and depth < limits.max_depth and rows >= limits.min_split:
            step(rules, memory, depth, column, choice, False)
            left = tally_child(rules, memory, depth)
        if min(left[0], rows - left[0]) >= limits.min_bucket:
            draft[node, COLUMN], draft[node, CHOICE], path[depth, STEP_NODE] = column, choice, node
            rows, cases, controls = left
            read, node, depth, leaves = read + 1, node + 1, depth + 1, leaves + 1
        elif node == 0:
            return INVALID
        else:
            errors += draft[node, ERRORS]
            if errors + limits.leaf_cost * leaves > budget:
                return WORSE
            read, node = read + pattern[read, SIZE], node + 1
            depth = _close_subtrees(path, draft, depth, top, node)
            if depth == top:
                return NO_WORSE
            parent = path[depth - 1, STEP_NODE]
            step(rules, memory, depth - 1, draft[parent, COLUMN], draft[parent, CHOICE], True)
            rows = draft[parent, ROWS] - draft[parent + 1, ROWS]
            cases = draft[parent, CASES] - draft[parent + 1, CASES]
            controls = draft[parent, CONTROLS] - draft[parent + 1, CONTROLS]
        column, choice = pattern[read, COLUMN], pattern[read, CHOICE]


@inlined
def _close_subtrees(path: Ints, draft: Ints, depth: int, top: int, stop: int) -> int:
    """Sum up each subtree that ends with the leaf just written. Returns the depth of the next node."""
    while depth > top and path[depth - 1, GOES_RIGHT]:
        depth -= 1
        node = path[depth, STEP_NODE]
        right = node + 1 + draft[node + 1, SIZE]
        draft[node, SIZE], draft[node, ERRORS] = stop - node, draft[node + 1, ERRORS] + draft[right, ERRORS]
    return depth


@bare_kernel
def graft(tree: Ints, target: int, draft: Ints) -> None:
    """Put the draft in place of the target's subtree."""
    growth, added_errors = draft[0, SIZE] - tree[target, SIZE], draft[0, ERRORS] - tree[target, ERRORS]
    after, stop = target + tree[target, SIZE], tree[0, SIZE]
    for moved in range(stop - after if growth else 0):
        node = stop - 1 - moved if growth > 0 else after + moved
        for field in range(FIELDS):
            tree[node + growth, field] = tree[node, field]
    for node in range(target):
        if node + tree[node, SIZE] > target:
            tree[node, SIZE] += growth
            tree[node, ERRORS] += added_errors
    copy_tree(draft, tree[target:])


@inlined
def copy_tree(tree: Ints, out: Ints) -> None:
    for node in range(tree[0, SIZE]):
        for field in range(FIELDS):
            out[node, field] = tree[node, field]
