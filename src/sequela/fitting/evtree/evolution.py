"""The population, its elite and the stopping rule."""

import math
from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.core.randomness import Stream, below, new_stream, uniform
from sequela.fitting.evtree.grafting import COLUMN, FIELDS, LEAF, SIZE, Limits, copy_tree, cost, write_leaf
from sequela.fitting.evtree.operators import STUMP, vary
from sequela.fitting.evtree.rules import Rules
from sequela.fitting.evtree.tally import Memory

ELITE_RETURN_CHANCE = 0.02
LEAST_GENERATIONS, CHECK_EVERY, PATIENCE, LEAST_PROGRESS = 1000, 10, 500, 0.0005


class _Population(NamedTuple):
    trees: Ints
    elite: Ints
    """Copies of the best trees seen, which no operator touches."""
    elite_costs: Floats
    history: Floats
    """The elite's summed cost after each generation."""
    spare: Ints


def evolve(
    rules: Rules, memory: Memory, limits: Limits, trees: int, most_generations: int, seed: int
) -> tuple[Ints, bool]:
    """The best tree found, and whether the search settled. It is one leaf only if no split is valid."""
    elite = max(2, math.ceil(trees / 20))
    most_nodes = 2 * min(2**limits.max_depth, rules.totals[0] // limits.min_bucket) + 3
    room = np.empty((trees + elite + STUMP + 1, most_nodes, FIELDS), np.int64)
    spare = room[trees + elite :]
    spare[STUMP, :3, COLUMN], spare[STUMP, :3, SIZE] = LEAF, (3, 1, 1)
    population = _Population(
        room[:trees], room[trees : trees + elite], np.full(elite, np.inf), np.empty(most_generations), spare
    )
    settled = _run(rules, memory, limits, population, new_stream(seed))
    best = population.elite[population.elite_costs.argmin()]
    return best[: best[0, SIZE]].copy(), settled


@bare_kernel
def _run(rules: Rules, memory: Memory, limits: Limits, population: _Population, stream: Stream) -> bool:
    """Trees start as leaves, to which the only operator open is a random valid split."""
    trees, elite, history = population.trees, population.elite, population.history
    for some in (trees, elite):
        for number in range(len(some)):
            write_leaf(some[number, 0], *rules.totals)
    if not len(rules.columns) or rules.totals[0] < limits.min_split:
        return True
    for generation in range(len(history)):
        for number in range(len(trees)):
            vary(rules, memory, limits, trees, number, population.spare, stream)
        history[generation] = _renew_elite(limits, population)
        for number in range(len(elite)):
            if uniform(stream) < ELITE_RETURN_CHANCE:
                copy_tree(elite[number], trees[_costliest(limits, trees, stream)])
        due = generation >= LEAST_GENERATIONS and generation % CHECK_EVERY == 0
        if due and history[generation] >= (1 - LEAST_PROGRESS) * history[generation - PATIENCE]:
            return True
    return False


@inlined
def _renew_elite(limits: Limits, population: _Population) -> float:
    """A tree takes the place of a costlier one unless its cost is there already. Returns the summed cost."""
    costs, worst = population.elite_costs, 0
    for number in range(len(population.trees)):
        tree, known = population.trees[number], False
        tree_cost = cost(tree, 0, limits)
        for place in range(len(costs)):
            worst = place if costs[place] > costs[worst] else worst
            known |= costs[place] == tree_cost
        if tree_cost < costs[worst] and not known and tree[0, SIZE] > 1:
            copy_tree(tree, population.elite[worst])
            costs[worst] = tree_cost
    total = 0.0
    for value in costs:
        total += value
    return total


@inlined
def _costliest(limits: Limits, trees: Ints, stream: Stream) -> int:
    found = below(stream, len(trees))
    for number in range(len(trees)):
        if cost(trees[number], 0, limits) > cost(trees[found], 0, limits):
            found = number
    return found
