"""A tree while it grows: its nodes, their questions, and the rows that each node holds."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from sequela.core.arrays import Floats, Ints, Ints32
from sequela.core.compiled import bare_kernel, inlined
from sequela.fitting.branching.rows import Rows
from sequela.model.forms.decision_tree import SPREAD, STAY, DecisionTree
from sequela.model.forms.questions import UNPLACED, Indices, Questions, answer, gather
from sequela.model.forms.row_sets import lowest_member

T = TypeVar("T")
NODES, QUESTIONS, WAITING = range(3)


class OutOfRoomError(Exception):
    """The tree has outgrown its arrays."""


class Nodes(NamedTuple):
    """A node's children are consecutive and come after it. The root is 0."""

    used: Ints
    """How many NODES and QUESTIONS exist, and how many nodes are WAITING."""
    waiting: Ints
    first_child: Ints
    branches: Ints
    """0 for a leaf."""
    first_question: Ints
    last_question: Ints
    defaults: Ints
    classes: Floats
    """nodes × 2: the weight of each class."""
    sizes: Floats
    """Rows, by their counts."""

    # As in `Questions`.
    columns: Ints
    cuts: Floats
    starts: Ints
    routes: Ints

    # A node holds the given shares of members[start:stop], until a node outside its own subtree and later in
    # depth-first order is dealt. Its children's rows go from its `free` on.
    start: Ints
    stop: Ints
    free: Ints
    members: Indices
    shares: Floats
    route_taken: Ints32


def with_room(rows: Rows, work: Callable[[Nodes], T]) -> T:
    """Do some work on new nodes, starting again with more room whenever it runs out.

    No useful bound is known beforehand, because a row with blanks may be in many branches at once.
    """
    room = len(rows.y) + 64
    while True:
        try:
            return work(_new_nodes(room, rows))
        except OutOfRoomError:
            room *= 4


