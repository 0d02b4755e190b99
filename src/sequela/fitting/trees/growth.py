"""Growing one tree, depth first."""

import numpy as np

from sequela.core.arrays import Bytes, Floats
from sequela.core.compiled import inlined
from sequela.core.randomness import random_bits
from sequela.fitting.trees.histograms import clear, count_rows, draw_columns, list_present, return_columns
from sequela.fitting.trees.layout import MOST_WAITING, ZERO, Grove, Rows, Rules, Work, signed
from sequela.fitting.trees.splits import best_split, write_cut, write_levels
from sequela.fitting.trees.sums import PULL, SIZE, SQUARE, WEIGHT, add_sums
from sequela.model.forms.bins import Binned
from sequela.model.forms.trees import Places, Records, goes_right

# A gain below this share of the most that a tree could gain is rounding error.
NEGLIGIBLE = 1e-12
# The histograms of this many columns stay in the processor's nearest caches.
COLUMNS_AT_ONCE = 32
# The row of `Work.totals` that holds the sums left of the best split so far.
LEFT = signed(MOST_WAITING)


@inlined
def grow_tree(rows: Rows, drawn: int, rules: Rules, work: Work, grove: Grove) -> int:
    """Add a tree on work.order[:drawn], whose sums are work.totals[0], and return its depth."""
    least_gain = max(rules.least_gain, NEGLIGIBLE * work.totals[0, SQUARE])
    if not rules.columns_by_node:
        draw_columns(rows, work, ZERO, rules.columns)
    _wait(work.waiting[0], grove.used[0], ZERO, drawn, random_bits(work.stream))
    grove.nodes[grove.used[0]].depth = 0
    grove.used[0] += 1
    top = depth = ZERO
    while top >= 0:
        waiting, total = work.waiting[top], work.totals[top]
        node = grove.nodes[waiting.node]
        _make_leaf(node, waiting.node, total, rules)
        depth = max(depth, signed(node.depth))
        unsplit = total[PULL] ** 2 / (total[WEIGHT] + rules.ridge)
        large = total[SIZE] >= max(rules.least_split, 2 * rules.least_leaf)
        may_split = large and node.depth < rules.depth and total[SQUARE] - unsplit > least_gain
        if may_split and _choose_split(rows, rules, work, grove, top, unsplit, least_gain):
            _open_children(rows, rules, work, grove, top)
            top += 1
        else:
            top -= 1
    if not rules.columns_by_node:
        return_columns(work.columns, rules.columns)
    return depth


@inlined
def _wait(waiting: Records, node: int, start: int, stop: int, seed: np.uint64) -> None:
    waiting.node, waiting.start, waiting.stop, waiting.seed, waiting.counted = node, start, stop, seed, 0


@inlined
def _make_leaf(node: Records, place: int, total: Floats, rules: Rules) -> None:
    weight = total[WEIGHT] + rules.ridge
    ratio = min(max(total[PULL] / weight, rules.lowest), rules.highest) if weight > 0 else 0.0
    node.value = (np.sign(ratio - 0.5) + 1) / 2 if rules.votes else rules.rate * ratio
    node.column, node.subset, node.child, node.size, node.gain = 0, 0, place, total[SIZE], 0.0


@inlined
def _hands_down(rules: Rules, work: Work, top: int, depth: int) -> bool:
    """Whether the larger child's histograms are best found as this node's less the smaller child's."""
    waiting = work.waiting[top]
    large = (waiting.stop - waiting.start) * rules.columns > 4 * work.offsets[rules.columns]
    return not rules.columns_by_node and large and depth + 1 < rules.depth


@inlined
def _count_and_keep(rows: Rows, rules: Rules, work: Work, top: int) -> None:
    waiting, stretch = work.waiting[top], signed(work.offsets[rules.columns])
    kept = work.histograms[(top + 1) * stretch : (top + 2) * stretch]
    for which in range(len(kept)):
        clear(kept, which)
    members = work.order[waiting.start : waiting.stop]
    count_rows(rows.binned, work, members, ZERO, rules.columns, (top + 1) * stretch)
    waiting.counted = 1


