"""What the tree kernel is told, and the memory that it works in."""

from typing import Any, NamedTuple, Self

import numpy as np

from sequela.core.arrays import Bytes, Floats, Ints
from sequela.core.randomness import Stream
from sequela.fitting.trees.sums import zero_sums
from sequela.model.forms.bins import Binned, Bins
from sequela.model.forms.trees import LINK_FIELDS, Places, Records, subset_bytes

UNLIMITED = 1 << 30
signed: Any = np.int64
# Given a plain 0, Numba would compile a function once for that constant and again for any integer.
ZERO = signed(0)
NODE = np.dtype([*LINK_FIELDS, ("depth", "u4"), ("size", "u4"), ("value", "f4"), ("gain", "f8")], align=True)
_WAITING = np.dtype([("node", "i8"), ("start", "i8"), ("stop", "i8"), ("seed", "u8"), ("counted", "i8")])
# The smaller child is grown first, so at most log₂(rows) + 1 nodes wait.
MOST_WAITING = 34


class Rules(NamedTuple):
    """How one tree is grown. Give each field exactly its type, or the kernel is compiled again."""

    row_share: float
    with_replacement: bool
    columns: int
    """How many are drawn: at each node, or else once for the tree."""
    columns_by_node: bool
    depth: int = UNLIMITED
    least_split: int = 2
    least_leaf: int = 1
    least_weight: float = 0.0
    least_gain: float = 0.0
    ridge: float = 0.0
    random_cuts: bool = False
    redraws: bool = False
    """Draw further columns while all those drawn are constant in the node."""
    rate: float = 1.0
    lowest: float = -np.inf
    highest: float = np.inf
    """A node's value is rate × g / (h + ridge), the ratio being kept between these limits."""
    votes: bool = False
    """A node's value is 1 if the ratio is above ½, 0 if it is below, and ½ for a tie."""


class Rows(NamedTuple):
    binned: Binned
    bin_counts: Ints
    codes: Ints
    counts: Ints
    pulls: Floats
    """The negative gradient of one copy of each row."""
    weights: Floats
    """Its second derivative."""


class Grove(NamedTuple):
    """Trees as they are grown, each node after its parent."""

    nodes: Records
    subsets: Bytes
    used: Ints
    """How many nodes, and how many bytes of subsets, are filled."""

    @classmethod
    def empty(cls, nodes: int, bins: Bins) -> Self:
        widest = subset_bytes(bins).max(initial=0)
        subsets = np.zeros((nodes // 2 + 1) * widest, dtype=np.uint8)
        return cls(np.empty(nodes, dtype=NODE), subsets, np.array([0, widest], dtype=np.int64))


class Work(NamedTuple):
    stream: Stream
    """Each node has a seed from its parent, so a tree is the same however early its other branches end."""
    sums: Floats
    """rows × 4, for the rows drawn for this tree."""
    order: Places
    """The rows drawn, those of each node together."""
    spare: Places
    waiting: Records
    totals: Floats
    """The sums of each waiting node."""
    histograms: Floats
    """Sums by bin: one stretch that is zero between uses, then one for each waiting node."""
    columns: Places
    """Those drawn come first."""
    offsets: Places
    """Where the bins of each drawn column start in a stretch."""
    present: Places
    """2 × bins: the bins that hold rows, in the order of a split; of this column and of the best so far."""
    keys: Floats
    """For each bin of a category, what it is sorted by."""

    @classmethod
    def empty(cls, rows: int, bins: Bins, rules: Rules) -> Self:
        columns, widest = len(bins.columns), bins.sizes.max(initial=0)
        stretches = 1 if rules.columns_by_node else 2 + min(rules.depth, MOST_WAITING)
        return cls(
            np.zeros(1, dtype=np.uint64),
            zero_sums(rows),
            np.empty(rows, dtype=np.uint32),
            np.empty(rows, dtype=np.uint32),
            np.empty(MOST_WAITING, dtype=_WAITING),
            zero_sums(MOST_WAITING + 1),
            zero_sums(stretches * int(bins.sizes.sum())),
            np.arange(columns, dtype=np.uint32),
            np.zeros(columns + 1, dtype=np.uint32),
            np.empty((2, widest + 1), dtype=np.uint32),
            np.empty(widest),
        )