def _new_nodes(room: int, rows: Rows) -> Nodes:
    def ints(length: int = room) -> Ints:
        return np.empty(length, dtype=np.int64)

    # As one block, which glibc keeps for the next tree. Separate ones it returns to the system every time.
    shares, members = np.split(np.empty(96 * room), [64 * room])
    return Nodes(
        used=ints(3), waiting=ints(), first_child=ints(), branches=ints(), first_question=ints(),
        last_question=ints(), defaults=ints(), classes=np.empty((room, 2)), sizes=np.empty(room),
        columns=ints(), cuts=np.empty(room), starts=ints(room + 1),
        routes=ints(room * (16 + rows.levels.max(initial=0) // 8)),
        start=ints(), stop=ints(), free=ints(), members=members.view(np.uint32), shares=shares,
        route_taken=np.empty(len(rows.y), dtype=np.int32),
    )  # fmt: skip


def plant(rows: Rows, nodes: Nodes, members: Ints) -> None:
    """Start a new tree: a root that holds these rows and waits to be split."""
    nodes.used[:] = 1, 0, 1
    nodes.waiting[0] = nodes.branches[0] = nodes.starts[0] = 0
    fill_root(rows, nodes, members)


def fill_root(rows: Rows, nodes: Nodes, members: Ints) -> None:
    nodes.start[0], nodes.stop[0], nodes.free[0] = 0, len(members), len(members)
    nodes.members[: len(members)], nodes.shares[: len(members)] = members, 1.0
    nodes.classes[0] = np.bincount(rows.y.take(members), rows.mass.take(members), 2)
    nodes.sizes[0] = rows.counts[members].sum()


@inlined
def next_waiting(nodes: Nodes) -> int:
    nodes.used[WAITING] -= 1
    return nodes.waiting[nodes.used[WAITING]]


@inlined
def wait(nodes: Nodes, node: int) -> None:
    nodes.waiting[nodes.used[WAITING]] = node
    nodes.used[WAITING] += 1


@inlined
def children(nodes: Nodes, node: int) -> range:
    return range(nodes.first_child[node], nodes.first_child[node] + nodes.branches[node])


@inlined
def held(nodes: Nodes, node: int) -> tuple[Indices, Floats]:
    start, stop = nodes.start[node], nodes.stop[node]
    return nodes.members[start:stop], nodes.shares[start:stop]


@inlined
def weight_of(nodes: Nodes, node: int) -> float:
    return nodes.classes[node, 0] + nodes.classes[node, 1]


@inlined
def errors_of(nodes: Nodes, node: int) -> float:
    return min(nodes.classes[node, 0], nodes.classes[node, 1])


@bare_kernel
def add_question(rows: Rows, nodes: Nodes, column: int, cut: float) -> int:
    """A number's routes start as 0 and 1, and a category's as UNPLACED."""
    question, is_category = nodes.used[QUESTIONS], rows.is_category[column]
    start = nodes.starts[question]
    stop = start + (rows.slot_starts[column + 1] - rows.slot_starts[column] - 1 if is_category else 2)
    if question == len(nodes.columns) or stop > len(nodes.routes):
        raise OutOfRoomError
    nodes.used[QUESTIONS] += 1
    nodes.columns[question], nodes.cuts[question] = column, np.nan if is_category else cut
    nodes.starts[question + 1] = stop
    for position in range(start, stop):
        nodes.routes[position] = UNPLACED if is_category else position - start
    return question


@inlined
def route_span(nodes: Nodes, question: int) -> slice:
    return slice(nodes.starts[question], nodes.starts[question + 1])


@inlined
def answer_for(rows: Rows, nodes: Nodes, question: int, row: int) -> int:
    value = rows.by_column[nodes.columns[question], row]
    return answer(
        value, nodes.cuts[question], nodes.routes, nodes.starts[question], nodes.starts[question + 1]
    )


@inlined
def split(rows: Rows, nodes: Nodes, node: int, question: int, branches: int, default: int) -> None:
    """Give a node this question, with all later ones as surrogates, and children that wait to be split."""
    nodes.first_question[node], nodes.last_question[node] = question, nodes.used[QUESTIONS] - 1
    nodes.branches[node], nodes.defaults[node] = branches, default
    sprout(rows, nodes, node)


@inlined
def sprout(rows: Rows, nodes: Nodes, node: int) -> None:
    """Make a new leaf for each of a node's branches."""
    nodes.first_child[node] = nodes.used[NODES]
    nodes.used[NODES] += nodes.branches[node]
    if nodes.used[NODES] > len(nodes.branches):
        raise OutOfRoomError
    for child in children(nodes, node):
        nodes.branches[child] = 0
        wait(nodes, child)
    deal(rows, nodes, node)


@bare_kernel
def deal(rows: Rows, nodes: Nodes, node: int) -> None:
    """Pass a node's rows to its children. A row to be spread goes to each by its share of the others."""
    members, shares = held(nodes, node)
    question, last, default = nodes.first_question[node], nodes.last_question[node], nodes.defaults[node]
    cells, cut = rows.by_column[nodes.columns[question]], nodes.cuts[question]
    routes, taken = nodes.routes[route_span(nodes, question)], nodes.route_taken
    any_unplaced = any_spread = False
    for i in range(len(members)):
        taken[i] = route = answer(cells[members[i]], cut, routes, 0, len(routes))
        any_unplaced |= route == UNPLACED
    for i in range(len(members) if any_unplaced else 0):
        asked = question
        while taken[i] == UNPLACED:
            asked += 1
            taken[i] = answer_for(rows, nodes, asked, members[i]) if asked <= last else default
            any_spread |= taken[i] == SPREAD
    placed = 0.0
    for i in range(len(members) if any_spread else 0):
        placed += shares[i] * rows.mass[members[i]] * (taken[i] >= 0)
    free = nodes.free[node]
    for child in children(nodes, node):
        if free + len(members) >= len(nodes.members):
            raise OutOfRoomError
        nodes.start[child] = nodes.stop[child] = free
        nodes.classes[child, 0] = nodes.classes[child, 1] = nodes.sizes[child] = 0.0
        _append(rows, nodes, node, child, child - nodes.first_child[node], 1.0)
        if any_spread and weight_of(nodes, child) > 0:
            _append(rows, nodes, node, child, SPREAD, weight_of(nodes, child) / placed)
        free = nodes.stop[child]
    for child in children(nodes, node):
        nodes.free[child] = free


@inlined
def _append(rows: Rows, nodes: Nodes, node: int, child: int, route: int, share: float) -> None:
    """Give a child this share of the rows that took a route. Bits list them without a branch for each."""
    members, shares = held(nodes, node)
    end = np.uint64(nodes.stop[child])
    no = yes = size = 0.0
    for word in range((len(members) + 63) >> 6):
        taken, bits = nodes.route_taken[64 * word : min(64 * word + 64, len(members))], np.uint64(0)
        for i in range(len(taken)):
            bits |= np.uint64(taken[i] == route) << np.uint64(i)
        while bits:
            place = lowest_member(word, bits)
            row, own = members[place], shares[place] * share
            nodes.members[end], nodes.shares[end] = row, own
            weight = own * rows.mass[row]
            event = weight * rows.y[row]
            no, yes, size = no + (weight - event), yes + event, size + own * rows.counts[row]
            end, bits = end + np.uint64(1), bits & (bits - np.uint64(1))
    nodes.stop[child] = end
    nodes.classes[child, 0] += no
    nodes.classes[child, 1] += yes
    nodes.sizes[child] += size


def finish(nodes: Nodes) -> tuple[DecisionTree, Ints]:
    """The nodes that can be reached, as a form whose values are the classes' weights; and which they are."""
    order = np.zeros(nodes.used[NODES], dtype=np.int64)
    order = order[: _breadth_first(nodes.first_child, nodes.branches, order)]
    splits = nodes.branches[order] > 0
    asked, question_starts = gather(
        nodes.first_question[order] * splits, (nodes.last_question[order] + 1) * splits
    )
    tree = DecisionTree(
        np.cumsum(np.concatenate([[1], nodes.branches[order]])),
        question_starts,
        Questions(nodes.columns, nodes.cuts, nodes.starts, nodes.routes).take(asked),
        np.where(splits, nodes.defaults[order], STAY),
        nodes.classes[order],
        nodes.sizes[order],
    )
    return tree, order


def with_risks(tree: DecisionTree) -> DecisionTree:
    """From the classes' weights in each node to its share of events."""
    return replace(tree, values=tree.values[:, 1:] / tree.values.sum(axis=1, keepdims=True))


@bare_kernel
def _breadth_first(first_child: Ints, branches: Ints, order: Ints) -> int:
    done, found = 0, 1
    while done < found:
        for branch in range(branches[order[done]]):
            order[found] = first_child[order[done]] + branch
            found += 1
        done += 1
    return found
