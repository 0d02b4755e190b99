"""Trees as the sieve reads them: leaves numbered from left to right, and sets of bins told by their edges."""

from typing import NamedTuple, Self

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from sequela.core.arrays import Bytes, Floats, Ints
from sequela.core.compiled import bare_kernel
from sequela.model.forms.trees import Places, Records, Trees

# A split asks whether a row lies past an odd number of its edges, which end at `stop` in the list of edges.
_SPLIT = np.dtype([(name, "u4") for name in ("yes", "no", "middle", "stop")], align=True)
_TREE = np.dtype([(name, "i8") for name in ("first_split", "leaves", "first_code", "bits")], align=True)


class Mesh(NamedTuple):
    trees: Records
    splits: Records
    edges: Places
    """Each is a bin, counted through all columns, and stands for the rows in it or later in its column."""
    values: Floats
    """k × codes: each tree's leaves, by their Gray codes."""

    @classmethod
    def of(cls, form: Trees) -> Self:
        (nodes, subsets, roots, _), bins, leaves = form.linked, form.bins, form.leaves
        counts = np.empty(len(nodes), dtype=np.uint32)
        _count_leaves(nodes, counts)
        trees = np.empty(len(roots), dtype=_TREE)
        trees["leaves"] = counts[roots]
        trees["bits"] = np.frexp(trees["leaves"] - 1)[1]
        trees["first_split"] = _starts(trees["leaves"] - 1)[:-1]
        codes = _starts(1 << trees["bits"])
        trees["first_code"] = codes[:-1]
        splits, slots = np.empty(len(nodes) - len(leaves), dtype=_SPLIT), np.empty(len(leaves), np.int64)
        changes = np.bitwise_xor(subsets, subsets << 1 | np.roll(subsets, 1) >> 7, dtype=np.uint8)
        edges = np.empty(int(np.bitwise_count(changes).sum()) + 2 * len(splits), dtype=np.uint32)
        lows = np.zeros_like(counts)
        used = _lay_out(nodes, subsets, changes, bins.starts, counts, lows, trees, splits, edges, slots)
        values = np.zeros((leaves.shape[1], codes[-1]))
        values[:, slots] = leaves.T
        return cls(trees, splits, edges[:used], values)


def _starts(sizes: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(sizes)])


@bare_kernel
def _count_leaves(nodes: Records, counts: Places) -> None:
    for place in range(len(nodes) - 1, -1, -1):
        child = nodes[place].child
        counts[place] = 1 if child == place else counts[child] + counts[child + 1]


@bare_kernel
def _lay_out(
    nodes: Records, subsets: Bytes, changes: Bytes, first_bins: Ints, counts: Places, lows: Places,
    trees: Records, splits: Records, edges: Places, slots: Ints,
) -> int:  # fmt: skip
    """Fill in the splits, their edges and each leaf's slot among the codes; return the number of edges."""
    first = laid = used = 0
    for tree in trees:
        for place in range(first, first + 2 * tree.leaves - 1):
            node, low = nodes[place], lows[place]
            if node.child == place:
                slots[node.leaf] = tree.first_code + (low ^ (low >> 1))
                continue
            split, high = splits[laid], low + counts[place]
            lows[node.child] = low
            lows[node.child + 1] = split.middle = low + counts[node.child]
            split.yes, split.no = (high, low) if subsets[node.subset] & 1 else (low, high)
            # Edge 0 stands for no rows. With it every split has two edges, and most have no more.
            edges[used] = edges[used + 1] = 0
            least, size = used + 2, first_bins[node.column + 1] - first_bins[node.column]
            for byte in range((size + 7) >> 3):
                bits = np.int64(changes[node.subset + byte])
                while bits:
                    which, bits = 8 * byte + trailing_zeros(bits), bits & (bits - 1)  # type: ignore[call-arg]
                    if 0 < which < size:
                        edges[used] = first_bins[node.column] + which
                        used += 1
            split.stop = used = max(used, least)
            laid += 1
        first += 2 * tree.leaves - 1
    return used
