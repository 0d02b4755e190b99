"""From values to positions on a sheet, with round ticks."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from sequela.reporting.charts.sheet import GREY, RULE, SOFT, Pen, Sheet

BELOW = 38
"""The points under a chart that its ticks and title take."""
EDGE, GRID = Pen(GREY, weight=0.7), Pen(RULE, weight=0.6)
_STEPS = (0.2, 0.25, 0.5, 1, 2, 2.5, 5, 10)


@dataclass(frozen=True)
class Axis:
    title: str
    percent: bool = False
    limits: tuple[float, float] | None = None


def span(values: Iterable[float | None]) -> tuple[float, float]:
    """Limits that hold the values with a little room, even if they are all the same."""
    known = [value for value in values if value is not None] or [0.0]
    low, high = min(known), max(known)
    room = 0.06 * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
    return low - room, high + room


class Scale:
    """An axis laid between two positions. Without limits of its own, it spans the `values`."""

    def __init__(self, axis: Axis, start: float, end: float, values: Iterable[float | None] = ()) -> None:
        low, high = axis.limits or span(values)
        self.low, self.high = (low, high) if high - low > 1e-9 * abs(high) else span([low])
        self.axis, self.start, self.end = axis, start, end

    def __call__(self, value: float) -> float:
        return self.start + (self.end - self.start) * (value - self.low) / (self.high - self.low)

    def ticks(self, most_steps: int) -> list[float]:
        """At least two, at the finest round step that divides the axis no further than this.

        >>> Scale(Axis("", limits=(-0.1, 1.1)), 0, 1).ticks(5)
        [0.0, 0.25, 0.5, 0.75, 1.0]
        """
        least = (self.high - self.low) / most_steps * (1 - 1e-9)
        steps = [step * 10.0 ** math.floor(math.log10(least)) for step in _STEPS]
        for step in steps[sum(step < least for step in steps) :: -1]:
            multiples = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
            if len(multiples) > 1:
                break
        return [multiple * step for multiple in multiples]

    def label(self, tick: float) -> str:
        return (f"{100 * tick:g}%" if self.axis.percent else f"{tick:g}").replace("-", "−")


def draw_x_axis(
    sheet: Sheet, x: Scale, bottom: float, ticks: list[float], grid_top: float | None = None
) -> None:
    if grid_top is not None:
        sheet.lines([[(x(tick), grid_top), (x(tick), bottom)] for tick in ticks], GRID)
    sheet.line([x.start, x.end], [bottom, bottom], EDGE)
    for tick in ticks:
        sheet.text(x(tick), bottom + 8.5, x.label(tick), size=9, anchor="middle", colour=SOFT)
    room = x.end - x.start + 26
    sheet.text((x.start + x.end) / 2, bottom + 25, x.axis.title, room, anchor="middle", colour=SOFT)


def draw_y_axis(sheet: Sheet, y: Scale, x: Scale, ticks: list[float]) -> None:
    sheet.lines([[(x.start, y(tick)), (x.end, y(tick))] for tick in ticks], GRID)
    sheet.line([x.start, x.start], [y.start, y.end], EDGE)
    for tick in ticks:
        sheet.text(x.start - 5, y(tick), y.label(tick), size=9, anchor="end", colour=SOFT)
    middle, room = (y.start + y.end) / 2, y.start - y.end + 20
    sheet.text(x.start - 42, middle, y.axis.title, room, anchor="middle", colour=SOFT, upwards=True)
