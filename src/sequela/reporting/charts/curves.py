"""Charts of one quantity against another: calibration, ROC, net benefit, incidence and effects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sequela.reporting.charts.axes import BELOW, Axis, Scale, draw_x_axis, draw_y_axis
from sequela.reporting.charts.rows import Strip, draw_strip
from sequela.reporting.charts.sheet import (
    FULL_WIDTH,
    GREY,
    HALF_WIDTH,
    LINE_HEIGHT,
    Pen,
    Point,
    Sheet,
    chart,
    laid_out_key,
)
from sequela.validation.facts import Curve

LEFT, PLOT_HEIGHT = 54, 210
PANELS_ACROSS, PANEL_HEIGHT = 3, 180
# By a pen's weight: dashes lie on the thick line, so both show where they agree, and thin lines lie under it.
_LAYERS = {2: 1, 1.5: 2}
EQUALITY = Pen(GREY, (2, 2), 0.8)


@dataclass(frozen=True)
class Series:
    label: str
    curve: Curve
    pen: Pen
    shape: Literal["line", "band", "points", "steps"] = "line"
    """A band is a line with its bounds shaded; points have their bounds as whiskers."""


@dataclass(frozen=True)
class Plot:
    series: list[Series]
    x: Axis
    y: Axis
    diagonal: bool = False
    """Both axes take the limits of x, and the line of equality is drawn."""


@chart
def line_chart(plot: Plot, beside_key: bool = False) -> Sheet:
    """Half the page's width with the legend below, or the whole width with the legend beside it."""
    pens = [(series.label, series.pen) for series in plot.series]
    # A tangle of curves needs more room.
    down = min(max(PLOT_HEIGHT, 24 * len(pens)), 1.5 * PLOT_HEIGHT)
    if beside_key:
        across = 1.25 * down if plot.diagonal else 400
        key, key_height = laid_out_key(pens, FULL_WIDTH - LEFT - across - 24, one_to_a_line=True)
        sheet = Sheet(FULL_WIDTH, 8 + max(down + BELOW, key_height))
        sheet.key(LEFT + across + 24, 8, key)
    else:
        across = HALF_WIDTH - LEFT - 16
        key, key_height = laid_out_key(pens, HALF_WIDTH - LEFT)
        sheet = Sheet(HALF_WIDTH, 8 + down + BELOW + key_height)
        sheet.key(LEFT, 8 + down + BELOW, key)
    _draw(sheet, plot, LEFT, 8, across, down)
    return sheet


@chart
def incidence_chart(plot: Plot, times: list[float], at_risk: dict[str, list[str]]) -> Sheet:
    """Curves against time, with each labelled series' numbers at risk under the time axis."""
    left, across, top = 150, FULL_WIDTH - 190, 8 + PLOT_HEIGHT + BELOW + 4
    sheet = Sheet(FULL_WIDTH, top + LINE_HEIGHT * (len(at_risk) + 1))
    x = _draw(sheet, plot, left, 8, across, PLOT_HEIGHT, x_ticks=times)
    sheet.text(4, top, "Number at risk", size=9, bold=True)
    for line, series in enumerate(plot.series, 1):
        y = top + line * LINE_HEIGHT
        sheet.key(4, y - LINE_HEIGHT / 2, laid_out_key([(series.label, series.pen)], left - 10)[0])
        for time, count in zip(times, at_risk[series.label], strict=True):
            sheet.text(x(time), y, count, size=9, anchor="middle")
    return sheet


@chart
def panel_chart(panels: Sequence[tuple[str, Plot | tuple[list[str], Strip]]]) -> Sheet:
    """Small titled charts in rows. A panel is a plot, or the labels and the strip of a category's levels."""
    across = FULL_WIDTH / PANELS_ACROSS
    sheet = Sheet(FULL_WIDTH, PANEL_HEIGHT * -(-len(panels) // PANELS_ACROSS))
    down = PANEL_HEIGHT - 24 - BELOW - 4
    for position, (title, panel) in enumerate(panels):
        left, top = across * (position % PANELS_ACROSS), PANEL_HEIGHT * (position // PANELS_ACROSS)
        sheet.text(left + 4, top + 9, title, across - 30, bold=True)
        if isinstance(panel, Plot):
            _draw(sheet, panel, left + LEFT, top + 24, across - LEFT - 20, down, steps=4)
            continue
        labels, strip = panel
        for line, label in enumerate(labels):
            y = top + 24 + down * (line + 0.5) / len(labels)
            sheet.text(left + 88, y, label, 98, size=8.5, anchor="end")
        draw_strip(sheet, strip, left + 94, top + 24, across - 114, down)
    return sheet


def _draw(
    sheet: Sheet,
    plot: Plot,
    left: float,
    top: float,
    across: float,
    down: float,
    steps: int = 7,
    x_ticks: list[float] | None = None,
) -> Scale:
    outlines = [_outline(series) for series in plot.series]
    x = Scale(plot.x, left, left + across, (value for outline in outlines for value, _ in outline))
    y_axis = replace(plot.y, limits=(x.low, x.high)) if plot.diagonal else plot.y
    y = Scale(y_axis, top + down, top, (value for outline in outlines for _, value in outline))
    draw_y_axis(sheet, y, x, y.ticks(steps))
    draw_x_axis(sheet, x, top + down, x_ticks or x.ticks(steps))
    lines = [[(x(a), y(b)) for a, b in outline] for outline in outlines]
    with sheet.clipped(left, top, across, down):
        if plot.diagonal:
            sheet.line([x.start, x.end], [y.start, y.end], EQUALITY)
        for series, line in zip(plot.series, lines, strict=True):
            curve, colour = series.curve, series.pen.colour
            bounds = [
                ((x(at), y(lower)), (x(at), y(upper)))
                for at, lower, upper in zip(curve["x"], curve["lower"], curve["upper"], strict=True)
                if lower is not None and upper is not None
            ]
            if series.shape == "band":
                sheet.shade([*(low for low, _ in bounds), *(high for _, high in reversed(bounds))], colour)
            elif series.shape == "points":
                sheet.lines(bounds, Pen(colour, weight=0.8))
            elif series.shape == "steps":
                sheet.shade(line, colour)
        pens = (series.pen for series in plot.series)
        for pen, line in sorted(zip(pens, lines, strict=True), key=lambda one: _LAYERS.get(one[0].weight, 0)):
            sheet.lines([line], pen)
    return x


def _outline(series: Series) -> list[Point]:
    x, y = series.curve["x"], series.curve["y"]
    if series.shape != "steps" or len(x) < 2:
        return list(zip(x, y, strict=True))
    half_bin = (x[1] - x[0]) / 2
    tops = [(at + side, height) for at, height in zip(x, y, strict=True) for side in (-half_bin, half_bin)]
    return [(tops[0][0], 0), *tops, (tops[-1][0], 0)]
