"""The correlations between classifiers, step by step as they are removed."""

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap

from sequela.recipes.details import RemovalStep
from sequela.reporting.charts.sheet import BLUE, FULL_WIDTH, INK, SOFT, VERMILION, Pen, Sheet, chart

CELL_ACROSS, CELL_DOWN, LABELS, ABOVE, BELOW = 21, 15, 146, 22, 26
_COLD_TO_WARM = LinearSegmentedColormap.from_list("correlation", [BLUE, "#ffffff", "#ee8a3c"])


@chart
def removal_chart(steps: list[RemovalStep]) -> Sheet:
    """Two lower triangles to a row. Classifiers keep their number from step to step."""
    numbers = {name: number for number, name in enumerate(steps[0]["names"], 1)}
    heights = [ABOVE + CELL_DOWN * len(step["names"]) + BELOW for step in steps[::2]]
    sheet = Sheet(FULL_WIDTH, sum(heights))
    for position, step in enumerate(steps):
        left, top = position % 2 * FULL_WIDTH / 2, sum(heights[: position // 2])
        title = f"Step {position + 1}: remove {step['removed']}" if step["removed"] else "Those that stay"
        sheet.text(left + 4, top + 9, title, FULL_WIDTH / 2 - 30, weight="bold")
        _draw_step(sheet, step, numbers, left + LABELS, top + ABOVE)
    return sheet


def _draw_step(sheet: Sheet, step: RemovalStep, numbers: dict[str, int], left: float, top: float) -> None:
    names = step["names"]
    across = min(CELL_ACROSS, (FULL_WIDTH / 2 - LABELS - 4) / max(1, len(names) - 1))
    outlines, values = [], []
    for row, name in enumerate(names):
        y = top + row * CELL_DOWN
        colour = VERMILION if name == step["removed"] else INK
        label = f"{name} ({numbers[name]})"
        sheet.text(left - 5, y + CELL_DOWN / 2, label, LABELS + 20, size=8, ha="right", color=colour)
        for column in range(row):
            x, value = left + column * across, step["correlations"][row][column]
            corners = [(x, y), (x + across, y), (x + across, y + CELL_DOWN), (x, y + CELL_DOWN)]
            outlines.append(corners)
            values.append(value)
            text = f"{value:.2f}".replace("0.", ".").replace("-", "−")
            sheet.text(x + across / 2, y + CELL_DOWN / 2, text, size=7.5, ha="center")
            if {name, names[column]} == set(step["pair"]):
                xs, ys = zip(*corners, corners[0], strict=True)
                sheet.line(xs, ys, Pen(INK, weight=1.3))
    for column, name in enumerate(names[:-1]):
        y = top + len(names) * CELL_DOWN + 7
        sheet.text(left + (column + 0.5) * across, y, f"({numbers[name]})", size=8, ha="center", color=SOFT)
    colours = _COLD_TO_WARM((np.array(values) + 1) / 2)
    sheet.figure.add_artist(
        PolyCollection(outlines, facecolors=colours, edgecolors="white", transform=sheet.points)
    )
