"""Each model keeps one look in every figure."""

from itertools import product

from sequela.reporting.charts.sheet import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY, VERMILION, Pen
from sequela.reporting.view import View

SOLID, DASHED, DOTTED, DASH_DOT = (), (4, 1.6), (1, 1.3), (5, 1.4, 1, 1.4)
RECIPE_PEN, POINTS_PEN = Pen(BLUE, weight=2), Pen(INK, marker="dot")
_MODEL_PENS = {
    "prediction": RECIPE_PEN,
    "regression": Pen(VERMILION, DASHED),
    "short": Pen(GREEN, DOTTED),
    "clinical": Pen(PURPLE, DASH_DOT),
    "published": Pen(ORANGE, (8, 2)),
}
_FURTHER_PENS = [
    Pen(colour, dashes, 1) for dashes, colour in product([SOLID, DASHED, DOTTED], [INK, SKY, ORANGE, GREY])
]
_GROUP_PENS = [
    Pen(colour, dashes)
    for colour, dashes in zip(
        [BLUE, VERMILION, GREEN, PURPLE, ORANGE, INK],
        [SOLID, DASHED, DOTTED, DASH_DOT, SOLID, DASHED],
        strict=True,
    )
]
MOST_GROUPS_DRAWN = len(_GROUP_PENS)


def model_pen(view: View, model: str) -> Pen:
    further = [name for name in view.assessment["titles"] if name not in (*_MODEL_PENS, "mean")]
    return _MODEL_PENS.get(model) or _FURTHER_PENS[further.index(model) % len(_FURTHER_PENS)]


def group_pen(position: int) -> Pen:
    return _GROUP_PENS[position % len(_GROUP_PENS)]
