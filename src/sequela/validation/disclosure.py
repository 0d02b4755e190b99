"""What may be passed on: counts without small cells, and curves on rounded grids."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sequela.core.arrays import Bools, Floats, Ints
from sequela.core.privacy import FEWEST_SHOWN
from sequela.validation.facts import Count, Curve, Estimate, Share


@dataclass(frozen=True)
class Bounds:
    """All that a reader may know of a count."""

    low: int
    high: int

    def __add__(self, other: Self) -> "Bounds":
        return Bounds(self.low + other.low, self.high + other.high)

    def left_from(self, total: int) -> "Bounds":
        return Bounds(max(total - self.high, 0), total - self.low)

    @property
    def count(self) -> Count:
        if self.low == self.high:
            return self.low
        return f"<{FEWEST_SHOWN}" if self.high < FEWEST_SHOWN else f"{self.low}–{self.high}"

    def share_of(self, total: int) -> Share:
        """The share comes from the middle of the bounds, so it tells no more than they do."""
        withheld = self.low < FEWEST_SHOWN and self.high > 0
        share = None if withheld else round((self.low + self.high) / 2 / total, 4)
        return {"count": self.count, "share": share}


SMALL = Bounds(1, FEWEST_SHOWN - 1)


def count_distinct(numbers: Ints) -> int:
    """Of rows or patients, which are numbered from 0."""
    return int(np.count_nonzero(np.bincount(numbers)))


def is_small(count: int) -> bool:
    return 0 < count < FEWEST_SHOWN


def bounds(count: int, among: int | None = None) -> Bounds:
    """Hide a count that is small, or that leaves a small remainder of the number it is counted among."""
    if is_small(count):
        return SMALL
    if among is not None and count and is_small(among - count):
        return SMALL.left_from(among)
    return Bounds(int(count), int(count))


def shown(count: int, among: int | None = None) -> Count:
    return bounds(count, among).count


def breakdown(counts: Sequence[int]) -> list[Bounds]:
    """Hide the small ones among counts whose total is known.

    The largest of the others becomes the range that the total leaves for it, so subtraction tells nothing.

    >>> [cell.count for cell in breakdown([1500, 498, 2])]
    ['1498–1501', 498, '<5']
    """
    cells = [bounds(count) for count in counts]
    exact = [k for k, cell in enumerate(cells) if cell.low == cell.high > 0]
    hidden = [k for k, cell in enumerate(cells) if cell.low < cell.high]
    if exact and hidden:
        largest = max(exact, key=lambda k: counts[k])
        together = sum(counts[k] for k in [largest, *hidden])
        cells[largest] = sum((cells[k] for k in hidden), Bounds(0, 0)).left_from(together)
    return cells


def totals(breakdowns: Sequence[Sequence[Bounds]]) -> list[Bounds]:
    """The margin of a two-way table, as sums of what it shows: exact totals would give hidden cells back."""
    return [sum(cells, Bounds(0, 0)) for cells in zip(*breakdowns, strict=True)]


def bands(values: Floats, cuts: Floats, is_enough: Callable[[Bools], bool]) -> list[Bools]:
    """Split at each cut that leaves enough on both sides. A value on a cut goes below it."""
    groups, rest = [], np.ones(len(values), dtype=bool)
    for cut in cuts:
        below, above = rest & (values <= cut), values > cut
        if is_enough(below) and is_enough(above):
            groups.append(below)
            rest = above
    return [*groups, rest]


def inner_range(values: Floats, tail: float) -> tuple[float, float]:
    """The range less this share, and at least the most extreme few values, at each end."""
    ordered = np.sort(values)
    skipped = min(max(int(tail * len(ordered)), FEWEST_SHOWN - 1), (len(ordered) - 1) // 2)
    return float(ordered[skipped]), float(ordered[-1 - skipped])


def round_grid(low: float, high: float, most_steps: int) -> Floats:
    """The multiples of 1, 2 or 5 times a power of ten that lie in a range; none if it has no width."""
    if high - low <= 1e-9 * abs(high):
        return np.empty(0)
    exponent = math.floor(math.log10((high - low) / most_steps))
    step = next(s for s in np.array([1, 2, 5, 10]) * 10.0**exponent if (high - low) / s < most_steps + 1e-9)
    multiples = np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return np.round(multiples * step, -exponent)


def rounded(value: float | None, digits: int = 5) -> float | None:
    """To significant digits; None for what is not a finite number."""
    return float(f"{value:.{digits}g}") if value is not None and math.isfinite(value) else None


def curve(x: ArrayLike, y: ArrayLike, lower: ArrayLike = np.nan, upper: ArrayLike = np.nan) -> Curve:
    """Rounded, and without the points that could not be estimated."""
    table = np.array(np.broadcast_arrays(*(np.asarray(part, dtype=float) for part in (x, y, lower, upper))))
    xs, ys, lows, highs = table[:, np.isfinite(table[1])].tolist()
    return {
        "x": [rounded(value, 6) or 0.0 for value in xs],
        "y": [rounded(value) or 0.0 for value in ys],
        "lower": [rounded(value) for value in lows],
        "upper": [rounded(value) for value in highs],
    }


def curve_through(x: ArrayLike, points: Sequence[Estimate]) -> Curve:
    table = np.array([[point["value"], point["lower"], point["upper"]] for point in points], dtype=float)
    return curve(x, *table.reshape(-1, 3).T)
