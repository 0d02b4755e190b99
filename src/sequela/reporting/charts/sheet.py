"""The sheet that every chart is drawn on: fixed margins in points, one style, text kept as text."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ParamSpec

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from sequela.core.text import harmless, shortened, width

FULL_WIDTH, HALF_WIDTH = 680, 326
LETTER, LINE_HEIGHT = 5.4, 14
"""Points: a small letter's width, and the distance between lines of text."""

INK, SOFT, GREY, RULE, WASH, BLUE_WASH = "#1c2630", "#55626e", "#8d99a4", "#e3e8ec", "#f4f7f9", "#e9f2f9"
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "sequela",
    "text.parse_math": False,
    "text.color": INK,
    "font.family": "DejaVu Sans",
    "font.size": 9.5,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    **{f"{axis}tick.major.pad": 5 for axis in "xy"},
    **{f"{axis}tick.labelsize": 9 for axis in "xy"},
    **{f"{axis}tick.labelcolor": SOFT for axis in "xy"},
}
# Text is measured in Matplotlib's own font, so that every computer writes the same file.
_MEASURED_FONT = re.compile(r"(<text [^>]*?)'DejaVu Sans'")
_GROUP_ID = re.compile(r'<g id="[^"]*"')


@dataclass(frozen=True)
class Pen:
    """Series differ in dashes or marks as well as in colour, so they survive a grey print."""

    colour: str
    dashes: Any = "-"
    weight: float = 1.5
    marker: str = ""

    @property
    def style(self) -> dict[str, Any]:
        line = {"color": self.colour, "linestyle": self.dashes, "linewidth": self.weight}
        return line | {"marker": self.marker, "markersize": 4.5}


@dataclass(frozen=True)
class Axis:
    title: str
    percent: bool = False
    limits: tuple[float, float] | None = None


class Sheet:
    """Positions are points from the top left corner."""

    def __init__(self, across: float, down: float) -> None:
        self.across, self.down = across, down
        self.figure = Figure((across / 72, down / 72), dpi=72)
        self.points = Affine2D().scale(1, -1).translate(0, down)

    def axes(self, left: float, top: float, across: float, down: float) -> Axes:
        bottom = self.down - top - down
        return self.figure.add_axes(
            (left / self.across, bottom / self.down, across / self.across, down / self.down)
        )

    def text(self, x: float, y: float, text: str, room: float = FULL_WIDTH, **style: Any) -> None:
        """One line, centred on the height `y` and shortened to `room` points."""
        fitted = shortened(harmless(text), room / LETTER)
        # Aligning on the baseline keeps a line with Chinese or accents level with its neighbours.
        below = 0 if style.get("rotation") else 3.3
        self.figure.text(x, y + below, fitted, transform=self.points, rotation_mode="anchor", **style)

    def line(self, x: Sequence[float], y: Sequence[float], pen: Pen, **style: Any) -> None:
        self.figure.add_artist(Line2D(x, y, transform=self.points, **pen.style | style))

    def box(self, left: float, top: float, across: float, down: float, fill: str, edge: str) -> None:
        style: dict[str, Any] = {
            "facecolor": fill,
            "edgecolor": edge,
            "linewidth": 0.7,
            "transform": self.points,
        }
        self.figure.add_artist(
            FancyBboxPatch((left, top), across, down, "round,pad=0,rounding_size=3", **style)
        )

    def key(self, left: float, top: float, entries: Sequence["KeyEntry"]) -> None:
        for entry in entries:
            x, y = left + entry.x, top + entry.y
            self.line([x, x + 9, x + 18], [y] * 3, entry.pen, markevery=[1])
            self.text(x + 23, y, entry.label, size=9)


@dataclass(frozen=True)
class KeyEntry:
    label: str
    pen: Pen
    x: float
    y: float


def laid_out_key(
    pens: Sequence[tuple[str, Pen]], room: float, one_to_a_line: bool = False
) -> tuple[list[KeyEntry], float]:
    """A legend's entries, flowing like words within `room` points, and the height that they take."""
    entries, x, y = [], 0.0, LINE_HEIGHT / 2
    for label, pen in pens:
        short = shortened(label, min(44, (room - 23) / LETTER))
        needed = 23 + LETTER * width(short)
        if x and (one_to_a_line or x + needed > room):
            x, y = 0, y + LINE_HEIGHT
        entries.append(KeyEntry(short, pen, x, y))
        x += needed + 12
    return entries, y + LINE_HEIGHT / 2 if entries else 0


def span(values: Sequence[float | None]) -> tuple[float, float]:
    """Limits that hold the values with a little room, even if they are all the same."""
    known = [value for value in values if value is not None] or [0.0]
    low, high = min(known), max(known)
    room = 0.06 * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
    return low - room, high + room


def set_ticks(drawn: DrawnAxis, axis: Axis, most: int = 5) -> None:
    """Round ticks within the present limits, placed once: a locator would run again at every use."""
    low, high = drawn.get_view_interval()
    slack = 1e-9 * (high - low)
    ticks = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)
    inside = [0.0 if abs(tick) < slack else tick for tick in ticks if low - slack <= tick <= high + slack]
    labels = [f"{100 * tick:g}%" if axis.percent else f"{tick:g}" for tick in inside]
    drawn.set_ticks(inside, [label.replace("-", "−") for label in labels])
    # A fixed place for the (empty) label spares Matplotlib from measuring every tick to find one.
    drawn.set_label_coords(0, 0)


Arguments = ParamSpec("Arguments")


def chart(draw: Callable[Arguments, Sheet]) -> Callable[Arguments, Callable[[], str]]:
    """Turn a function that fills a sheet into one that returns the means to get its SVG, when needed."""

    def deferred(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Callable[[], str]:
        return lambda: _svg(lambda: draw(*args, **kwargs))

    return deferred


def _svg(draw: Callable[[], Sheet]) -> str:
    output = io.StringIO()
    with matplotlib.style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        # The viewer's fonts supply the glyphs that the measuring font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        FigureCanvasSVG(draw().figure).print_svg(output, metadata=metadata)
    svg = _GROUP_ID.sub("<g", output.getvalue())
    return re.sub(r"\n +", "\n", _MEASURED_FONT.sub(r"\1Arial, Helvetica, sans-serif", svg))
