"""Grouping a category's levels into branches."""

from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.fitting.branching.gain import SLACK, entropy, xlogx
from sequela.fitting.branching.table import order_by_event_rate

NO, YES, ENTROPY, SPREAD, JOINT_ENTROPY = range(5)


class Grouping(NamedTuple):
    penalties: Floats
    """[L, b]: log2 of the number of ways to put L levels into b groups."""
    order: Ints
    blocks: Floats
    """For the block that begins at each place in `order`: the sums named from NO on."""
    following: Ints
    joined_at: Ints
    """For each place, how many blocks were left once it had joined the place before; 0 if it never did."""


def new_grouping(levels: int) -> Grouping:
    # Stirling numbers of the second kind: S(L, b) = b·S(L − 1, b) + S(L − 1, b − 1).
    penalties = np.full((levels + 1, levels + 1), -np.inf)
    penalties[0, 0] = 0
    logs = np.log2(np.arange(1, levels + 1))
    for count in range(1, levels + 1):
        penalties[count, 1:] = np.logaddexp2(logs + penalties[count - 1, 1:], penalties[count - 1, :-1])
    order, following, joined_at = np.empty((3, levels), dtype=np.int64)
    return Grouping(penalties, order, np.empty((levels, 5)), following, joined_at)


@bare_kernel
def group_levels(
    cells: Floats, blank: float, least: float, work: Grouping, groups: Ints
) -> tuple[float, float, int]:
    """Merge the pair of groups that loses least gain, down to two, and keep the stage of best gain ratio.

    Returns its gain less its penalty, its split information and its branches, and
    fills `groups`. With two classes the cheapest pair are always neighbours in order of event rate.
    """
    levels, blocks, following = len(cells), work.blocks, work.following
    order_by_event_rate(cells, work.order)
    no = yes = gain = information = 0.0
    large = 0
    for place in range(levels):
        a, b = cells[work.order[place], 0], cells[work.order[place], 1]
        blocks[place, NO], blocks[place, YES] = a, b
        blocks[place, ENTROPY], blocks[place, SPREAD] = entropy(a, b), xlogx(a + b)
        following[place], work.joined_at[place] = place + 1, 0
        no, yes, large = no + a, yes + b, large + _is_large(blocks, place, least)
        gain, information = gain - blocks[place, ENTROPY], information - blocks[place, SPREAD]
    gain, information = gain + entropy(no, yes), information + xlogx(no + yes + blank) - xlogx(blank)
    best = gain, information, levels
    penalties = work.penalties[levels]
    for left in range(levels - 1, 1, -1):
        # The gain only falls, and the penalty is least at one end, so no later stage could pay for itself.
        if gain < min(penalties[left], penalties[2]) - SLACK:
            break
        for place in range(left if left == levels - 1 else 0):
            _price_merger(blocks, place, place + 1)
        before, first = _cheapest_pair(blocks, following, levels, least if large == 2 else np.inf)
        if first < 0:
            break
        second = following[first]
        gain += blocks[first, ENTROPY] + blocks[second, ENTROPY] - blocks[first, JOINT_ENTROPY]
        information += blocks[first, SPREAD] + blocks[second, SPREAD]
        large -= _is_large(blocks, first, least) + _is_large(blocks, second, least)
        blocks[first, NO] += blocks[second, NO]
        blocks[first, YES] += blocks[second, YES]
        blocks[first, ENTROPY] = blocks[first, JOINT_ENTROPY]
        blocks[first, SPREAD] = xlogx(blocks[first, NO] + blocks[first, YES])
        following[first], work.joined_at[second] = following[second], left
        information -= blocks[first, SPREAD]
        large += _is_large(blocks, first, least)
        if left > 2 and before >= 0:
            _price_merger(blocks, before, first)
        if left > 2 and following[first] < levels:
            _price_merger(blocks, first, following[first])
        net = gain - penalties[left]
        if large >= 2 and net / information >= best[0] / best[1]:
            best = net, information, left
    branch = -1
    for place in range(levels):
        branch += work.joined_at[place] < best[2]
        groups[work.order[place]] = branch
    return best


@inlined
def _is_large(blocks: Floats, place: int, least: float) -> int:
    return int(blocks[place, NO] + blocks[place, YES] >= least - SLACK)


@inlined
def _price_merger(blocks: Floats, first: int, second: int) -> None:
    no, yes = blocks[first, NO] + blocks[second, NO], blocks[first, YES] + blocks[second, YES]
    blocks[first, JOINT_ENTROPY] = entropy(no, yes)


@inlined
def _cheapest_pair(blocks: Floats, following: Ints, levels: int, protected: float) -> tuple[int, int]:
    """The block before the pair and the pair's first, or −1. Two blocks that weigh `protected` stay apart."""
    best, least_loss = (-1, -1), np.inf
    before, first = -1, 0
    while following[first] < levels:
        second = following[first]
        loss = blocks[first, JOINT_ENTROPY] - blocks[first, ENTROPY] - blocks[second, ENTROPY]
        if (
            loss < least_loss - SLACK
            and _is_large(blocks, first, protected) + _is_large(blocks, second, protected) < 2
        ):
            best, least_loss = (before, first), loss
        before, first = first, second
    return best
