"""Putting forms together so that the steps they share are stored and computed once."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sequela.model.forms.form import Form, Member, WeightedSum, chain, same
from sequela.model.forms.linear import Linear, Link
from sequela.model.forms.trees import Trees

Steps = tuple[Form, ...]

WEIGHT_FOR_ALL_FOLDS = 0.2


class _Term(NamedTuple):
    steps: Steps
    weight: float
    name: str = ""


def folds_worth_keeping(forms: Sequence[Form], weight: float) -> Sequence[Form]:
    """Trees cannot be merged, so a member of them with little weight keeps only some of its fold models.

    The noise that this adds to the blend goes with the square of the weight.
    """
    has_trees = any(isinstance(part, Trees) for part in forms[0].walk())
    return forms[: math.ceil(len(forms) * weight / WEIGHT_FOR_ALL_FOLDS)] if has_trees else forms


def merge_folds(forms: Sequence[Form]) -> Form:
    """The mean of one candidate's fold models, taken before any link with which they all end.

    Their linear parts then add up to a single one.
    """
    chains = [chain(form).steps for form in forms]
    link = chains[0][-1]
    ending = isinstance(link, Link) and all(same(steps[-1], link) for steps in chains)
    mean = _sum_of_parts([_Term(steps[:-1] if ending else steps, 1 / len(forms)) for steps in chains])
    return chain(mean, link) if ending else mean


def merge_members(members: Sequence[tuple[str, Form, float]]) -> Form:
    """The weighted sum of named forms. Those that begin alike branch off after their common steps."""
    return _sum_of_members([_Term(chain(form).steps, weight, name) for name, form, weight in members])


def _sum_of_members(terms: list[_Term]) -> Form:
    return _add(
        [
            _Term((Member(term.name, chain(*term.steps)),), term.weight) if term.name else term
            for term in _factored(terms, _sum_of_members)
        ]
    )


def _sum_of_parts(terms: list[_Term]) -> Form:
    lines, others = [], []
    for term in (part for whole in terms for part in _opened(whole)):
        if len(term.steps) == 1 and isinstance(term.steps[0], Linear):
            lines.append((term.weight * term.steps[0].coefficients, term.weight * term.steps[0].intercepts))
        else:
            others.append(term)
    total = (
        [_Term((Linear(*(np.sum(arrays, axis=0) for arrays in zip(*lines, strict=True))),), 1.0)]
        if lines
        else []
    )
    return _add(_factored(others, _sum_of_parts) + total)


def _factored(terms: list[_Term], sum_of: Callable[[list[_Term]], Form]) -> list[_Term]:
    """Terms with the same first step become one: that step, then the sum of what follows it."""
    branches: list[list[_Term]] = []
    for term in terms:
        alike = (branch for branch in branches if term.steps and same(branch[0].steps[:1], term.steps[:1]))
        if branch := next(alike, None):
            branch.append(term)
        else:
            branches.append([term])
    return [
        _Term((branch[0].steps[0], sum_of([term._replace(steps=term.steps[1:]) for term in branch])), 1.0)
        if len(branch) > 1
        else branch[0]
        for branch in branches
    ]


def _opened(term: _Term) -> Iterator[_Term]:
    """The terms of any sums inside this one, each in as few steps as will do."""
    if len(term.steps) == 1 and isinstance(term.steps[0], WeightedSum):
        for part, share in zip(term.steps[0].parts, term.steps[0].weights.tolist(), strict=True):
            yield from _opened(_Term(chain(part).steps, term.weight * share))
        return
    steps: list[Form] = []
    for step in term.steps:
        match steps[-1:], step:
            case [Link(name="logistic")], Link(name="logit"):
                steps.pop()
            case [Linear(first, shift)], Linear(second, intercepts) if 2 * second.shape[1] <= len(second):
                steps[-1] = Linear(first @ second, shift @ second + intercepts)
            case _:
                steps.append(step)
    yield term._replace(steps=tuple(steps))


def _add(terms: list[_Term]) -> Form:
    forms, weights = tuple(chain(*term.steps) for term in terms), [term.weight for term in terms]
    return forms[0] if weights == [1.0] else WeightedSum(forms, np.array(weights))
