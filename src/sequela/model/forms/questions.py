"""Questions about one column each, which trees ask at their nodes and rules as their conditions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sequela.core.archive import stored
from sequela.core.arrays import Floats, Ints
from sequela.core.compiled import inlined
from sequela.model.forms.form import require, require_spans, within

UNPLACED = -1
# Numba checks a signed index for being negative at every use, which doubles the cost of the inner loops.
Indices = NDArray[np.uint32]


@stored
@dataclass(frozen=True, eq=False)
class Questions:
    """Each looks at one column and answers with one of its routes, or UNPLACED for a blank.

    Question q owns routes[starts[q]:starts[q + 1]]. A number has two: for x ≤ cut and for x > cut.
    A category has a cut of NaN and one route for each code.
    """

    columns: Ints
    cuts: Floats
    starts: Ints
    routes: Ints

    @property
    def arrays(self) -> tuple[Ints, Floats, Ints, Ints]:
        return self.columns, self.cuts, self.starts, self.routes

    def routes_of(self, question: int) -> Ints:
        return self.routes[self.starts[question] : self.starts[question + 1]]

    def take(self, questions: Ints) -> "Questions":
        routes, starts = gather(self.starts[questions], self.starts[questions + 1])
        return Questions(self.columns[questions], self.cuts[questions], starts, self.routes[routes])

    def check(self, inputs: int) -> None:
        require(self.columns.ndim == self.routes.ndim == 1, "the questions")
        require(self.cuts.shape == self.columns.shape and within(self.columns, 0, inputs), "the questions")
        require_spans(self.starts, len(self.columns), 0, len(self.routes), "the questions' routes")


def gather(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """The positions in these spans, end to end, and where each span starts among them."""
    bounds = np.concatenate([[0], np.cumsum(stops - starts)])
    return np.arange(bounds[-1]) + (starts - bounds[:-1]).repeat(stops - starts), bounds


@inlined
def position_of(value: float, cut: float) -> float:
    """Which of a question's routes a value takes; NaN for a blank."""
    # Arithmetic, because the processor cannot foresee which questions are about categories.
    return (value > cut) + value * np.isnan(cut)


@inlined
def answer(value: float, cut: float, routes: Ints, start: int, stop: int) -> int:
    """The route that a question with routes[start:stop] gives to a value."""
    position = position_of(value, cut)
    return routes[np.uint64(start + int(position))] if 0 <= position < stop - start else UNPLACED
