"""A form rearranged for predicting many times. It gives the form's numbers, to rounding.

A step that several members share is taken once, arithmetic runs down columns of patients, where it
vectorises and can skip zeros, and all the trees that read one input are sieved together.
"""

import copy
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from sequela.core.arrays import Floats
from sequela.model.forms.form import Chain, Form, Join, Member, WeightedSum, in_blocks, same
from sequela.model.forms.linear import Linear
from sequela.model.forms.trees import Trees
from sequela.model.plan.sieve import Sieve, suits_a_sieve
from sequela.model.plan.sparse import quickest_steps


class _Step(NamedTuple):
    function: Callable[..., Any]
    inputs: tuple[int, ...]
    """Slots: 0 holds the plan's input, and k the result of the k-th step."""


class Plan:
    """Making one takes about as long as the form needs for a few hundred rows."""

    def __init__(self, form: Form) -> None:
        # Once it has freed so large an array, glibc keeps a block's memory for the next block. Asking the
        # system for it again each time would take a quarter of a prediction's time.
        np.empty(1 << 21)
        self._steps: list[_Step] = []
        self._taken: dict[tuple[type, int], list[tuple[Any, int]]] = defaultdict(list)
        self._sieved: dict[int, list[Trees]] = defaultdict(list)
        self._add(np.ascontiguousarray, self._place(form, 0))
        for slot, forms in self._sieved.items():
            self._steps[slot - 1] = self._steps[slot - 1]._replace(function=Sieve.of(forms))
        last_use = {slot: k for k, step in enumerate(self._steps) for slot in step.inputs}
        self._spent = [
            [slot for slot in step.inputs if last_use[slot] == k] for k, step in enumerate(self._steps)
        ]

    def __call__(self, x: Floats) -> Floats:
        """As `Form.predict`, for `x` in any memory order."""
        return in_blocks(self._run, x)

    def _run(self, x: Floats) -> Floats:
        slots: list[Any] = [x]
        for (function, inputs), spent in zip(self._steps, self._spent, strict=True):
            slots.append(function(*[slots[slot] for slot in inputs]))
            for slot in spent:
                slots[slot] = None
        return slots[-1]

    def _place(self, form: Form, source: int) -> int:
        """The slot that will hold this form of what `source` holds."""
        match form:
            case Member():
                return self._place(form.form, source)
            case Chain():
                for step in form.steps:
                    source = self._place(step, source)
                return source
        return self._once(form, source, partial(self._new, form, source))

    def _new(self, form: Form, source: int) -> int:
        match form:
            case Join() | WeightedSum():
                return self._add(form.combine, *[self._place(part, source) for part in form.parts])
            case Trees() if suits_a_sieve(form):
                sieve = self._once(Sieve, source, partial(self._add, Sieve, source))
                self._sieved[sieve].append(form)
                return self._add(itemgetter(len(self._sieved[sieve]) - 1), sieve)
        order = np.asfortranarray if form.keeps_order else np.ascontiguousarray
        source = self._once(order, source, partial(self._add, order, source))
        for step in quickest_steps(form) if isinstance(form, Linear) else [form]:
            source = self._add(step, source)
        return source

    def _once(self, what: Any, source: int, place: Callable[[], int]) -> int:
        taken = self._taken[type(what), source]
        for other, slot in taken:
            if same(what, other):
                return slot
        taken.append((what, place()))
        return taken[-1][1]

    def _add(self, function: Callable[..., Any], *inputs: int) -> int:
        self._steps.append(_Step(function, inputs))
        return len(self._steps)


_PLANS: WeakKeyDictionary[Form, Plan] = WeakKeyDictionary()


def plan_of(form: Form) -> Plan:
    """Made once, and kept for as long as the form lives but never pickled with it."""
    if form not in _PLANS:
        # A plan that referred to the form itself would keep it alive.
        _PLANS[form] = Plan(copy.copy(form))
    return _PLANS[form]
