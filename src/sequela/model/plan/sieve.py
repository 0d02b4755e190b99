"""Summing trees for a block of rows at once, with a bit for each row and no walk from node to node.

Number a tree's leaves from left to right, and let onward[l] be the set of rows whose leaf is l or later. If a
split has the leaves low..high − 1, and its right branch starts at `middle`, then onward[middle] is
onward[low] for the rows that it sends right and onward[high] for the rest. Bit b of the Gray code of a row's
leaf flips at each l whose lowest bit is b, so it is the exclusive or of those sets.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from sequela.core.arrays import Bytes, Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.model.forms.bins import Binned, Bins, union_of_bins
from sequela.model.forms.row_sets import RowSets
from sequela.model.forms.trees import Places, Records, Trees
from sequela.model.plan.lanes import WORDS, load, no_rows, store
from sequela.model.plan.mesh import Mesh

# A sieve visits every split, so in larger trees than this it is quicker for each row to walk.
MOST_LEAVES = 1024
_LOWEST_BITS = np.uint64(0x0101010101010101)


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
        # The last set is spare, for a split with more than two edges.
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
