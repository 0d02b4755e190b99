"""The filter family: selectors that fit no model. Each returns the numbers of the columns that it keeps."""

import heapq

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import vector_kernel
from sequela.data.sample import Sample
from sequela.fitting.preparation import unit_range
from sequela.model.forms.neighbours import Neighbours
from sequela.selection.screening import redundancy, relevance

RELIEF_NEIGHBOURS = 70
RELIEF_RANK_SCALE = 20
LEAST_REDUNDANCY = 0.001
CFS_PATIENCE = 5


def rrelieff(sample: Sample, count: int) -> Ints:
    """The best `count` columns among those with a positive score."""
    scores = rrelieff_scores(sample)
    best = np.argsort(-scores, kind="stable")[:count]
    return best[scores[best] > 0]


def rrelieff_scores(sample: Sample) -> Floats:
    """Robnik-Šikonja and Kononenko (2003): do near rows that differ in outcome differ in this column?

    Nearer neighbours weigh more, by rank. A patient's own rows are no neighbours. The cost grows with n².
    """
    x, y = unit_range(sample).sample.x, sample.y / (np.ptp(sample.y) or 1.0)
    most_own = np.unique(sample.groups, return_counts=True)[1].max()
    count = min(RELIEF_NEIGHBOURS + most_own, len(x))
    neighbours, _ = Neighbours(x.T.copy(), y, sample.mass, count, "manhattan", False).nearest(x)
    is_other = sample.groups[neighbours] != sample.groups[:, None]
    ranks = is_other.cumsum(axis=1)
    by_rank = np.exp(-((ranks / RELIEF_RANK_SCALE) ** 2)) * (is_other & (ranks <= RELIEF_NEIGHBOURS))
    weights = by_rank * sample.mass[neighbours]
    weights *= (sample.mass / np.maximum(weights.sum(axis=1), 1e-300))[:, None]
    differing = weights * np.abs(y[:, None] - y[neighbours])
    # Each column's mean gap between neighbours whose outcomes differ, less that between those whose agree.
    contrast = differing / (differing.sum() or 1.0) - (weights - differing) / (
        (weights - differing).sum() or 1.0
    )
    return _summed_gaps(x, neighbours, contrast)


@vector_kernel
def _summed_gaps(x: Floats, neighbours: Ints, weights: Floats) -> Floats:
    sums = np.zeros(x.shape[1])
    for row in range(len(x)):
        for k in range(neighbours.shape[1]):
            own, near, weight = x[row], x[neighbours[row, k]], weights[row, k]
            for j in range(len(sums)):
                sums[j] += weight * abs(own[j] - near[j])
    return sums


def mrmr(sample: Sample, count: int) -> Ints:
    """Minimum redundancy, maximum relevance: take the largest F statistic over mean correlation, in turn."""
    explained = relevance(sample) ** 2
    statistics = explained / np.maximum(1 - explained, 1e-12)  # F, but for a factor that all columns share.
    overlaps = np.maximum(redundancy(sample), LEAST_REDUNDANCY)
    taken: list[int] = []
    for _ in range(min(count, len(statistics))):
        quotients = statistics / (overlaps[taken].mean(axis=0) if taken else 1.0)
        quotients[taken] = -1
        taken.append(int(quotients.argmax()))
    return np.array(taken, dtype=np.int64)


def cfs(sample: Sample) -> Ints:
    """Correlation-based selection: a best-first search for the subset of greatest merit.

    The merit is Σ r(column, y) / √(Σ r(column, column′)), on absolute correlations. The search starts
    empty and ends after five expansions in a row that find nothing better.
    """
    relevances, overlaps = relevance(sample), redundancy(sample)
    frontier: list[tuple[float, list[int]]] = [(0.0, [])]
    expanded: set[frozenset[int]] = set()
    best, stale = frontier[0], 0
    while frontier and stale < CFS_PATIENCE:
        _, subset = heapq.heappop(frontier)
        if frozenset(subset) in expanded:
            continue
        expanded.add(frozenset(subset))
        among = overlaps[subset]
        merits = (relevances[subset].sum() + relevances) / np.sqrt(
            among[:, subset].sum() + 2 * among.sum(0) + 1
        )
        children = [(-merit, [*subset, j]) for j, merit in enumerate(merits.tolist()) if j not in subset]
        for child in children:
            heapq.heappush(frontier, child)
        leader = min(children, default=best)
        best, stale = (leader, 0) if leader[0] < best[0] - 1e-12 else (best, stale + 1)
    return np.array(best[1], dtype=np.int64)
