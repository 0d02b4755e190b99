"""How far apart patients are put: histograms of the predictions, and incidence by risk group."""

from sequela.reporting.charts.axes import Axis
from sequela.reporting.charts.curves import Plot, Series, incidence_chart, line_chart
from sequela.reporting.document import Blocks, Figure, Folded, Table, row
from sequela.reporting.numbers import (
    count_cell,
    count_text,
    number,
)
from sequela.reporting.sections.pens import group_pen
from sequela.reporting.view import View
from sequela.validation.facts import Performance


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
