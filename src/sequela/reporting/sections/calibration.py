"""Whether the predictions can be taken at face value."""

from sequela.reporting.charts.axes import Axis, span
from sequela.reporting.charts.curves import Plot, Series, line_chart
from sequela.reporting.document import Block, Blocks, Figure, Folded, Paragraph
from sequela.reporting.sections.comparison import measures_table, without_average
from sequela.reporting.sections.pens import POINTS_PEN, model_pen
from sequela.reporting.view import View
from sequela.validation.facts import Calibration, Curve, Measure, Performance

CALIBRATION: tuple[Measure, ...] = (
    "observed_expected",
    "calibration_in_the_large",
    "calibration_slope",
    "calibration_error",
)


def calibration(view: View, at: Performance) -> Blocks:
    if view.only_ranks:
        return
    yield Paragraph(
        f"A model is calibrated when patients who are given a certain {view.quantity} have that "
        f"{view.quantity} on average. Its points then lie on the diagonal."
    )
    curves = {model: one for model, one in at["calibration"].items() if one["binned"]["x"]}
    shared = [curve for one in curves.values() for curve in (one["binned"], one["smooth"])]
    use = view.assessment["verdict"]["use"]
    models = sorted(curves, key=lambda model: (model != "prediction", model != use))
    figures: list[Block] = [_figure(view, model, curves[model], shared) for model in models]
    yield from figures[:2]
    if figures[2:]:
        yield Folded("Other models' curves", figures[2:])
    yield measures_table(view, without_average(at), CALIBRATION, "calibration", "Calibration of each model")


def _figure(view: View, model: str, curves: Calibration, shared: list[Curve]) -> Figure:
    series = [
        Series("Smooth curve", curves["smooth"], model_pen(view, model), "band"),
        Series("Groups of patients", curves["binned"], POINTS_PEN, "points"),
    ]
    return Figure(
        f"calibration-{model}",
        f"{view.title(model)}: observed against predicted",
        line_chart(calibration_plot(view, [one for one in series if one.curve["x"]], shared)),
        "Patients are grouped in order of their prediction. Whiskers and shading are 95% intervals.",
        half=True,
    )


def calibration_plot(view: View, series: list[Series], curves: list[Curve]) -> Plot:
    """Observed against predicted, on limits that hold all of `curves`."""
    low, high = span([value for curve in curves for value in curve["x"] + curve["y"]])
    limits = (0, min(1, high * 1.08)) if view.is_risk else (low, high)
    x, y = (Axis(f"{word} {view.quantity}", view.is_risk, limits) for word in ("Predicted", "Observed"))
    return Plot(series, x, y, diagonal=True)
