"""Summing trees for a block of rows at once, with a bit for each row and no walk from node to node.

Number a tree's leaves from left to right, and let onward[l] be the set of rows whose leaf is l or later. If a
split has the leaves low..high − 1, and its right branch starts at `middle`, then onward[middle] is
onward[low] for the rows that it sends right and onward[high] for the rest. Bit b of the Gray code of a row's
leaf flips at each l whose lowest bit is b, so it is the exclusive or of those sets.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from sequela.core.arrays import Bytes, Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.model.forms.bins import Binned, Bins, union_of_bins
from sequela.model.forms.lanes import WORDS, load, no_rows, store
from sequela.model.forms.row_sets import RowSets
from sequela.model.forms.trees import Places, Records, Trees

# A split asks whether a row lies past an odd number of its edges, which end at `stop` in the list of edges.
_SPLIT = np.dtype([(name, "u4") for name in ("yes", "no", "middle", "stop")], align=True)
_TREE = np.dtype([(name, "i8") for name in ("first_split", "leaves", "first_code", "bits")], align=True)
# A sieve visits every split, so in larger trees than this it is quicker for each row to walk.
MOST_LEAVES = 1024
_LOWEST_BITS = np.uint64(0x0101010101010101)


class Mesh(NamedTuple):
    """One form's trees, laid out for sieving."""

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
        changes = subsets ^ (subsets << 1 | np.roll(subsets, 1) >> 7)
        edges = np.empty(int(np.bitwise_count(changes).sum()) + 2 * len(splits), dtype=np.uint32)
        lows, first_bins = np.zeros_like(counts), bins.starts
        used = _lay_out(nodes, subsets, changes, first_bins, counts, lows, trees, splits, edges, slots)
        values = np.zeros((leaves.shape[1], codes[-1]))
        values[:, slots] = leaves.T
        return cls(trees, splits, edges[:used], values)


@dataclass(frozen=True, eq=False)
class Sieve:
    """The meshes of forms that read the same columns, which are then binned once for them all."""

    forms: Sequence[Trees]
    bins: Bins
    meshes: list[Mesh]

    @classmethod
    def of(cls, forms: Sequence[Trees]) -> Self:
        meshes = [Mesh.of(form) for form in forms]
        used = [np.flatnonzero(np.bincount(mesh.edges)) for mesh in meshes]
        union, renumbered = union_of_bins([form.bins for form in forms], used)
        meshes = [mesh._replace(edges=new[mesh.edges]) for mesh, new in zip(meshes, renumbered, strict=True)]
        return cls(forms, union, meshes)

    def __call__(self, x: Floats) -> list[Floats]:
        """Each form's predictions for a block of rows."""
        words, first_bins = -(-len(x) // (64 * WORDS)) * WORDS, self.bins.starts
        past = no_rows(first_bins[-1] + 1, words)
        _mark_rows(self.bins(x), first_bins, past.view(np.uint8), past)
        most_leaves = max(mesh.trees["leaves"].max(initial=0) for mesh in self.meshes)
        onward, planes = no_rows(most_leaves + 1, words), no_rows(16, words)
        codes = no_rows(2, 8 * words)
        scratch = onward, planes, codes, codes.view(np.uint8)
        predictions = []
        for form, mesh in zip(self.forms, self.meshes, strict=True):
            sums = np.zeros((len(mesh.values), len(x)))
            _add_leaves(*mesh, past, *scratch, sums)
            predictions.append(form.from_sums(sums.T))
        return predictions


def suits_a_sieve(form: Trees) -> bool:
    nodes = np.diff(form.linked.roots, append=len(form.splits))
    return bool((nodes < 2 * MOST_LEAVES).all())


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


@bare_kernel
def _mark_rows(binned: Binned, first_bins: Ints, as_bytes: Bytes, past: RowSets) -> None:
    """For each bin but the blank ones, the rows in it or later. Row j × eighth + i is bit j of byte i."""
    eighth = as_bytes.shape[1]
    for column in range(binned.shape[1]):
        first = first_bins[column]
        for bit in range(8):
            bins = binned[bit * eighth : (bit + 1) * eighth, column]
            for byte in range(len(bins)):
                as_bytes[np.uint64(first + bins[byte]), byte] |= 1 << bit
        for which in range(first_bins[column + 1] - 2, first, -1):
            rows, later = past[which], past[which + 1]
            for word in range(len(rows)):
                rows[word] |= later[word]
        for word in range(past.shape[1]):
            past[first, word] = 0


@bare_kernel
def _add_leaves(
    trees: Records, splits: Records, edges: Places, values: Floats, past: RowSets, onward: RowSets,
    planes: RowSets, codes: RowSets, code_bytes: Bytes, sums: Floats,
) -> None:  # fmt: skip
    edge, words = np.uint32(0), past.shape[1]
    for tree in trees:
        for word in range(words):
            onward[0, word], onward[tree.leaves, word] = ~np.uint64(0), 0
        for bit in range(16 if tree.bits > 8 else 8):
            for word in range(words):
                planes[bit, word] = 0
        for split in splits[tree.first_split : tree.first_split + tree.leaves - 1]:
            one, other = edges[edge], edges[edge + np.uint32(1)]
            if split.stop > edge + 2:
                other = np.uint32(len(past) - 1)
                _odd_among(past, edges[edge + 1 : split.stop], other)
            edge = split.stop
            plane = np.uint32(trailing_zeros(split.middle))  # type: ignore[call-arg]
            for lane in range(0, words, WORDS):
                yes, no = load(onward, split.yes, lane), load(onward, split.no, lane)
                rows = no ^ ((yes ^ no) & (load(past, one, lane) ^ load(past, other, lane)))
                store(onward, split.middle, lane, rows)
                store(planes, plane, lane, load(planes, plane, lane) ^ rows)
        for byte in range(1 + (tree.bits > 8)):
            _transpose(planes[8 * byte :], sums.shape[1], codes[byte])
        low, high = code_bytes[0], code_bytes[1]
        for k in range(len(values)):
            leaves, out = values[k, tree.first_code :], sums[k]
            if tree.bits > 8:
                for row in range(len(out)):
                    out[row] += leaves[np.uint16(low[row] | high[row] << 8)]
            else:
                for row in range(len(out)):
                    out[row] += leaves[low[row]]


@inlined
def _odd_among(past: RowSets, edges: Places, out: np.uint32) -> None:
    for lane in range(0, past.shape[1], WORDS):
        rows = load(past, edges[0], lane)
        for edge in edges[1:]:
            rows = rows ^ load(past, edge, lane)
        store(past, out, lane, rows)


@inlined
def _transpose(planes: RowSets, rows: int, out: RowSets) -> None:
    """From a set of rows for each of eight bits to a byte for each row."""
    words = planes.shape[1]
    for eighth in range((rows + 8 * words - 1) // (8 * words)):
        part = out[eighth * words :]
        for word in range(words):
            gathered = np.uint64(0)
            for bit in range(8):
                gathered |= (planes[bit, word] >> np.uint64(eighth) & _LOWEST_BITS) << np.uint64(bit)
            part[word] = gathered
