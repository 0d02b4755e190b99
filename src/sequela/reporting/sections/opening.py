"""The first chapter: all outcomes at a glance, then each one's verdict with the formula that it calls for."""

from sequela.core.text import capitalised
from sequela.reporting.charts.axes import Axis
from sequela.reporting.charts.rows import Strip, forest_chart
from sequela.reporting.document import Blocks, Cell, Figure, Folded, Paragraph, Table, row
from sequela.reporting.numbers import TERMS, count_cell, glossary, is_estimated, measure_cell, number_cell
from sequela.reporting.sections.formula import formula_blocks
from sequela.reporting.sections.sample_size import is_large_enough
from sequela.reporting.sections.verdict import MOST_WARNINGS, model_name, verdict, warnings_of
from sequela.reporting.view import View
from sequela.validation.facts import Estimate

MOST_OPEN_TERMS = 12


def opening(views: list[View]) -> Blocks:
    if len(views) > 1:
        yield _overview(views)
    yield from map(verdict, views)
    yield Paragraph(
        "These are predictions, not causes: nothing here says what changing a predictor would do.", "aside"
    )
    for number, view in enumerate(views, 1):
        whose = f" for '{view.outcome['name']}'" if len(views) > 1 else ""
        if len(warnings := warnings_of(view)) > MOST_WARNINGS:
            table = Table(
                f"outcome-{number}-warnings", "Warnings", ["Warning"], [*map(row, warnings)], layout="words"
            )
            yield Folded(f"All the warnings{whose}", [table])
        use, stack = view.assessment["verdict"]["use"], view.outcome.get("stack")
        if stack and use and (formula := stack["formulas"].get(use)):
            name = model_name(view, use) + whose
            blocks = list(formula_blocks(formula, f"outcome-{number}-{use}", name))
            is_brief = len(views) == 1 and len(formula["terms"]) <= MOST_OPEN_TERMS
            yield from blocks if is_brief else [Folded(f"The formula of {name}", blocks)]


def _overview(views: list[View]) -> Table:
    rows = []
    for view in views:
        found = view.assessment["verdict"]
        use = model_name(view, found["use"]) if found["use"] else "none"
        rows.append(
            row(
                view.heading,
                count_cell(view.outcome["cohort"]["flow"]["patients"]),
                TERMS[view.lead_measure].title + view.by(view.main["horizon"]),
                measure_cell(view.measures, view.lead_measure),
                capitalised(found["code"]),
                capitalised(use),
                {True: "Yes", False: "No", None: ""}[is_large_enough(view)],
            )
        )
    header = ["Outcome", "Patients", "Measure", "Value", "Verdict", "Use", "Enough patients"]
    note = f"Values are {views[0].subject}'s, with 95% intervals. A gain is a lower error than regression's."
    return Table("overview", "All outcomes at a glance", header, rows, note, "words")


def errors_by_outcome(views: list[View]) -> Blocks:
    """The first paper's comparison, for a study with several scores."""
    errors = {view.outcome["name"]: found for view in views if (found := _nrmse(view))}
    titles = list(dict.fromkeys(title for found in errors.values() for title in found))
    if len(errors) < 2:
        return
    strips = [
        Strip(Axis(name), [found.get(title, "") for title in titles], strong=frozenset({0}))
        for name, found in errors.items()
    ]
    caption, note = "NRMSE by outcome and model", f"{glossary(['nrmse'])} Lower is better."
    yield Figure("nrmse", caption, forest_chart(titles, strips), f"{note} Lines are 95% intervals.")
    values = {
        name: [found[title]["value"] if title in found else None for title in titles]
        for name, found in errors.items()
    }
    rows = [row(name, *(number_cell(value, 3) for value in line)) for name, line in values.items()]
    rows.append(row("Mean", *map(_mean, zip(*values.values(), strict=True)), emphasis="strong"))
    yield Table("nrmse", caption, ["Outcome", *titles], rows, note)


def _nrmse(view: View) -> dict[str, Estimate]:
    return {
        view.title(model): performance["measures"]["nrmse"]
        for model, performance in view.main["models"].items()
        if is_estimated(performance["measures"], "nrmse")
    }


def _mean(values: tuple[float | None, ...]) -> Cell:
    known = [value for value in values if value is not None]
    return number_cell(sum(known) / len(known) if len(known) == len(values) else None, 3)
