"""Charts with one labelled row for each thing: forest plots and ranked bars."""

from dataclasses import dataclass, field, replace

from sequela.reporting.charts.axes import BELOW, EDGE, Axis, Scale, draw_x_axis
from sequela.reporting.charts.sheet import (
    BLUE,
    FULL_WIDTH,
    GREY,
    INK,
    LETTER,
    SOFT,
    Pen,
    Sheet,
    chart,
)
from sequela.reporting.widths import width
from sequela.validation.facts import Estimate

ROW_HEIGHT, GAP, MOST_STRIPS_ACROSS = 17, 26, 3
DOT, STRONG_DOT = Pen(SOFT, marker="dot"), Pen(BLUE, marker="diamond")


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
    estimates = [one for one in strip.estimates if not isinstance(one, str)]
    values = [value for one in estimates for value in (one["value"], one["lower"], one["upper"])]
    x = Scale(strip.axis, left, left + across, [*values, strip.reference])
    draw_x_axis(sheet, x, top + down, x.ticks(5 if across > 200 else 3), grid_top=top)
    heights = [top + down * (row + 0.5) / len(strip.estimates) for row in range(len(strip.estimates))]
    with sheet.clipped(left, top, across, down):
        if strip.reference is not None:
            sheet.line([x(strip.reference)] * 2, [top, top + down], Pen(GREY, weight=0.9))
        for row, (y, one) in enumerate(zip(heights, strip.estimates, strict=True)):
            if isinstance(one, str) or one["value"] is None:
                continue
            pen = STRONG_DOT if row in strip.strong else DOT
            if one["lower"] is not None and one["upper"] is not None:
                sheet.line([x(one["lower"]), x(one["upper"])], [y, y], Pen(pen.colour, weight=1.2))
            sheet.line([x(one["value"])], [y], pen)
    for y, one in zip(heights, strip.estimates, strict=True):
        if isinstance(one, str):
            sheet.text(left + 4, y, one, across, size=8.5, colour=SOFT)


@chart
def bar_chart(bars: list[Bar], axis: Axis, knee: int = 0) -> Sheet:
    """Bars from zero. A line is ruled under the first `knee` bars."""
    labels = [bar.label for bar in bars]
    left, down = _label_room(labels), ROW_HEIGHT * len(bars)
    across = FULL_WIDTH - left - GAP
    sheet = Sheet(FULL_WIDTH, 4 + down + BELOW)
    _write_labels(sheet, labels, left, 4)
    x = Scale(replace(axis, limits=(0, 1.15 * max(bar.length for bar in bars) or 1)), left, left + across)
    draw_x_axis(sheet, x, 4 + down, x.ticks(5), grid_top=4)
    for row, bar in enumerate(bars):
        y, end = 4 + ROW_HEIGHT * (row + 0.5), x(max(bar.length, 0))
        sheet.box(left, y - 0.34 * ROW_HEIGHT, end - left, 0.68 * ROW_HEIGHT, bar.colour)
        sheet.text(end + 5, y, bar.mark, size=8.5)
    sheet.line([left, left], [4, 4 + down], EDGE)
    if 0 < knee < len(bars):
        y = 4 + ROW_HEIGHT * knee
        sheet.line([4, left + across], [y, y], Pen(INK, (4, 3), 0.8))
        sheet.text(left + across, y + 8, "knee", size=8.5, anchor="end")
    return sheet


def _label_room(labels: list[str]) -> float:
    return min(230, max(70, LETTER * max(map(width, labels)) + 16))


def _write_labels(
    sheet: Sheet, labels: list[str], left: float, top: float, strong: frozenset[int] = frozenset()
) -> None:
    for row, label in enumerate(labels):
        colour = BLUE if row in strong else INK
        sheet.text(left - 10, top + ROW_HEIGHT * (row + 0.5), label, left - 12, anchor="end", colour=colour)
