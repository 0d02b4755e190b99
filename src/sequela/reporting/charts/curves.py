"""Charts of one quantity against another: calibration, ROC, net benefit, incidence and effects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from sequela.reporting.charts.rows import Strip, draw_strip
from sequela.reporting.charts.sheet import (
    FULL_WIDTH,
    GREY,
    HALF_WIDTH,
    LINE_HEIGHT,
    SOFT,
    Axis,
    Pen,
    Sheet,
    chart,
    laid_out_key,
    set_ticks,
)
from sequela.validation.facts import Curve

LEFT, BELOW, PLOT_HEIGHT = 54, 38, 210
PANELS_ACROSS, PANEL_HEIGHT = 3, 180
# By a pen's weight: dashes lie on the thick line, so both show where they agree, and thin lines lie under it.
_LAYERS = {1.5: 4, 2: 3}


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
    axes = _draw(sheet, plot, left, 8, across, PLOT_HEIGHT)
    axes.set_xticks(times, [f"{time:g}" for time in times])
    start, end = axes.get_xlim()
    sheet.text(4, top, "Number at risk", size=9, weight="bold")
    for line, series in enumerate(plot.series, 1):
        y = top + line * LINE_HEIGHT
        sheet.key(4, y - LINE_HEIGHT / 2, laid_out_key([(series.label, series.pen)], left - 10)[0])
        for time, count in zip(times, at_risk[series.label], strict=True):
            sheet.text(left + across * (time - start) / (end - start), y, count, size=9, ha="center")
    return sheet


@chart
def panel_chart(panels: Sequence[tuple[str, Plot | tuple[list[str], Strip]]]) -> Sheet:
    """Small titled charts in rows. A panel is a plot, or the labels and the strip of a category's levels."""
    across = FULL_WIDTH / PANELS_ACROSS
    sheet = Sheet(FULL_WIDTH, PANEL_HEIGHT * -(-len(panels) // PANELS_ACROSS))
    down = PANEL_HEIGHT - 24 - BELOW - 4
    for position, (title, panel) in enumerate(panels):
        left, top = across * (position % PANELS_ACROSS), PANEL_HEIGHT * (position // PANELS_ACROSS)
        sheet.text(left + 4, top + 9, title, across - 30, weight="bold")
        if isinstance(panel, Plot):
            _draw(sheet, panel, left + LEFT, top + 24, across - LEFT - 20, down, ticks=4)
            continue
        labels, strip = panel
        for line, label in enumerate(labels):
            y = top + 24 + down * (line + 0.5) / len(labels)
            sheet.text(left + 88, y, label, 98, size=8.5, ha="right")
        draw_strip(sheet, strip, left + 94, top + 24, across - 114, down)
    return sheet


def _draw(
    sheet: Sheet, plot: Plot, left: float, top: float, across: float, down: float, ticks: int = 7
) -> Axes:
    axes = sheet.axes(left, top, across, down)
    for series in plot.series:
        _draw_series(axes, series)
    x_limits = axes.set_xlim(plot.x.limits)
    axes.set_ylim(x_limits if plot.diagonal else plot.y.limits)
    if plot.diagonal:
        axes.plot(x_limits, x_limits, color=GREY, linewidth=0.8, linestyle=(0, (2, 2)), zorder=1)
    set_ticks(axes.xaxis, plot.x, ticks)
    set_ticks(axes.yaxis, plot.y, ticks)
    axes.grid(axis="y")
    sheet.text(left + across / 2, top + down + 25, plot.x.title, across + 30, ha="center", color=SOFT)
    sheet.text(left - 42, top + down / 2, plot.y.title, down + 20, ha="center", color=SOFT, rotation=90)
    return axes


def _draw_series(axes: Axes, series: Series) -> None:
    x, y = series.curve["x"], series.curve["y"]
    lower, upper = np.array([series.curve["lower"], series.curve["upper"]], dtype=float)
    colour = series.pen.colour
    if series.shape == "band":
        axes.fill_between(x, lower, upper, color=colour, alpha=0.14, linewidth=0)
    elif series.shape == "points":
        axes.vlines(x, lower, upper, color=colour, linewidth=0.8)
    elif series.shape == "steps" and len(x) > 1:
        half_bin = (x[1] - x[0]) / 2
        edges = [*(middle - half_bin for middle in x), x[-1] + half_bin]
        x, y = np.repeat(edges, 2).tolist(), [0, *np.repeat(y, 2).tolist(), 0]
        axes.fill(x, y, color=colour, alpha=0.14, linewidth=0)
    axes.plot(x, y, **series.pen.style, zorder=_LAYERS.get(series.pen.weight, 2))
