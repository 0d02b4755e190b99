"""The sheet that every chart is drawn on: fixed margins in points, one style, text kept as text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from typing import Literal, ParamSpec

from sequela.core.text import harmless
from sequela.reporting.widths import shortened, width

FULL_WIDTH, HALF_WIDTH = 680, 326
LETTER, LINE_HEIGHT = 5.4, 14
"""Points: a small letter's width, and the distance between lines of text."""

INK, SOFT, GREY, RULE, WASH, BLUE_WASH = "#1c2630", "#55626e", "#8d99a4", "#e3e8ec", "#f4f7f9", "#e9f2f9"
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"

Point = tuple[float, float]
Marker = Literal["dot", "diamond", "arrow"]
_MARKERS: dict[Marker, str] = {
    "dot": "m-2.75 0a2.75 2.75 0 1 0 5.5 0a2.75 2.75 0 1 0 -5.5 0z",
    "diamond": "m0 -3.9l3.9 3.9l-3.9 3.9l-3.9 -3.9z",
    "arrow": "m-3 -2.75h6l-3 6z",
}


@dataclass(frozen=True)
class Pen:
    """Series differ in dashes or marks as well as in colour, so they survive a grey print."""

    colour: str
    dashes: tuple[float, ...] = ()
    """The lengths drawn and skipped, in units of the weight."""
    weight: float = 1.5
    marker: Marker | None = None
    """Marks the points instead of joining them."""


class Sheet:
    """An SVG drawing. Positions are points from the top left corner, and later shapes cover earlier ones."""

    def __init__(self, across: float, down: float) -> None:
        self.across, self.down = across, down
        self._parts = [_tag("rect", width=across, height=down, fill="#ffffff")]

    def text(
        self,
        x: float,
        y: float,
        text: str,
        room: float = FULL_WIDTH,
        *,
        size: float | None = None,
        anchor: Literal["middle", "end"] | None = None,
        colour: str = INK,
        bold: bool = False,
        upwards: bool = False,
    ) -> None:
        """One line, centred on the height `y` and shortened to `room` points."""
        if not text:
            return
        # Aligning on the baseline keeps a line with Chinese or accents level with its neighbours.
        place = (
            {"transform": f"translate({x:.2f} {y:.2f}) rotate(-90)"} if upwards else {"x": x, "y": y + 3.3}
        )
        style = {"font_size": size, "font_weight": "bold" if bold else None, "text_anchor": anchor}
        fitted = escape(shortened(harmless(text), room / LETTER), quote=False)
        self._parts.append(_tag("text", fitted, **place, **style, fill=colour))

    def lines(self, lines: Iterable[Iterable[Point]], pen: Pen) -> None:
        if pen.marker:
            marks = "".join(_path([point]) + _MARKERS[pen.marker] for line in lines for point in line)
            self._add_path(marks, fill=pen.colour)
        else:
            dashes = " ".join(f"{length * pen.weight:g}" for length in pen.dashes) or None
            stroke = {"stroke": pen.colour, "stroke_width": pen.weight, "stroke_dasharray": dashes}
            self._add_path("".join(map(_path, lines)), fill="none", **stroke)

    def line(self, x: Sequence[float], y: Sequence[float], pen: Pen) -> None:
        self.lines([zip(x, y, strict=True)], pen)

    def shade(self, outline: Iterable[Point], colour: str) -> None:
        self._add_path(_path(outline), fill=colour, fill_opacity=0.14)

    def box(self, left: float, top: float, across: float, down: float, fill: str, edge: str = "") -> None:
        """With an edge, its corners are round."""
        outline = {"stroke": edge, "stroke_width": 0.7, "rx": 3} if edge else {}
        self._parts.append(_tag("rect", None, x=left, y=top, width=across, height=down, fill=fill, **outline))

    @contextmanager
    def clipped(self, left: float, top: float, across: float, down: float) -> Iterator[None]:
        """What is drawn meanwhile shows only within this rectangle."""
        name, area = f"clip{len(self._parts)}", _tag("rect", x=left, y=top, width=across, height=down)
        self._parts += [_tag("clipPath", area, id=name), f'<g clip-path="url(#{name})">']
        yield
        self._parts.append("</g>")

    def key(self, left: float, top: float, entries: Sequence["KeyEntry"]) -> None:
        for entry in entries:
            x, y = left + entry.x, top + entry.y
            self.lines([[(x + 9, y)] if entry.pen.marker else [(x, y), (x + 18, y)]], entry.pen)
            self.text(x + 23, y, entry.label, size=9)

    def svg(self) -> str:
        drawing = _tag(
            "svg",
            "\n".join(["", *self._parts, ""]),
            xmlns="http://www.w3.org/2000/svg",
            width=f"{self.across:g}pt",
            height=f"{self.down:g}pt",
            viewBox=f"0 0 {self.across:g} {self.down:g}",
            font_family="Arial, Helvetica, sans-serif",
            font_size=9.5,
            stroke_linejoin="round",
        )
        return f'<?xml version="1.0" encoding="utf-8"?>\n{drawing}\n'

    def _add_path(self, path: str, **style: object) -> None:
        if path:
            self._parts.append(_tag("path", None, d=path, **style))


def _tag(name: str, content: str | None = None, /, **attributes: object) -> str:
    """No attribute holds a user's text, so none is escaped."""
    written = "".join(
        f' {key.replace("_", "-")}="{round(value, 2) if isinstance(value, float) else value}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{written}/>" if content is None else f"<{name}{written}>{content}</{name}>"


def _path(points: Iterable[Point]) -> str:
    return "".join(f"{'L' if position else 'M'}{x:.2f} {y:.2f}" for position, (x, y) in enumerate(points))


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


Arguments = ParamSpec("Arguments")


def chart(draw: Callable[Arguments, Sheet]) -> Callable[Arguments, Callable[[], str]]:
    """Turn a function that fills a sheet into one that returns the means to get its SVG, when needed."""

    def deferred(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Callable[[], str]:
        return lambda: draw(*args, **kwargs).svg()

    return deferred
