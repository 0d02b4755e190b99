"""One run of the tree kernel, which can be read at many lengths, depths and least sizes of a split."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sequela.core.arrays import Bytes, Floats, Floats32, Ints
from sequela.core.compiled import bare_kernel
from sequela.core.randomness import new_stream
from sequela.data.sample import Sample
from sequela.fitting.binning import learn_bins
from sequela.fitting.learner import Setting
from sequela.fitting.trees.layout import UNLIMITED, Grove, Rows, Rules, Work
from sequela.fitting.trees.rounds import AVERAGED, Draws, Objective, Readings, grow_trees, stays_split
from sequela.model.forms.bins import Binned, Bins
from sequela.model.forms.trees import Records, Trees, subset_bytes

# Trees are grown in batches of about this many nodes (1 MB), or two trees if that is more.
BATCH_NODES = 1 << 15
ON_BINS = "on bins"
"""The family of learners that share the binned rows."""


class Reading(NamedTuple):
    depth: int = UNLIMITED
    least_split: int = 2


WHOLE = Reading()


class BinnedSample(NamedTuple):
    """Training rows and the rows to predict, binned once for every run on them."""

    bins: Bins
    binned: Binned
    """The training rows, then the new ones."""
    counts: Ints


def bin_sample(sample: Sample, new_x: Floats, most_bins: int) -> BinnedSample:
    bins, binned = sample.once(_bin, most_bins)
    return BinnedSample(bins, np.concatenate([binned, bins(new_x)]), sample.counts)


def _bin(sample: Sample, most_bins: int) -> tuple[Bins, Binned]:
    bins = learn_bins(sample, most_bins)
    return bins, bins(sample.x)


class Batch(NamedTuple):
    trees: int
    nodes: Records
    subsets: Bytes


class Ensemble:
    """Grows trees on request. `sums` holds, for each reading, the sum of their predictions so far.

    It covers the new rows; under a loss the training rows come first, and it is the score being boosted.
    """

    def __init__(
        self,
        sample: BinnedSample,
        objective: Objective,
        rules: Rules,
        seed: int,
        readings: Sequence[Reading] = (WHOLE,),
    ) -> None:
        bins, rows, weights = sample.bins, len(sample.counts), objective.weights
        # Each side of a split needs some weight, and a difference of sums is never exactly zero.
        rules = rules._replace(least_weight=max(rules.least_weight, 1e-9 * float(weights.mean())))
        most_nodes = 2 * min(rows, 2 ** min(rules.depth, 31))
        predicted = sample.binned[rows:] if objective.loss == AVERAGED else sample.binned
        depths, least_splits = np.array(readings, dtype=np.int64).T.copy()
        self.trees = 0
        self.sums = np.zeros((len(readings), len(predicted)))
        self._grove = Grove.empty(max(BATCH_NODES, 2 * most_nodes), bins)
        self._arguments = (
            Rows(
                sample.binned,
                bins.sizes,
                bins.codes,
                sample.counts,
                weights * objective.targets,
                weights.copy(),
            ),
            objective,
            rules,
            Draws(new_stream(seed), np.zeros(sample.counts.sum(), dtype=np.uint32)),
            Work.empty(rows, bins, rules),
            self._grove,
            Readings(
                predicted,
                depths,
                least_splits,
                self.sums,
                np.empty(len(predicted), dtype=np.uint32),
                np.empty(most_nodes, dtype=np.float32),
            ),
        )

    def grow_to(self, trees: int) -> Iterator[Batch]:
        nodes, subsets, used = self._grove
        while self.trees < trees:
            at_start = used.copy()
            grown = grow_trees(trees - self.trees, *self._arguments)
            self.trees += grown
            batch = Batch(grown, nodes[: used[0]].view(np.uint8).copy(), subsets[: used[1]].copy())
            used[:] = at_start
            # NumPy copies records field by field, and bytes many times faster.
            yield batch._replace(nodes=batch.nodes.view(nodes.dtype))


def share_of_columns(sample: Sample, share: float) -> int:
    return min(max(int(share * len(sample.columns)), 1), len(sample.columns))


def group_settings(settings: list[Setting], read: Sequence[str]) -> list[list[int]]:
    """The places of settings that differ only in these keys, and so can share a run."""
    groups = defaultdict(list)
    for place, setting in enumerate(settings):
        groups[run_key(setting, read)].append(place)
    return list(groups.values())


def run_key(setting: Setting, read: Sequence[str]) -> tuple[tuple[str, object], ...]:
    return tuple(sorted(item for item in setting.items() if item[0] not in read))


def pack(bins: Bins, batches: Iterable[Batch], reading: Reading = WHOLE) -> tuple[Trees, Floats]:
    """The sum of these trees as a form, and the total gain of each column's splits."""
    widths, gains = subset_bytes(bins), np.zeros(len(bins.columns))
    parts: list[list[np.ndarray]] = [[np.empty(0, dtype=kind) for kind in (np.uint16, np.uint8, np.float32)]]
    for _, nodes, subsets in batches:
        splits, leaves = np.empty(len(nodes), dtype=np.uint16), np.empty(len(nodes), dtype=np.float32)
        kept, queue = np.empty_like(subsets), np.empty(len(nodes), dtype=np.int64)
        listed, kept_bytes, leaf_count = _list_by_level(
            nodes, subsets, widths, *reading, queue, splits, kept, leaves, gains
        )
        parts.append([splits[:listed].copy(), kept[:kept_bytes].copy(), leaves[:leaf_count].copy()])
    splits, kept, leaves = (np.concatenate(part) for part in zip(*parts, strict=True))
    used = gains > 0
    renumbered = np.concatenate([[0], np.cumsum(used)]).astype(np.uint16)
    return Trees(bins.take(used), renumbered[splits], kept, leaves.reshape(-1, 1)), gains


@bare_kernel
def _list_by_level(
    nodes: Records,
    subsets: Bytes,
    widths: Ints,
    depth: int,
    least_split: int,
    queue: Ints,
    splits: NDArray[np.uint16],
    kept: Bytes,
    leaves: Floats32,
    gains: Floats,
) -> tuple[int, int, int]:
    listed = queued = kept_bytes = leaf_count = 0
    for root in range(len(nodes)):
        if nodes[root].depth == 0:
            queue[queued] = root
            queued += 1
        while listed < queued:
            node = nodes[queue[listed]]
            if stays_split(node, queue[listed], depth, least_split):
                splits[listed] = node.column + 1
                gains[node.column] += node.gain
                for byte in range(widths[node.column]):
                    kept[kept_bytes + byte] = subsets[node.subset + byte]
                kept_bytes += widths[node.column]
                queue[queued], queue[queued + 1] = node.child, node.child + 1
                queued += 2
            else:
                splits[listed], leaves[leaf_count] = 0, node.value
                leaf_count += 1
            listed += 1
    return listed, kept_bytes, leaf_count
