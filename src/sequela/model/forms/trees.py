"""The sum of many binary trees over binned columns: what forests and boosting leave behind."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequela.core.archive import stored
from sequela.core.arrays import Bytes, Floats, Floats32, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.model.forms.bins import Binned, Bins
from sequela.model.forms.form import Form, require

Records: TypeAlias = Any
"""A structured array. Kernels read its fields as attributes."""
Places: TypeAlias = NDArray[np.uint32]
_Four: TypeAlias = tuple[np.uint32, np.uint32, np.uint32, np.uint32]

# A split sends a row to `child` + the row's bit in the set of bins at `subset`. A leaf is its own child,
# and its set is the empty one at the start of the table, so that a row which has arrived stays there.
LINK_FIELDS = [("column", "u4"), ("subset", "u4"), ("child", "u4")]
_LINK = np.dtype([*LINK_FIELDS, ("leaf", "u4")], align=True)
# Only below this level does it pay to look whether the rows have all arrived.
SHALLOW = 8


class Linked(NamedTuple):
    nodes: Records
    subsets: Bytes
    roots: Ints
    depths: Ints


@stored
@dataclass(frozen=True, eq=False)
class Trees(Form):
    """base + (the sum of each tree's leaf) / divisor.

    Nodes are listed tree by tree and level by level, so links are implied and none can point astray.
    """

    bins: Bins
    splits: NDArray[np.uint16]
    """For each node, 1 + the binned column that it splits on, or 0 for a leaf."""
    subsets: Bytes
    """For each split, one bit for each bin of its column, in whole bytes. A set bit means the right child."""
    leaves: Floats32
    """leaves × k."""
    base: float = 0.0
    divisor: float = 1.0

    def __call__(self, x: Floats) -> Floats:
        sums = np.zeros((len(x), self.leaves.shape[1]))
        _add_leaves(*self.linked, self.leaves, self.bins(x), np.empty(len(x), dtype=np.uint32), sums)
        return self.from_sums(sums)

    def from_sums(self, sums: Floats) -> Floats:
        return sums / self.divisor + self.base

    def leaves_reached(self, x: Floats) -> Iterator[Places]:
        """For one tree after another, each row's place in `leaves`."""
        nodes, subsets, roots, depths = self.linked
        binned, reached = self.bins(x), np.empty(len(x), dtype=np.uint32)
        for root, depth in zip(roots, depths, strict=True):
            descend(nodes, subsets, root, depth, binned, reached)
            yield nodes["leaf"][reached]

    def width(self, inputs: int) -> int:
        self.bins.check(inputs)
        columns = self.splits[self.splits > 0] - 1
        require(self.splits.ndim == 1 and (columns < len(self.bins.columns)).all(), "the trees' columns")
        require(self.subsets.shape == (subset_bytes(self.bins)[columns].sum(),), "the trees' splits")
        require(len(self.subsets) < 1 << 31 and self.leaves.ndim == 2, "the trees' leaves")
        require(len(self.leaves) == len(self.splits) - len(columns), "the trees' leaves")
        require(len(self.linked.roots) or not len(self.splits), "the trees' nodes")
        return self.leaves.shape[1]

    @cached_property
    def linked(self) -> Linked:
        widths = subset_bytes(self.bins)
        empty = np.zeros(widths.max(initial=0), dtype=np.uint8)
        nodes = np.empty(len(self.splits), dtype=_LINK)
        roots, depths = np.empty((2, len(nodes)), dtype=np.int64)
        trees = _link(self.splits, widths, len(empty), nodes, roots, depths)
        return Linked(
            nodes, np.concatenate([empty, self.subsets]), roots[:trees].copy(), depths[:trees].copy()
        )


def subset_bytes(bins: Bins) -> Ints:
    """The length of a set of each column's bins."""
    return (bins.sizes + 7) // 8


@inlined
def goes_right(subsets: Bytes, subset: np.uint32, which_bin: np.uint16) -> np.uint32:
    byte = subsets[subset + np.uint32(which_bin >> 3)]
    return np.uint32((byte >> (which_bin & 7)) & 1)


@inlined
def _step(nodes: Records, subsets: Bytes, bins: Binned, place: np.uint32) -> np.uint32:
    node = nodes[place]
    return np.uint32(node.child + goes_right(subsets, node.subset, bins[node.column]))


@inlined
def _step_four(nodes: Records, subsets: Bytes, binned: Binned, first: int, places: _Four) -> _Four:
    last = len(binned) - 1
    return (
        _step(nodes, subsets, binned[np.uint64(min(first, last))], places[0]),
        _step(nodes, subsets, binned[np.uint64(min(first + 1, last))], places[1]),
        _step(nodes, subsets, binned[np.uint64(min(first + 2, last))], places[2]),
        _step(nodes, subsets, binned[np.uint64(min(first + 3, last))], places[3]),
    )


@bare_kernel
def descend(nodes: Records, subsets: Bytes, root: int, depth: int, binned: Binned, reached: Places) -> None:
    """Find each row's leaf in the tree at `root`, which has at most `depth` levels of splits.

    Eight rows walk side by side, so that the processor need not wait for each look-up in turn. Their places
    are tuples, which stay in its registers.
    """
    top = np.uint32(root)
    for first in range(0, len(binned), 8):
        front = back = (top, top, top, top)
        for level in range(depth):
            before = front + back
            front = _step_four(nodes, subsets, binned, first, front)
            back = _step_four(nodes, subsets, binned, first + 4, back)
            if level > SHALLOW and front + back == before:
                break
        for lane, place in enumerate(front + back):
            if first + lane < len(reached):
                reached[np.uint64(first + lane)] = place


@bare_kernel
def _add_leaves(
    nodes: Records,
    subsets: Bytes,
    roots: Ints,
    depths: Ints,
    leaves: Floats32,
    binned: Binned,
    reached: Places,
    sums: Floats,
) -> None:
    for tree in range(len(roots)):
        descend(nodes, subsets, roots[tree], depths[tree], binned, reached)
        for k in range(leaves.shape[1]):
            for row in range(len(binned)):
                sums[row, k] += leaves[nodes[reached[row]].leaf, k]


@bare_kernel
def _link(
    splits: NDArray[np.uint16], widths: Ints, subset: int, nodes: Records, roots: Ints, depths: Ints
) -> int:
    """Fill in the links, and return the number of trees; 0 if the last one lacks nodes."""
    trees = leaves = unclaimed = level_end = 0
    for place in range(len(splits)):
        if place == unclaimed:
            roots[trees], depths[trees] = place, 0
            unclaimed = level_end = place + 1
        elif place == level_end:
            depths[trees] += 1
            level_end = unclaimed
        node = nodes[place]
        if splits[place]:
            node.column, node.subset, node.child, node.leaf = splits[place] - 1, subset, unclaimed, 0
            subset += widths[node.column]
            unclaimed += 2
        else:
            node.column, node.subset, node.child, node.leaf = 0, 0, place, leaves
            leaves += 1
        trees += place + 1 == unclaimed
    return trees if unclaimed == len(splits) else 0
