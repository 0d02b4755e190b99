"""Every model on the same held-out patients, with the paired differences from the model under test."""

from sequela.reporting.charts.axes import Axis
from sequela.reporting.charts.curves import Plot, Series, line_chart
from sequela.reporting.charts.rows import Strip, forest_chart
from sequela.reporting.document import Blocks, Figure, Folded, Paragraph, Table, row
from sequela.reporting.numbers import (
    TERMS,
    count_cell,
    count_text,
    estimate_cell,
    glossary,
    is_estimated,
    measure_cell,
)
from sequela.reporting.sections.findings import not_estimated
from sequela.reporting.sections.pens import model_pen
from sequela.reporting.view import View
from sequela.validation.facts import Measure, Performance

OVERALL: tuple[Measure, ...] = (
    "rmse", "nrmse", "mae", "r2", "correlation", "auc", "concordance", "brier", "scaled_brier", "log_loss",
)  # fmt: skip
AT_A_CUT: tuple[Measure, ...] = ("accuracy", "sensitivity", "specificity", "balanced_accuracy", "auc")


def comparison(view: View) -> Blocks:
    for at in view.assessment["performance"]:
        if at["status"] != "estimated":
            yield Paragraph(not_estimated(view, at), "warning")
    if view.main["models"]:
        yield Paragraph(
            f"These results are for {count_text(view.main['rows'])} rows, tested by {view.design}."
        )
        yield Paragraph(view.assessment["intervals"].get("measures", ""), "aside")
    yield from view.at_each_horizon(_comparison)


def _comparison(view: View, at: Performance) -> Blocks:
    yield measures_table(view, at, OVERALL, "performance", "Performance of each model")
    if len(at["models"]) > 1:
        yield _forest(view, at)
        yield Folded("The paired differences as a table", [_differences(view, at)])
    if "accuracy" in at["models"]["prediction"]["measures"]:
        cuts = (
            "A classifier alone says 'yes' from a probability of 0.5, having learned from balanced classes; "
            "the stacks and the other models say it from the event rate of their training rows."
        )
        yield measures_table(
            view, without_average(at), AT_A_CUT, "classification", "Each model as a yes/no classifier", cuts
        )
    yield from _roc(view, at)


def without_average(at: Performance) -> Performance:
    """For measures that say nothing of one prediction for everyone."""
    return {**at, "models": {model: one for model, one in at["models"].items() if model != "mean"}}


def measures_table(
    view: View, at: Performance, wanted: tuple[Measure, ...], name: str, caption: str, note: str = ""
) -> Table:
    """Models down, and across those of the measures that any model has."""
    models = at["models"]
    measures = [measure for measure in wanted if any(measure in one["measures"] for one in models.values())]
    rows_differ = any(one["rows"] != at["rows"] for one in models.values())
    rows = [
        row(
            view.title(model),
            *[count_cell(one["rows"])] * rows_differ,
            *(measure_cell(one["measures"], measure) for measure in measures),
            emphasis="strong" if model == "prediction" else "plain",
        )
        for model, one in models.items()
        if any(is_estimated(one["measures"], measure) for measure in measures) or model == "prediction"
    ]
    header = ["Model", *["Rows"] * rows_differ, *(TERMS[measure].title for measure in measures)]
    return Table(name, caption, header, rows, f"{glossary(measures)} {note}".strip())


def _forest(view: View, at: Performance) -> Figure:
    only_ranks = view.only_ranks
    lead: Measure = view.lead_measure if view.is_risk or only_ranks else "nrmse"
    paired = lead if only_ranks else view.assessment["verdict"]["measure"]
    models, first, name = at["models"].values(), frozenset({0}), TERMS[paired].name
    strips = [
        Strip(Axis(TERMS[lead].title), [one["measures"].get(lead, "") for one in models], None, first),
        Strip(
            Axis(f"Difference in {name}"), [one["differences"].get(paired, "") for one in models], 0, first
        ),
    ]
    return Figure(
        "comparison",
        "The models side by side",
        forest_chart([view.title(model) for model in at["models"]], strips),
        f"Lines are 95% intervals. Compare models on the right, which shows the {name} of {view.subject} "
        f"less that of each other model: a line wholly {'right' if only_ranks else 'left'} of zero favours "
        f"{view.subject}. {view.assessment['intervals'].get('differences', '')}",
    )


def _differences(view: View, at: Performance) -> Table:
    others = {model: one["differences"] for model, one in at["models"].items() if model != "prediction"}
    wanted: list[Measure] = [*OVERALL, "balanced_accuracy"]
    measures = [measure for measure in wanted if any(measure in one for one in others.values())]
    rows = [
        row(
            view.title(model),
            *(estimate_cell(one[measure]) if measure in one else "" for measure in measures),
        )
        for model, one in others.items()
    ]
    return Table(
        "differences",
        f"The value of {view.subject} less that of each other model",
        ["Model", *(TERMS[measure].title for measure in measures)],
        rows,
        "Among many comparisons, some intervals will exclude zero by chance.",
    )


def _roc(view: View, at: Performance) -> Blocks:
    series = [
        Series(view.title(model), one["roc"], model_pen(view, model))
        for model, one in without_average(at)["models"].items()
        if one["roc"] and one["roc"]["x"]
    ]
    if series:
        plot = Plot(series, Axis("1 − specificity", True, (0, 1)), Axis("Sensitivity", True), diagonal=True)
        note = "The nearer a curve runs to the top left, the better. The diagonal is chance."
        yield Figure("roc", "ROC curves", line_chart(plot, beside_key=True), note)
