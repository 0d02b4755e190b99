"""Choosing among candidate rules by the length of a message that gives the rules and then their errors."""

import math
from typing import NamedTuple

import numpy as np

from sequela.core.arrays import Bools, Bytes, Floats, Ints
from sequela.core.compiled import bare_kernel, inlined
from sequela.fitting.branching.rows import Rows
from sequela.model.forms.questions import Indices
from sequela.model.forms.row_sets import RowSets, list_rows

THEORY_WEIGHT = 0.23
"""What a bit that describes a rule costs, beside a bit that describes an error."""
SLACK = 1e-3
MOST_SWITCHES_PER_RULE = 10


class Coverage(NamedTuple):
    """The rows of each rule, and the rules of each row."""

    row_starts: Ints
    rows: Indices
    rule_starts: Ints
    rules: Indices


class _Election(NamedTuple):
    y: Bytes
    mass: Floats
    votes: Ints
    """Each rule's vote in thousandths, negative for no event."""
    chosen: Bools
    shifts: Ints
    """What switching each rule would add to its rows' balances."""
    balances: Ints
    voters: Ints
    changes: Floats
    """What switching each rule would add to the errors."""


def list_coverage(covers: RowSets, rows: int) -> Coverage:
    row_starts, covered = list_rows(covers)
    rule_starts = np.append(0, np.bincount(covered, minlength=rows).cumsum())
    coverage = Coverage(row_starts, covered, rule_starts, np.empty_like(covered))
    _invert(coverage, rule_starts.copy())
    return coverage


@bare_kernel
def _invert(coverage: Coverage, ends: Ints) -> None:
    for rule in range(len(coverage.row_starts) - 1):
        for row in coverage.rows[coverage.row_starts[rule] : coverage.row_starts[rule + 1]]:
            coverage.rules[np.uint64(ends[row])] = rule
            ends[row] += 1


def choose_rules(
    rows: Rows, coverage: Coverage, votes: Ints, bits: Floats, tree_errors: float, min_cases: float
) -> Bools:
    """Which rules to keep, given each one's signed vote in thousandths and its cost in bits."""
    chosen = np.zeros(len(votes), dtype=bool)
    balances, voters = np.zeros((2, len(rows.y)), dtype=np.int64)
    election = _Election(
        rows.y, rows.mass, votes, chosen, votes.copy(), balances, voters, np.zeros(len(votes))
    )
    for target, total in enumerate(rows.class_weights()):
        own = np.flatnonzero((votes > 0) == target)
        order = own[np.argsort(-np.abs(votes[own]), kind="stable")]
        _cover_class(coverage, election, order, total, min_cases, np.zeros(len(rows.y), dtype=bool))
    error_rate = min((tree_errors + 1) / (rows.mass.sum() + 2), 0.45)
    _climb(coverage, election, bits, math.log2((1 - error_rate) / error_rate))
    return chosen


@bare_kernel
def _cover_class(
    coverage: Coverage, election: _Election, order: Ints, unsettled: float, min_cases: float, covered: Bools
) -> None:
    """Take rules that add enough right rows, until they cover as much weight as the class has."""
    for rule in order:
        if unsettled <= 0:
            return
        own, net, weight = coverage.rows[coverage.row_starts[rule] : coverage.row_starts[rule + 1]], 0.0, 0.0
        for row in own:
            new = election.mass[row] * (not covered[row])
            net, weight = net + new * (2 * (election.y[row] == (election.votes[rule] > 0)) - 1), weight + new
        if net > min_cases + SLACK:
            unsettled -= weight
            _switch(election, rule)
            for row in own:
                covered[row] = True
                election.balances[row] += election.votes[rule]
                election.voters[row] += 1


@bare_kernel
def _climb(coverage: Coverage, election: _Election, bits: Floats, bits_per_error: float) -> None:
    """Switch in or out the rule that shortens the message most, until none does."""
    count, theory = 0, 0.0
    for rule in range(len(bits)):
        count, theory = count + election.chosen[rule], theory + election.chosen[rule] * bits[rule]
    for row in range(len(election.y)):
        _credit(coverage, election, row, election.mass[row])
    last = -1
    for _ in range(MOST_SWITCHES_PER_RULE * len(bits)):
        # The rules may come in any order, which saves log2(count!) bits.
        ordered = math.lgamma(count + 1.0) / math.log(2.0)
        without, with_one_more = ordered - math.log2(max(count, 1)), ordered + math.log2(count + 1)
        best, shortest = -1, np.inf
        for rule in range(len(bits)):
            is_in = election.chosen[rule]
            rules_bits = theory - bits[rule] - without if is_in else theory + bits[rule] - with_one_more
            length = THEORY_WEIGHT * max(rules_bits, 0.0) + bits_per_error * election.changes[rule]
            if length < shortest + (SLACK if is_in else -SLACK) and rule != last:
                best, shortest = rule, length
        if shortest > THEORY_WEIGHT * max(theory - ordered, 0.0):
            return
        step = -1 if election.chosen[best] else 1
        count, theory, last = count + step, theory + step * bits[best], best
        own = coverage.rows[coverage.row_starts[best] : coverage.row_starts[best + 1]]
        for row in own:
            _credit(coverage, election, row, -election.mass[row])
            election.balances[row] += election.shifts[best]
            election.voters[row] += step
        _switch(election, best)
        for row in own:
            _credit(coverage, election, row, election.mass[row])


@inlined
def _switch(election: _Election, rule: int) -> None:
    election.chosen[rule], election.shifts[rule] = not election.chosen[rule], -election.shifts[rule]


@inlined
def _credit(coverage: Coverage, election: _Election, row: int, weight: float) -> None:
    """Add this row's part to the change in errors of each rule that covers it."""
    balance, voters, event = election.balances[row], election.voters[row], election.y[row] > 0
    now = _error(balance, voters, event)
    for rule in coverage.rules[coverage.rule_starts[row] : coverage.rule_starts[row + 1]]:
        then = _error(balance + election.shifts[rule], voters + 1 - 2 * election.chosen[rule], event)
        election.changes[rule] += weight * (then - now)


@inlined
def _error(balance: int, voters: int, event: bool) -> int:
    """A row that no rule covers counts as an error."""
    return int((voters == 0) | ((balance > 0) != event))
