"""What acting on the predictions would do: net benefit, and the measures at each threshold."""

from sequela.core.text import capitalised
from sequela.reporting.charts.axes import Axis
from sequela.reporting.charts.curves import Plot, Series, line_chart
from sequela.reporting.charts.sheet import GREY, INK, Pen
from sequela.reporting.document import Blocks, Figure, Paragraph, Table, row
from sequela.reporting.numbers import (
    TERMS,
    glossary,
    is_estimated,
    measure_cell,
)
from sequela.reporting.sections.pens import model_pen
from sequela.reporting.view import View
from sequela.validation.facts import Curve, Measure, Performance

AT_A_THRESHOLD: tuple[Measure, ...] = ("flagged", "sensitivity", "specificity", "ppv", "npv", "net_benefit")


def decisions(view: View, at: Performance) -> Blocks:
    series = [
        Series(view.title(model), curve, model_pen(view, model), "band" if model == "prediction" else "line")
        for model, one in at["models"].items()
        if (curve := one["net_benefit"]) and curve["x"]
    ]
    if series and at["treat_all"]:
        yield Paragraph(
            "A threshold is the risk from which you would act, for example by following a patient more "
            "closely. At your threshold, a model is worth using if its curve lies above both acting on "
            "everyone and acting on no one."
        )
        note = f"{glossary(['net_benefit'])} Shading is the 95% interval of {view.subject}."
        plot = _decision_plot(series, at["treat_all"])
        yield Figure("decision-curve", "Net benefit", line_chart(plot, beside_key=True), note)
    if at["thresholds"]:
        yield _thresholds(view, at)


def _decision_plot(series: list[Series], everyone: Curve) -> Plot:
    ends = [everyone["x"][0], everyone["x"][-1]]
    no_one: Curve = {"x": ends, "y": [0, 0], "lower": [None, None], "upper": [None, None]}
    series = [
        *series,
        Series("Act on everyone", everyone, Pen(GREY)),
        Series("Act on no one", no_one, Pen(INK, weight=0.9)),
    ]
    top = 1.12 * max(value for one in series for value in one.curve["y"]) or 0.01
    return Plot(series, Axis("Threshold", True, (0, ends[1])), Axis("Net benefit", limits=(-0.2 * top, top)))


def _thresholds(view: View, at: Performance) -> Table:
    measures = [measure for measure in AT_A_THRESHOLD if measure in at["thresholds"][0]["measures"]]
    rows = [
        row(
            view.threshold(one["threshold"]),
            *(measure_cell(one["measures"], measure) for measure in measures),
        )
        for one in at["thresholds"]
    ]
    header = ["Threshold" if view.is_risk else "Cut-off", *(TERMS[measure].title for measure in measures)]
    cases = "" if view.is_risk else " A case is a patient whose observed score is at or above the cut-off."
    caption = f"{capitalised(view.subject)} at each {header[0].lower()}"
    dashes = " A dash marks a measure that rests on fewer than five patients."
    has_dashes = not all(is_estimated(one["measures"], key) for one in at["thresholds"] for key in measures)
    return Table("thresholds", caption, header, rows, glossary(measures) + cases + dashes * has_dashes)
