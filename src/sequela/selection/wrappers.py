"""The wrapper family: three greedy searches, each led by a model's error on subsets of the columns."""

from collections.abc import Callable, Iterable

Subset = frozenset[int]
Errors = Callable[[list[Subset]], list[float]]
"""The error of each of several subsets of one size. The same subset must always get the same error."""


def forward(columns: Subset, errors: Errors) -> Subset:
    """From no columns, add the best until no addition lowers the error."""
    return _until_stable(frozenset(), lambda subset: _step(subset, columns - subset, errors))


def backward(columns: Subset, errors: Errors) -> Subset:
    """From all columns, remove the worst until no removal lowers the error."""
    return _until_stable(columns, lambda subset: _step(subset, subset, errors))


def bidirectional(columns: Subset, errors: Errors) -> Subset:
    """From no columns, alternate an addition and a removal until neither lowers the error."""

    def add_then_remove(subset: Subset) -> Subset:
        subset = _step(subset, columns - subset, errors)
        return _step(subset, subset, errors)

    return _until_stable(frozenset(), add_then_remove)


def _step(subset: Subset, switchable: Iterable[int], errors: Errors) -> Subset:
    """Switch the one column in or out that lowers the error most, if any does. Ties go to the first."""
    moves = [subset ^ {column} for column in sorted(switchable)]
    options, scores = [subset, *moves], errors([subset]) + errors(moves)
    return options[scores.index(min(scores))]


def _until_stable(subset: Subset, step: Callable[[Subset], Subset]) -> Subset:
    while (moved := step(subset)) != subset:
        subset = moved
    return subset
