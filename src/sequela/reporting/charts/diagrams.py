"""Boxes and arrows: the flow of patients, and the layers of a stack."""

import textwrap
from dataclasses import dataclass

from sequela.reporting.charts.sheet import (
    BLUE,
    BLUE_WASH,
    FULL_WIDTH,
    GREY,
    LETTER,
    LINE_HEIGHT,
    SOFT,
    WASH,
    Pen,
    Sheet,
    chart,
)
from sequela.reporting.widths import width

ARROW = Pen(GREY, weight=0.9)
BOX_HEIGHT, LAYER_GAP, LAYER_LABELS = 44, 36, 66


@dataclass(frozen=True)
class Node:
    title: str
    detail: str
    weight: float | None = None
    """Its share in the next layer, where that is a weighted sum."""


@chart
def flow_chart(start: str, exclusions: list[str], end: list[str]) -> Sheet:
    """From the file to the analysis, with each exclusion branching off on the way."""
    main, side = 270, 420
    branches = [_wrapped(reason, side - 20, 3) for reason in exclusions]
    last = [line for text in end for line in _wrapped(text, main - 20, 2)]
    heights = [_box_height(lines) + 8 for lines in branches]
    bottom = 2 + _box_height([start]) + 18 + sum(heights)
    sheet = Sheet(FULL_WIDTH, bottom + _box_height(last) + 2)
    _text_box(sheet, 2, 2, main, [start], WASH, GREY)
    top = 2 + _box_height([start])
    _arrow(sheet, main / 2, top, bottom)
    for lines, height in zip(branches, heights, strict=True):
        middle = top + 8 + height / 2
        sheet.line([main / 2, 200], [middle, middle], ARROW)
        _text_box(sheet, 200, top + 12, side, lines, "white", GREY)
        top += height
    _text_box(sheet, 2, bottom, main, last, BLUE_WASH, BLUE)
    return sheet


@chart
def layer_chart(inputs: str, layers: list[list[Node]]) -> Sheet:
    """Layers from the inputs, at the top, down to the prediction."""
    step = BOX_HEIGHT + LAYER_GAP
    sheet = Sheet(FULL_WIDTH, 30 + LAYER_GAP + step * len(layers) + 30)
    room, middle = FULL_WIDTH - LAYER_LABELS - 2, (FULL_WIDTH + LAYER_LABELS) / 2
    _text_box(sheet, middle - 130, 2, 260, [inputs], WASH, GREY, centred=True)
    sources: list[tuple[float, float | None]] = [(middle, None)]
    bottom = 2 + _box_height([inputs])
    for number, nodes in enumerate(layers, 1):
        top, slot = bottom + LAYER_GAP, min(150, room / len(nodes))
        centres = [middle + slot * (position - (len(nodes) - 1) / 2) for position in range(len(nodes))]
        _connect(sheet, sources, bottom, centres, top)
        sheet.text(4, top + BOX_HEIGHT / 2, f"Layer {number}", colour=SOFT)
        for centre, node in zip(centres, nodes, strict=True):
            sheet.box(centre - slot / 2 + 4, top, slot - 8, BOX_HEIGHT, BLUE_WASH, BLUE)
            sheet.text(centre, top + 15, node.title, slot + 8, size=9, anchor="middle")
            sheet.text(centre, top + 30, node.detail, slot + 8, size=8.5, anchor="middle", colour=SOFT)
        sources, bottom = [(x, node.weight) for x, node in zip(centres, nodes, strict=True)], top + BOX_HEIGHT
    _connect(sheet, sources, bottom, [middle], bottom + LAYER_GAP)
    _text_box(sheet, middle - 60, bottom + LAYER_GAP, 120, ["Prediction"], WASH, GREY, centred=True)
    return sheet


def _connect(
    sheet: Sheet, sources: list[tuple[float, float | None]], bottom: float, targets: list[float], top: float
) -> None:
    """Every source feeds every target, by way of one shared rail."""
    rail = bottom + LAYER_GAP * 0.55
    ends = [x for x, _ in sources] + targets
    sheet.line([min(ends), max(ends)], [rail, rail], ARROW)
    for x, weight in sources:
        sheet.line([x, x], [bottom, rail], ARROW)
        if weight is not None:
            sheet.text(x + 5, bottom + 10, f"× {weight:.2f}", size=9, colour=BLUE, bold=True)
    for x in targets:
        _arrow(sheet, x, rail, top)


def _arrow(sheet: Sheet, x: float, start: float, end: float) -> None:
    sheet.line([x, x], [start, end - 3], ARROW)
    sheet.line([x], [end - 3], Pen(GREY, marker="arrow"))


def _wrapped(text: str, room: float, most_lines: int) -> list[str]:
    letters = int(room / LETTER * len(text) / max(1, width(text), len(text)))
    return textwrap.wrap(text, letters, max_lines=most_lines, placeholder="…")


def _box_height(lines: list[str]) -> float:
    return LINE_HEIGHT * len(lines) + 12


def _text_box(
    sheet: Sheet,
    left: float,
    top: float,
    across: float,
    lines: list[str],
    fill: str,
    edge: str,
    centred: bool = False,
) -> None:
    sheet.box(left, top, across, _box_height(lines), fill, edge)
    x = left + (across / 2 if centred else 10)
    for position, line in enumerate(lines):
        y = top + 6 + LINE_HEIGHT * (position + 0.5)
        sheet.text(x, y, line, across, anchor="middle" if centred else None)
