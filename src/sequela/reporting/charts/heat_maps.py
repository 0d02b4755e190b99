"""The correlations between classifiers, step by step as they are removed."""

from sequela.recipes.details import RemovalStep
from sequela.reporting.charts.sheet import BLUE, FULL_WIDTH, INK, SOFT, VERMILION, Pen, Sheet, chart

CELL_ACROSS, CELL_DOWN, LABELS, ABOVE, BELOW = 21, 15, 146, 22, 26
WARM = "#ee8a3c"


@chart
def removal_chart(steps: list[RemovalStep]) -> Sheet:
    """Two lower triangles to a row. Classifiers keep their number from step to step."""
    numbers = {name: number for number, name in enumerate(steps[0]["names"], 1)}
    heights = [ABOVE + CELL_DOWN * len(step["names"]) + BELOW for step in steps[::2]]
    sheet = Sheet(FULL_WIDTH, sum(heights))
    for position, step in enumerate(steps):
        left, top = position % 2 * FULL_WIDTH / 2, sum(heights[: position // 2])
        title = f"Step {position + 1}: remove {step['removed']}" if step["removed"] else "Those that stay"
        sheet.text(left + 4, top + 9, title, FULL_WIDTH / 2 - 30, bold=True)
        _draw_step(sheet, step, numbers, left + LABELS, top + ABOVE)
    return sheet


def _draw_step(sheet: Sheet, step: RemovalStep, numbers: dict[str, int], left: float, top: float) -> None:
    names = step["names"]
    across = min(CELL_ACROSS, (FULL_WIDTH / 2 - LABELS - 4) / max(1, len(names) - 1))
    marked = []
    for row, name in enumerate(names):
        y = top + row * CELL_DOWN
        colour = VERMILION if name == step["removed"] else INK
        label = f"{name} ({numbers[name]})"
        sheet.text(left - 5, y + CELL_DOWN / 2, label, LABELS + 20, size=8, anchor="end", colour=colour)
        for column in range(row):
            x, value = left + column * across, step["correlations"][row][column]
            sheet.box(x + 0.5, y + 0.5, across - 1, CELL_DOWN - 1, _tint(value))
            text = f"{value:.2f}".replace("0.", ".").replace("-", "−")
            sheet.text(x + across / 2, y + CELL_DOWN / 2, text, size=7.5, anchor="middle")
            if {name, names[column]} == set(step["pair"]):
                right, bottom = x + across, y + CELL_DOWN
                marked.append([(x, y), (right, y), (right, bottom), (x, bottom), (x, y), (right, y)])
    sheet.lines(marked, Pen(INK, weight=1.3))
    for column, name in enumerate(names[:-1]):
        y = top + len(names) * CELL_DOWN + 7
        sheet.text(
            left + (column + 0.5) * across, y, f"({numbers[name]})", size=8, anchor="middle", colour=SOFT
        )


def _tint(correlation: float) -> str:
    """From white at 0 to full colour at 1 and −1."""
    full = bytes.fromhex((WARM if correlation > 0 else BLUE)[1:])
    return "#" + bytes(round(255 - (255 - part) * min(abs(correlation), 1)) for part in full).hex()
