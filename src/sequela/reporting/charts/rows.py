"""Charts with one labelled row for each thing: forest plots and ranked bars."""

from dataclasses import dataclass, field

import numpy as np
from matplotlib.collections import PolyCollection

from sequela.core.text import width
from sequela.reporting.charts.sheet import (
    BLUE,
    FULL_WIDTH,
    GREY,
    INK,
    LETTER,
    SOFT,
    Axis,
    Pen,
    Sheet,
    chart,
    set_ticks,
    span,
)
from sequela.validation.facts import Estimate

ROW_HEIGHT, BELOW, GAP, MOST_STRIPS_ACROSS = 17, 38, 26, 3
DOT, STRONG_DOT = Pen(SOFT, "", marker="o"), Pen(BLUE, "", marker="D")


@dataclass(frozen=True)
class Strip:
    """One column of a forest plot. In place of an estimate a row may have a few words on why it has none."""

    axis: Axis
    estimates: list[Estimate | str]
    reference: float | None = None
    strong: frozenset[int] = field(default_factory=frozenset)
    """The rows that stand out, such as the stack or the pooled estimate."""


@dataclass(frozen=True)
class Bar:
    label: str
    length: float
    colour: str
    mark: str = ""
    """Written at its end, so that the colour is never the only sign."""


@chart
def forest_chart(labels: list[str], strips: list[Strip]) -> Sheet:
    left, down = _label_room(labels), ROW_HEIGHT * len(labels)
    bands = [
        strips[start : start + MOST_STRIPS_ACROSS] for start in range(0, len(strips), MOST_STRIPS_ACROSS)
    ]
    across = (FULL_WIDTH - left) / len(bands[0])
    sheet = Sheet(FULL_WIDTH, len(bands) * (down + BELOW + 8) - 4)
    for position, band in enumerate(bands):
        top = 4 + position * (down + BELOW + 8)
        _write_labels(sheet, labels, left, top, band[0].strong)
        for column, strip in enumerate(band):
            draw_strip(sheet, strip, left + column * across, top, across - GAP, down)
    return sheet


def draw_strip(sheet: Sheet, strip: Strip, left: float, top: float, across: float, down: float) -> None:
    rows = len(strip.estimates)
    numbers = np.full((rows, 3), np.nan)
    for row, estimate in enumerate(strip.estimates):
        if isinstance(estimate, str):
            sheet.text(left + 4, top + down * (row + 0.5) / rows, estimate, across, size=8.5, color=SOFT)
        else:
            numbers[row] = np.array([estimate["value"], estimate["lower"], estimate["upper"]], dtype=float)
    axes = sheet.axes(left, top, across, down)
    axes.set(xlim=strip.axis.limits or span([*numbers[np.isfinite(numbers)], strip.reference]), yticks=[])
    axes.set_ylim(rows - 0.5, -0.5)
    axes.spines["left"].set_visible(False)
    set_ticks(axes.xaxis, strip.axis, 5 if across > 200 else 3)
    axes.grid(axis="x")
    if strip.reference is not None:
        axes.plot([strip.reference] * 2, [-0.5, rows - 0.5], color=GREY, linewidth=0.9)
    is_strong = np.isin(np.arange(rows), list(strip.strong))
    for chosen, pen in ((~is_strong, DOT), (is_strong, STRONG_DOT)):
        values, lower, upper = numbers[chosen].T
        axes.hlines(np.flatnonzero(chosen), lower, upper, color=pen.colour, linewidth=1.2)
        axes.plot(values, np.flatnonzero(chosen), **pen.style)
    sheet.text(left + across / 2, top + down + 25, strip.axis.title, across + GAP, ha="center", color=SOFT)


@chart
def bar_chart(bars: list[Bar], axis: Axis, knee: int = 0) -> Sheet:
    """Bars from zero. A line is ruled under the first `knee` bars."""
    labels = [bar.label for bar in bars]
    left, down = _label_room(labels), ROW_HEIGHT * len(bars)
    across = FULL_WIDTH - left - GAP
    sheet = Sheet(FULL_WIDTH, 4 + down + BELOW)
    _write_labels(sheet, labels, left, 4)
    axes = sheet.axes(left, 4, across, down)
    longest = 1.15 * max(bar.length for bar in bars) or 1
    axes.set(xlim=(0, longest), ylim=(len(bars) - 0.5, -0.5), yticks=[])
    outlines = [
        [(0, row - 0.34), (bar.length, row - 0.34), (bar.length, row + 0.34), (0, row + 0.34)]
        for row, bar in enumerate(bars)
    ]
    axes.add_collection(PolyCollection(outlines, facecolors=[bar.colour for bar in bars]), autolim=False)
    set_ticks(axes.xaxis, axis)
    axes.grid(axis="x")
    for row, bar in enumerate(bars):
        sheet.text(left + across * bar.length / longest + 5, 4 + ROW_HEIGHT * (row + 0.5), bar.mark, size=8.5)
    if 0 < knee < len(bars):
        y = 4 + ROW_HEIGHT * knee
        sheet.line([4, left + across], [y, y], Pen(INK, (0, (4, 3)), 0.8))
        sheet.text(left + across, y + 8, "knee", size=8.5, ha="right", style="italic")
    sheet.text(left + across / 2, 4 + down + 25, axis.title, ha="center", color=SOFT)
    return sheet


def _label_room(labels: list[str]) -> float:
    return min(230, max(70, LETTER * max(map(width, labels)) + 16))


def _write_labels(
    sheet: Sheet, labels: list[str], left: float, top: float, strong: frozenset[int] = frozenset()
) -> None:
    for row, label in enumerate(labels):
        colour = BLUE if row in strong else INK
        sheet.text(left - 10, top + ROW_HEIGHT * (row + 0.5), label, left - 12, ha="right", color=colour)
