"""What the predictions lean on, and which columns were left out."""

from sequela.core.text import counted
from sequela.reporting.charts.axes import Axis, span
from sequela.reporting.charts.curves import Plot, Series, panel_chart
from sequela.reporting.charts.rows import Strip, forest_chart
from sequela.reporting.document import Blocks, Figure, Folded, Paragraph, Table, row
from sequela.reporting.numbers import TERMS, decimals_for, estimate_cell
from sequela.reporting.sections.pens import RECIPE_PEN
from sequela.reporting.view import View
from sequela.validation.facts import Effect, Estimate

MOST_RANKED, MOST_EFFECTS, MOST_LEVELS = 15, 6, 10


def predictors(view: View) -> Blocks:
    if view.assessment["importance"]:
        yield Paragraph(
            f"This shows what {view.subject} leans on. None of it is causal: a predictor may stand in for "
            "something else, such as the reason for a treatment, and changing it need not change the outcome."
        )
        yield from _importance(view)
    if view.assessment["effects"]:
        yield _effects(view)
    if names := view.outcome["candidate_predictors"]:
        yield Folded(
            f"The {counted(len(names), 'predictor')}, assumed known at the time of prediction", [_uses(view)]
        )
    if left_out := view.outcome["left_out"]:
        rows = [row(column, reason) for column, reason in left_out.items()]
        yield Table("left-out", "Columns that were left out", ["Column", "Why"], rows, layout="words")


def _importance(view: View) -> Blocks:
    ranked = view.assessment["importance"]
    error = TERMS[view.assessment["verdict"]["measure"]].name + view.by(view.main["horizon"])
    title = f"Rise in {error} when shuffled"
    top = ranked[:MOST_RANKED]
    strip = Strip(Axis(title), [one["loss_increase"] for one in top], reference=0)
    covers = view.assessment["intervals"].get("importance", "")
    note = f"Each column is shuffled among held-out patients. {covers}"
    caption = "Permutation importance" + (
        f": the top {len(top)} of {len(ranked):,}" if len(ranked) > len(top) else ""
    )
    yield Figure("importance", caption, forest_chart([one["column"] for one in top], [strip]), note)
    decimals = decimals_for(*(one["loss_increase"]["value"] for one in ranked))
    rows = [row(one["column"], estimate_cell(one["loss_increase"], decimals)) for one in ranked]
    yield Folded(
        "Importance as a table", [Table("importance", "Permutation importance", ["Predictor", title], rows)]
    )


def _effects(view: View) -> Figure:
    effects = [effect for effect in view.assessment["effects"] if effect["curve"]["x"]][:MOST_EFFECTS]
    values = [
        value
        for one in effects
        for value in [*one["curve"]["y"], *one["curve"]["lower"], *one["curve"]["upper"]]
    ]
    predicted = Axis(f"Predicted {view.quantity}", view.is_risk, span(values))
    note = (
        "The mean prediction when one column is set to the same value in a small random sample of patients, "
        "on one scale in all panels. Read the shapes, not the level. Shading and lines run from the lowest "
        "to the highest of the folds' models; they are not confidence intervals."
    )
    if any(len(effect["labels"]) > MOST_LEVELS for effect in effects):
        note += f" At most {MOST_LEVELS} levels of a column are drawn."
    panels = [(effect["column"], _panel(effect, predicted)) for effect in effects]
    return Figure(
        "effects",
        f"How the predicted {view.quantity}{view.by_last} follows the main predictors",
        panel_chart(panels),
        note,
    )


def _panel(effect: Effect, predicted: Axis) -> Plot | tuple[list[str], Strip]:
    curve = effect["curve"]
    if not effect["labels"]:
        return Plot([Series("", curve, RECIPE_PEN, "band")], Axis(effect["unit"] or ""), predicted)
    estimates: list[Estimate | str] = [
        Estimate(value=value, lower=lower, upper=upper)
        for value, lower, upper in zip(curve["y"], curve["lower"], curve["upper"], strict=True)
    ]
    shown = estimates[:MOST_LEVELS]
    return effect["labels"][:MOST_LEVELS], Strip(predicted, shown, strong=frozenset(range(len(shown))))


def _uses(view: View) -> Table:
    names, stack = view.outcome["candidate_predictors"], view.outcome.get("stack")
    uses = dict.fromkeys(names, "Not needed" if stack else "Used")
    if stack:
        uses |= dict.fromkeys(stack["predictors"], "Used") | dict.fromkeys(
            stack["always_keep"], "Always kept"
        )
    rows = [row(name, use) for name, use in uses.items()]
    return Table(
        "predictors", "Candidate predictors", ["Predictor", "In the saved model"], rows, layout="words"
    )
