"""The best split of one column, from its histogram.

A split of the listed bins sends present[first:stop] to the left. Its score is Σ g²/(h + ridge) over the two
sides: XGBoost's criterion, which without a ridge is the fall in squared error, or half that in Gini impurity.
"""

from sequela.core.arrays import Bytes, Floats
from sequela.core.compiled import inlined
from sequela.core.randomness import Stream, below, uniform
from sequela.fitting.trees.layout import Rules, Work, signed
from sequela.fitting.trees.sums import PULL, SIZE, WEIGHT
from sequela.model.forms.bins import BLANK_BIN
from sequela.model.forms.trees import Places


@inlined
def best_split(
    histogram: Floats,
    present: Places,
    is_category: bool,
    total: Floats,
    rules: Rules,
    work: Work,
    best: float,
) -> tuple[float, int, int]:
    """(score, first, stop) of a split that scores above `best`; stop is 0 if there is none."""
    if is_category:
        _order_levels(histogram, present, rules, work)
    # Leading the list, blanks go left; left out of it, they go right.
    blanks = int(not is_category and present[0] == BLANK_BIN and len(present) > 2)
    earliest, latest = 1, len(present) - 1
    if rules.random_cuts:
        earliest = latest = _random_stop(present, blanks, is_category, work.stream)
    best_first = best_stop = 0
    for first in range(blanks + 1):
        pull = weight = size = 0.0
        stop = first
        for which in present[first:latest]:
            pull += histogram[which, PULL]
            weight += histogram[which, WEIGHT]
            size += histogram[which, SIZE]
            stop += 1
            if blanks < stop < earliest:  # Blanks against the rest are tried beside a random cut.
                continue
            other_pull, other_weight = total[PULL] - pull, total[WEIGHT] - weight
            left, right = weight + rules.ridge, other_weight + rules.ridge
            score = pull * pull * right + other_pull * other_pull * left
            allowed = (min(size, total[SIZE] - size) >= rules.least_leaf) & (
                min(weight, other_weight) >= rules.least_weight
            )
            if allowed & (score > best * left * right):
                best, best_first, best_stop = score / (left * right), first, stop
    return best, best_first, best_stop


@inlined
def _order_levels(histogram: Floats, present: Places, rules: Rules, work: Work) -> None:
    """Sort by value, which puts the best subset at the front (Fisher, 1958); for random cuts, shuffle."""
    keys = work.keys
    for which in present:
        value = histogram[which, PULL] / (histogram[which, WEIGHT] + rules.ridge + 1e-300)
        keys[which] = uniform(work.stream) if rules.random_cuts else value
    gap = len(present)
    while gap > 1:  # Shell's sort needs no memory, and is an insertion sort for a few levels.
        gap = gap // 5 * 2 + 1 if gap > 12 else 1
        for last in range(gap, len(present)):
            moving, place = present[last], last
            while place >= gap and keys[present[place - gap]] > keys[moving]:
                present[place] = present[place - gap]
                place -= gap
            present[place] = moving


@inlined
def _random_stop(present: Places, blanks: int, is_category: bool, stream: Stream) -> int:
    if is_category or len(present) == 2:
        return 1 + below(stream, len(present) - 1)
    cut = present[blanks] + below(stream, signed(present[-1]) - signed(present[blanks]))
    stop = 0
    for which in present:
        stop += which <= cut
    return stop


@inlined
def write_levels(subset: Bytes, present: Places, stop: int, left_is_larger: bool) -> None:
    """A category's split as a set of bins. Levels that the node lacks follow the larger side."""
    for byte in range(len(subset)):
        subset[byte] = 0 if left_is_larger else 255
    for which in present[stop:] if left_is_larger else present[:stop]:
        subset[which >> 3] ^= 1 << (which & 7)


@inlined
def write_cut(
    subset: Bytes, present: Places, first: int, stop: int, left_is_larger: bool, rules: Rules, stream: Stream
) -> None:
    """A number's split as a set of bins. If the node has no blanks, they follow the larger side."""
    low, high = signed(present[stop - 1]), signed(present[stop])
    if low == BLANK_BIN:
        lowest_right = 1
    else:
        lowest_right = low + 1 + (below(stream, high - low) if rules.random_cuts else (high - low) // 2)
    for byte in range(len(subset)):
        subset[byte] = 255 << min(max(lowest_right - 8 * byte, 0), 8)
    subset[0] |= first if present[0] == BLANK_BIN else int(not left_is_larger)