@inlined
def _choose_split(
    rows: Rows, rules: Rules, work: Work, grove: Grove, top: int, unsplit: float, least_gain: float
) -> bool:
    """Write the best split into the node and its left sums into work.totals[LEFT], if there is one."""
    waiting, total = work.waiting[top], work.totals[top]
    node, members = grove.nodes[waiting.node], work.order[waiting.start : waiting.stop]
    work.stream[0] = waiting.seed
    if not waiting.counted and _hands_down(rules, work, top, node.depth):
        _count_and_keep(rows, rules, work, top)
    best, best_first, best_stop, best_found = unsplit + least_gain, ZERO, ZERO, ZERO
    tried, free, varied = ZERO, ZERO, False
    while tried < rules.columns or (rules.redraws and not varied and tried < len(work.columns)):
        last = max(min(tried + COLUMNS_AT_ONCE, rules.columns), tried + 1)
        if rules.columns_by_node:
            draw_columns(rows, work, tried, last)
        if waiting.counted:
            base = (top + 1) * signed(work.offsets[rules.columns])
        else:
            base = -signed(work.offsets[tried])
            count_rows(rows.binned, work, members, tried, last, base)
        for k in range(tried, last):
            column = work.columns[k]
            histogram = work.histograms[base + work.offsets[k] : base + work.offsets[k + 1]]
            found = list_present(rows.binned, members, column, histogram, work.present[free])
            present = work.present[free][:found]
            if found > 1:
                varied = True
                best, first, stop = best_split(
                    histogram, present, rows.codes[column] > 0, total, rules, work, best
                )
                if stop:
                    node.column, best_first, best_stop, best_found, free = (
                        column,
                        first,
                        stop,
                        found,
                        1 - free,
                    )
                    clear(work.totals, LEFT)
                    for which in present[first:stop]:
                        add_sums(work.totals, LEFT, histogram, which)
            if not waiting.counted:
                for which in present:
                    clear(histogram, which)
        tried = last
    if rules.columns_by_node:
        return_columns(work.columns, tried)
    if best_stop:
        node.gain = best - unsplit
        _write_subset(
            rows, rules, work, grove, top, work.present[1 - free][:best_found], best_first, best_stop
        )
    return best_stop > 0


@inlined
def _write_subset(
    rows: Rows, rules: Rules, work: Work, grove: Grove, top: int, present: Places, first: int, stop: int
) -> None:
    node = grove.nodes[work.waiting[top].node]
    node.subset = grove.used[1]
    grove.used[1] += (rows.bin_counts[node.column] + 7) >> 3
    subset = grove.subsets[node.subset : grove.used[1]]
    left_is_larger = 2 * work.totals[LEFT, SIZE] >= work.totals[top, SIZE]
    if rows.codes[node.column]:
        write_levels(subset, present, stop, left_is_larger)
    else:
        write_cut(subset, present, first, stop, left_is_larger, rules, work.stream)


@inlined
def _open_children(rows: Rows, rules: Rules, work: Work, grove: Grove, top: int) -> None:
    """Replace the node on top of those waiting by its larger child, and put the smaller one above."""
    waiting = work.waiting[top]
    node, start, stop = grove.nodes[waiting.node], waiting.start, waiting.stop
    hands_down = _hands_down(rules, work, top, node.depth)
    node.child = child = grove.used[0]
    grove.used[0] += 2
    grove.nodes[child].depth = grove.nodes[child + 1].depth = node.depth + 1
    middle = start
    if node.depth + 1 < rules.depth:  # Leaves need only their sums.
        middle += _partition(rows.binned, grove.subsets, node, work.order[start:stop], work.spare)
    left, right = (top + 1, top) if middle - start < stop - middle else (top, top + 1)
    for part in range(4):
        whole = work.totals[top, part]
        work.totals[left, part] = work.totals[LEFT, part]
        work.totals[right, part] = whole - work.totals[LEFT, part]
    _wait(work.waiting[left], child, start, middle, random_bits(work.stream))
    _wait(work.waiting[right], child + 1, middle, stop, random_bits(work.stream))
    if hands_down:
        _count_and_keep(rows, rules, work, top + 1)
        stretch = signed(work.offsets[rules.columns])
        larger, smaller = work.histograms[(top + 1) * stretch :], work.histograms[(top + 2) * stretch :]
        for which in range(stretch):
            for part in range(4):
                larger[which, part] -= smaller[which, part]
        work.waiting[top].counted = 1


@inlined
def _partition(binned: Binned, subsets: Bytes, node: Records, members: Places, spare: Places) -> int:
    """Move the rows that go left to the front, keeping their order, and return how many they are."""
    column, subset = node.column, node.subset
    lefts = rights = np.uint64(0)
    for row in members:
        right = goes_right(subsets, subset, binned[row, column])
        members[lefts] = spare[rights] = row
        lefts += np.uint64(1) - right
        rights += right
    rest = members[lefts:]
    for k in range(len(rest)):
        rest[k] = spare[k]
    return signed(lefts)
