"""The contract of a fitted form, and the forms that compose others."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.core.errors import DamagedError

# Forms pass whole blocks to each other, so a block should stay in the processor's cache. With a power
# of two for its rows, all its columns would compete for the same places there.
BLOCK_ROWS, BLOCK_CELLS, FEWEST_BLOCK_ROWS = 2016, 1 << 18, 32


class Form(ABC):
    """A function from n × p floats to n × k floats, held as plain arrays.

    A subclass is a frozen `@stored` dataclass in this package. Each row's output depends on that row alone.
    """

    keeps_rows: ClassVar[bool] = False
    """Whether its arrays hold patients' values."""
    keeps_order: ClassVar[bool] = False
    """Whether it also takes `x` in Fortran order, and then answers in that order."""

    @abstractmethod
    def __call__(self, x: Floats) -> Floats:
        """Both arrays are float64 in C order, and `x` is left unchanged."""

    @abstractmethod
    def width(self, inputs: int) -> int:
        """How many columns it returns for this many inputs.

        This is also the check on a loaded file: it must `require` every shape and index that a kernel
        relies on, so that no stored array can make `__call__` read out of bounds or loop for ever.
        """

    def predict(self, x: Floats) -> Floats:
        """Like calling it, in memory that does not grow with the rows."""
        return in_blocks(self, x)

    def walk(self) -> Iterator["Form"]:
        """This form and all those inside it."""
        yield self
        for field in dataclasses.fields(self):  # type: ignore[arg-type]
            value = getattr(self, field.name)
            for part in value if isinstance(value, tuple) else (value,):
                if isinstance(part, Form):
                    yield from part.walk()


def block_rows(columns: int) -> int:
    return min(max(BLOCK_CELLS // max(columns, 1), FEWEST_BLOCK_ROWS), BLOCK_ROWS)


def in_blocks(function: Callable[[Floats], Floats], x: Floats) -> Floats:
    block = block_rows(x.shape[1])
    if len(x) <= block:
        return function(x)
    first = function(x[:block])
    out = np.empty((len(x), first.shape[1]))
    out[:block] = first
    for start in range(block, len(x), block):
        out[start : start + block] = function(x[start : start + block])
    return out


def empty_like_rows(x: Floats, columns: int) -> Floats:
    """Room for a form's answer, in the memory order of its input."""
    return np.empty((len(x), columns), order="F" if x.flags.fnc else "C")


def same(first: Any, second: Any) -> bool:
    """Equal in value, because a form that comes back from a cluster, a checkpoint or a file is a copy."""
    if first is second:
        return True
    if type(first) is not type(second):
        return False
    if isinstance(first, np.ndarray):
        return first.shape == second.shape and first.tobytes() == second.tobytes()
    if isinstance(first, tuple):
        return len(first) == len(second) and all(map(same, first, second))
    if dataclasses.is_dataclass(first) and not isinstance(first, type):
        return all(same(getattr(first, f.name), getattr(second, f.name)) for f in dataclasses.fields(first))
    return isinstance(first, str | int | float) and first == second


def require(condition: object, what: str) -> None:
    if not condition:
        raise DamagedError(f"{what} do not fit together")


def within(indices: np.ndarray, low: int, limit: int) -> bool:
    """Whether every index lies in [low, limit)."""
    return bool(((indices >= low) & (indices < limit)).all())


def require_spans(starts: Ints, spans: int, first: int, stop: int, what: str) -> None:
    """The starts must cut range(first, stop) into this many consecutive spans."""
    require(starts.shape == (spans + 1,) and starts[0] == first and starts[-1] == stop, what)
    require(within(starts, first, stop + 1) and (np.diff(starts) >= 0).all(), what)


@stored
@dataclass(frozen=True, eq=False)
class Chain(Form):
    """Each step feeds the next. With no steps it returns its input."""

    steps: tuple[Form, ...]

    def __call__(self, x: Floats) -> Floats:
        for step in self.steps:
            x = step(x)
        return x

    def width(self, inputs: int) -> int:
        for step in self.steps:
            inputs = step.width(inputs)
        return inputs


def chain(*steps: Form) -> Chain:
    """One flat chain of these forms."""
    return Chain(
        tuple(part for step in steps for part in (step.steps if isinstance(step, Chain) else (step,)))
    )


@stored
@dataclass(frozen=True, eq=False)
class Join(Form):
    """The outputs of several forms, side by side."""

    parts: tuple[Form, ...]

    def __call__(self, x: Floats) -> Floats:
        return self.combine(*[part(x) for part in self.parts])

    def combine(self, *outputs: Floats) -> Floats:
        return np.concatenate(outputs, axis=1)

    def width(self, inputs: int) -> int:
        require(self.parts, "the parts of a join")
        return sum(part.width(inputs) for part in self.parts)


@stored
@dataclass(frozen=True, eq=False)
class WeightedSum(Form):
    parts: tuple[Form, ...]
    weights: Floats

    def __call__(self, x: Floats) -> Floats:
        return self.combine(*[part(x) for part in self.parts])

    def combine(self, *outputs: Floats) -> Floats:
        total = self.weights[0] * outputs[0]
        for weight, output in zip(self.weights[1:], outputs[1:], strict=True):
            total += weight * output
        return total

    def width(self, inputs: int) -> int:
        widths = {part.width(inputs) for part in self.parts}
        require(len(widths) == 1 and self.weights.shape == (len(self.parts),), "a blend's members")
        return widths.pop()


def average(parts: list[Form]) -> WeightedSum:
    return WeightedSum(tuple(parts), np.full(len(parts), 1 / len(parts)))


@stored
@dataclass(frozen=True, eq=False)
class Select(Form):
    columns: Ints

    def __call__(self, x: Floats) -> Floats:
        return x.take(self.columns, axis=1)

    def width(self, inputs: int) -> int:
        require(self.columns.ndim == 1 and within(self.columns, 0, inputs), "the chosen columns")
        return len(self.columns)


@stored
@dataclass(frozen=True, eq=False)
class Member(Form):
    """A name on part of a stack, so that a message can say which member keeps patients' rows."""

    name: str
    form: Form

    def __call__(self, x: Floats) -> Floats:
        return self.form(x)

    def width(self, inputs: int) -> int:
        return self.form.width(inputs)
