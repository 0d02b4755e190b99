"""Performance in each centre, period and subgroup."""

from dataclasses import replace

from sequela.core.text import capitalised
from sequela.reporting.charts.axes import Axis, span
from sequela.reporting.charts.curves import Series, line_chart
from sequela.reporting.charts.rows import Strip, forest_chart
from sequela.reporting.document import Blocks, Cell, Figure, Paragraph, Row, Table, row
from sequela.reporting.numbers import TERMS, count_cell, measure_cell, number_cell
from sequela.reporting.sections.calibration import calibration_plot
from sequela.reporting.sections.pens import MOST_GROUPS_DRAWN, group_pen
from sequela.reporting.view import View
from sequela.validation.facts import Breakdown, Estimate, Measure, Performance, Pooled

MOST_CENTRES_DRAWN = 40
POOLED, NEW_CENTRE = "Pooled (random effects)", "A new centre or period"


def centres(view: View, at: Performance) -> Blocks:
    if not (breakdown := at["centres"]):
        return
    measures = _measures(breakdown)
    if breakdown["pooled"]:
        yield Paragraph(_pooling(breakdown))
    if measures:
        yield _forest(view, breakdown, measures)
    table = _table(view, breakdown, "centres", view.assessment["intervals"].get("centres", ""))
    summary = _pooled_rows(view, measures, breakdown["pooled"])
    # The summary leads, so that a table which is cut short still shows it.
    yield replace(table, rows=[*summary, *table.rows]) if breakdown["pooled"] else table


def _pooling(breakdown: Breakdown) -> str:
    text = (
        "The pooled value is the typical performance. The row for a new centre or period is the 95% "
        "prediction interval: the range to expect where the model has not been used before. It needs three "
        "centres or periods, and is rough with fewer than ten."
    )
    counts, total = [one["centres"] for one in breakdown["pooled"].values()], len(breakdown["groups"])
    if min(counts) < total:
        text += f" Some measures rest on only {min(counts)} of the {total}: the others may differ more."
    return text


def _new_centre(pooled: Pooled) -> Estimate:
    """Without its interval it would read as a promise of the pooled value."""
    return (
        pooled["new_centre"]
        if pooled["new_centre"]["lower"] is not None
        else Estimate(value=None, lower=None, upper=None)
    )


def subgroups(view: View, at: Performance) -> Blocks:
    for number, breakdown in enumerate(at["subgroups"], 1):
        yield _table(
            view, breakdown, f"subgroups-{number}", view.assessment["intervals"].get("subgroups", "")
        )
    for number, breakdown in enumerate(at["subgroups"], 1):
        curves = [
            (group["label"], curve)
            for group in breakdown["groups"]
            if (curve := group["calibration"]) and curve["x"]
        ]
        series = [
            Series(label, curve, group_pen(k)) for k, (label, curve) in enumerate(curves[:MOST_GROUPS_DRAWN])
        ]
        if series:
            cut = f" Only the first {len(series)} groups are drawn." if len(curves) > len(series) else ""
            yield Figure(
                f"subgroups-{number}-calibration",
                f"Calibration for each value of {breakdown['column']}",
                line_chart(calibration_plot(view, series, [one.curve for one in series])),
                f"Smooth curves, which are rough guides in small groups.{cut}",
                half=True,
            )


def _measures(breakdown: Breakdown) -> list[Measure]:
    return [
        measure for measure in TERMS if any(measure in group["measures"] for group in breakdown["groups"])
    ]


def _table(view: View, breakdown: Breakdown, name: str, note: str) -> Table:
    measures, rows = _measures(breakdown), []
    for group in breakdown["groups"]:
        counts = [count_cell(group["rows"]), *[count_cell(group["events"])] * view.is_risk]
        cells = [measure_cell(group["measures"], measure) for measure in measures]
        if group["status"] != "estimated":
            cells = [Cell(f"Not estimable: {group['status']}")]
        rows.append(row(group["label"], *counts, *cells))
    titles = [TERMS[measure].title for measure in measures] or ["Performance"]
    caption = f"{capitalised(view.subject)} for each value of {breakdown['column']}"
    return Table(
        name, caption, [breakdown["column"], "Rows", *["Events"] * view.is_risk, *titles], rows, note
    )


def _pooled_rows(view: View, measures: list[Measure], pooled: dict[Measure, Pooled]) -> list[Row]:
    no_counts = [""] * (1 + view.is_risk)
    means = {measure: one["mean"] for measure, one in pooled.items()}
    ranges = {measure: _new_centre(one) for measure, one in pooled.items()}
    shares = [
        number_cell(pooled[measure]["i_squared"], "percent") if measure in pooled else ""
        for measure in measures
    ]
    return [
        row(POOLED, *no_counts, *(measure_cell(means, measure) for measure in measures), emphasis="strong"),
        row(
            NEW_CENTRE,
            *no_counts,
            *(measure_cell(ranges, measure) for measure in measures),
            emphasis="strong",
        ),
        row("Variation beyond chance (I²)", *no_counts, *shares, emphasis="strong"),
    ]


def _forest(view: View, breakdown: Breakdown, measures: list[Measure]) -> Figure:
    groups, pooled = breakdown["groups"][:MOST_CENTRES_DRAWN], breakdown["pooled"]
    wanted: list[Measure] = (
        ["auc", "observed_expected"] if view.is_risk else ["rmse", "calibration_in_the_large"]
    )
    drawn = [measure for measure in [*wanted, "calibration_slope"] if measure in measures] or measures[:1]
    summary = [POOLED, NEW_CENTRE] if pooled else []
    strips = []
    for measure in drawn:
        reasons = [
            group["status"] if measure == drawn[0] and group["status"] != "estimated" else ""
            for group in groups
        ]
        estimates: list[Estimate | str] = [
            group["measures"].get(measure, reason) for group, reason in zip(groups, reasons, strict=True)
        ]
        axis = Axis(TERMS[measure].title, limits=_limits(estimates, TERMS[measure].ideal))
        if pooled:
            estimates += (
                [pooled[measure]["mean"], _new_centre(pooled[measure])] if measure in pooled else ["", ""]
            )
        strong = frozenset(range(len(groups), len(estimates)))
        strips.append(Strip(axis, estimates, TERMS[measure].ideal, strong))
    cut = f" Only the first {len(groups)} are drawn." if len(groups) < len(breakdown["groups"]) else ""
    return Figure(
        "centres",
        f"Performance for each value of {breakdown['column']}",
        forest_chart([*(group["label"] for group in groups), *summary], strips),
        f"Lines are 95% intervals, cut at the edge if very wide. A vertical line marks the ideal.{cut}",
    )


def _limits(centres: list[Estimate | str], ideal: float | None) -> tuple[float, float]:
    """Set by the centres alone: with few of them, the prediction interval would squeeze all to a point."""
    known = [one for one in centres if not isinstance(one, str)]
    return span([ideal, *(value for one in known for value in (one["value"], one["lower"], one["upper"]))])
