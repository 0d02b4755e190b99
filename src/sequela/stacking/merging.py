"""Putting forms together so that the steps they share are stored and computed once."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sequela.model.forms.form import Form, Member, WeightedSum, chain
from sequela.model.forms.linear import Linear, Link

Steps = tuple[Form, ...]


def merge_folds(forms: Sequence[Form]) -> Form:
    """The mean of one candidate's fold models, taken before any link with which they all end.

    Their linear parts then add up to a single one.
    """
    shared, rests = _common_start([chain(form).steps for form in forms])
    link: Steps = ()
    if all(rest and isinstance(rest[-1], Link) and _same(rest[-1], rests[0][-1]) for rest in rests):
        link, rests = rests[0][-1:], [rest[:-1] for rest in rests]
    terms = [term for rest in rests for term in _summands(chain(*rest), 1 / len(forms))]
    lines = [(form, weight) for form, weight in terms if isinstance(form, Linear)]
    terms = [(form, weight) for form, weight in terms if not isinstance(form, Linear)]
    if lines:
        coefficients = np.sum([weight * form.coefficients for form, weight in lines], axis=0)
        intercepts = np.sum([weight * form.intercepts for form, weight in lines], axis=0)
        terms.append((Linear(coefficients, intercepts), 1.0))
    return chain(*shared, _add(terms), *link)


def merge_members(members: Sequence[tuple[str, Form, float]]) -> Form:
    """The weighted sum of named forms. Those that begin alike branch off after their common steps."""
    branches: list[list[tuple[str, Form, float]]] = []
    for member in members:
        start = chain(member[1]).steps[:1]
        alike = [branch for branch in branches if start and _same(chain(branch[0][1]).steps[:1], start)]
        if alike:
            alike[0].append(member)
        else:
            branches.append([member])
    return _add([_branch(branch) for branch in branches])


def _branch(members: list[tuple[str, Form, float]]) -> tuple[Form, float]:
    names, forms, weights = zip(*members, strict=True)
    if len(members) == 1:
        return Member(names[0], forms[0]), weights[0]
    shared, rests = _common_start([chain(form).steps for form in forms])
    rest = merge_members(list(zip(names, (chain(*steps) for steps in rests), weights, strict=True)))
    return chain(*shared, rest), 1.0


def _common_start(chains: list[Steps]) -> tuple[Steps, list[Steps]]:
    length = 0
    for steps in zip(*chains, strict=False):
        if not all(_same(step, steps[0]) for step in steps[1:]):
            break
        length += 1
    return chains[0][:length], [steps[length:] for steps in chains]


def _summands(form: Form, weight: float) -> Iterator[tuple[Form, float]]:
    steps = chain(form).steps
    form = steps[0] if len(steps) == 1 else form
    if isinstance(form, WeightedSum):
        for part, share in zip(form.parts, form.weights.tolist(), strict=True):
            yield from _summands(part, weight * share)
    else:
        yield form, weight


def _add(terms: list[tuple[Form, float]]) -> Form:
    forms, weights = zip(*terms, strict=True)
    return forms[0] if weights == (1.0,) else WeightedSum(forms, np.array(weights))


def _same(first: Any, second: Any) -> bool:
    """Equal in value, because a form that comes back from a cluster or a checkpoint is a copy."""
    if first is second:
        return True
    if type(first) is not type(second):
        return False
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second, equal_nan=True)
    if isinstance(first, tuple):
        return len(first) == len(second) and all(map(_same, first, second))
    if dataclasses.is_dataclass(first):
        return all(_same(getattr(first, f.name), getattr(second, f.name)) for f in dataclasses.fields(first))
    return isinstance(first, str | int | float) and first == second
