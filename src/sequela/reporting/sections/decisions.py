"""What acting on the predictions would do: net benefit, thresholds, and how far apart patients are put."""

from sequela.core.text import capitalised
from sequela.reporting.charts.curves import Plot, Series, incidence_chart, line_chart
from sequela.reporting.charts.sheet import GREY, INK, Axis, Pen
from sequela.reporting.document import Blocks, Figure, Folded, Paragraph, Table, row
from sequela.reporting.numbers import (
    TERMS,
    count_cell,
    count_text,
    glossary,
    is_estimated,
    measure_cell,
    number,
)
from sequela.reporting.sections.pens import group_pen, model_pen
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


def distributions(view: View) -> Blocks:
    yield from view.at_each_horizon(_histograms)
    yield from _risk_groups(view)


def _histograms(view: View, at: Performance) -> Blocks:
    shown = [one for one in at["distributions"] if len(one["histogram"]["x"]) > 1]
    shown = [one for one in shown if one["group"] != "all"] or shown
    if not shown:
        return
    labels = {"all": "All patients", "no event": "Without the event", "event": "With the event"}
    series = [
        Series(labels[one["group"]], one["histogram"], group_pen(one["group"] == "event"), "steps")
        for one in shown
    ]
    x = Axis("Value") if view.only_ranks else Axis(f"Predicted {view.quantity}", view.is_risk)
    top = 1.08 * max(share for one in series for share in one.curve["y"]) or 1
    note = "The less the two overlap, the better patients are told apart. " if len(series) > 1 else ""
    yield Figure(
        "distribution",
        f"The predictions of {view.subject}",
        line_chart(Plot(series, x, Axis("Share of the group", True, (0, top))), beside_key=True),
        f"{note}Bins with few patients are averaged with their neighbours.",
    )


def _risk_groups(view: View) -> Blocks:
    groups = [group for group in view.assessment["risk_groups"] if group["incidence"]["x"]]
    if not groups:
        return
    series = [
        Series(group["label"], group["incidence"], group_pen(k), "band") for k, group in enumerate(groups)
    ]
    times = groups[0]["times"]
    end = max(times[-1], *(one.curve["x"][-1] for one in series))
    top = 1.05 * max(value or 0 for one in series for value in [*one.curve["y"], *one.curve["upper"]]) or 1
    plot = Plot(
        series,
        Axis(f"Time, {view.outcome['time_unit']}", limits=(0, end)),
        Axis("Cumulative incidence", True, (0, top)),
    )
    at_risk = {group["label"]: [count_text(count) for count in group["at_risk"]] for group in groups}
    predicted = ", ".join(
        f"{group['label'].lower()} {number(group['predicted'], 'percent')}" for group in groups
    )
    yield Figure(
        "risk-groups",
        "What happened to each risk group",
        incidence_chart(plot, times, at_risk),
        f"Aalen–Johansen estimates with 95% intervals. Mean predicted risk{view.by(view.main['horizon'])}: "
        f"{predicted}.",
    )
    rows = [row(group["label"], *map(count_cell, group["at_risk"])) for group in groups]
    header = ["Risk group", *map(view.duration, times)]
    yield Folded("The numbers at risk as a table", [Table("at-risk", "Numbers at risk", header, rows)])
