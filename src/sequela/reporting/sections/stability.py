"""How much the model depends on which patients it happened to learn from."""

from sequela.reporting.charts.axes import Axis, span
from sequela.reporting.charts.curves import Plot, Series, line_chart
from sequela.reporting.document import Blocks, Figure, Folded, Heading, Paragraph, Table, row
from sequela.reporting.numbers import number, number_cell
from sequela.reporting.sections.pens import RECIPE_PEN
from sequela.reporting.view import View
from sequela.validation.facts import Stability

_HEADINGS = {"folds": "Across the validation folds", "bootstrap": "Across bootstrap samples"}


def stability(view: View) -> Blocks:
    for one in view.assessment["stability"]:
        if len(view.assessment["stability"]) > 1:
            yield Heading(_HEADINGS[one["source"]])
        yield Paragraph(_movement(view, one))
        if one["spread"]["x"]:
            yield _spread(view, one)
        yield from _choices(one)


def _movement(view: View, one: Stability) -> str:
    mean, large = (
        f"{100 * shift:.1f} percentage points" if view.is_risk else number(shift)
        for shift in (one["mean_shift"], one["large_shift"])
    )
    refits = "validation folds" if one["source"] == "folds" else "bootstrap samples"
    crossings = "".join(
        f" At {view.threshold(crossing['threshold'])}, a refit puts {crossing['share']:.0%} of patients on "
        "the other side."
        for crossing in one["reclassified"]
    )
    return (
        f"Over the {one['refits']:,} {refits}, a patient's predicted {view.quantity}{view.by_last} moves by "
        f"{mean} on average. For one patient in twenty it moves by {large} or more.{crossings}"
    )


def _spread(view: View, one: Stability) -> Figure:
    curve = one["spread"]
    low, high = span([*curve["x"], *curve["lower"], *curve["upper"]])
    limits = (max(0, low), min(1, high)) if view.is_risk else (low, high)
    reference = (
        "Mean prediction of the refits" if one["source"] == "folds" else "The saved model's prediction"
    )
    plot = Plot(
        [Series("Median of the refits", curve, RECIPE_PEN, "band")],
        Axis(reference, view.is_risk, limits),
        Axis("A refit's prediction", view.is_risk),
        diagonal=True,
    )
    note = f"The narrower the band, the more stable. {view.assessment['intervals'].get('stability', '')}"
    return Figure(
        f"stability-{one['source']}", "How far predictions move", line_chart(plot, beside_key=True), note
    )


def _choices(one: Stability) -> Blocks:
    members = [
        row(member["name"], number_cell(member["share"], "percent"), number_cell(member["weight"], 2))
        for member in one["members"]
    ]
    predictors = [
        row(column["name"], number_cell(column["share"], "percent")) for column in one["predictors"]
    ]
    tables = [
        Table(f"stability-{one['source']}-members", "Members", ["Member", "Chosen", "Mean weight"], members),
        Table(f"stability-{one['source']}-predictors", "Predictors", ["Predictor", "Chosen"], predictors),
    ]
    if members or predictors:
        yield Folded(
            "How often each member and predictor was chosen", [table for table in tables if table.rows]
        )
