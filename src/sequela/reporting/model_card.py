"""The page that travels with a shared model: what it is for, how well it did, and its limits."""

import json
from collections.abc import Iterable
from dataclasses import replace

from sequela.core.text import listed, slug
from sequela.data.columns import Column
from sequela.model.model import Model
from sequela.reporting.document import (
    Block,
    Blocks,
    Chapter,
    Document,
    Items,
    Paragraph,
    Table,
    row,
    sections,
)
from sequela.reporting.facts import Results
from sequela.reporting.markup import render
from sequela.reporting.numbers import exact
from sequela.reporting.sections import patients
from sequela.reporting.sections.comparison import OVERALL, measures_table
from sequela.reporting.sections.formula import formula_blocks
from sequela.reporting.sections.provenance import provenance
from sequela.reporting.sections.verdict import model_name, verdict
from sequela.reporting.view import View, views

INTENDED_USE = (
    "This is a research tool, for patients like those it was made from and at the moment when all its "
    "predictors are known. It needs local validation before it informs anyone's care: run 'sequela validate' "
    "on your own cohort."
)
LIMITS = [
    "Performance in another hospital, country or period may be worse than is shown here.",
    "Predictions and contributions describe associations. They do not say what a treatment would change.",
    "Blank, new and unusual inputs make a prediction less sure. Read the notes that come with each one.",
    "It is not an approved medical device.",
]
SELF_TEST = (
    "self-test.csv holds invented patients. 'sequela predict model.sequela self-test.csv' should give the "
    "numbers in self-test-expected.csv. The model file also tests itself each time it is opened."
)


def model_card(model: Model) -> str:
    """One self-contained HTML page."""
    results: Results | None = json.loads(model.account) if model.account else None
    outcomes = views(results) if results else []
    opening = {"Intended use": _intended_use(model, outcomes), "Inputs": _inputs(model.columns)}
    closing: dict[str, Iterable[Block]] = {
        "Limits": [Items(LIMITS)],
        "Self-test": [Paragraph(SELF_TEST)],
        "Provenance": provenance(results["provenance"]) if results else [],
    }
    chapters = [
        *(Chapter("card", section.title, [section]) for section in sections(opening.items())),
        *(_outcome_chapter(number, view, model.role) for number, view in enumerate(outcomes, 1)),
        *(Chapter("card", section.title, [section]) for section in sections(closing.items())),
    ]
    subtitle = listed(outcome.name for outcome in model.outcomes)
    return render(
        "report.html",
        document=Document(
            "Model card", subtitle, results["notes"] if results else [], chapters, has_files=False
        ),
    )


def _intended_use(model: Model, outcomes: list[View]) -> Blocks:
    if outcomes:
        targets = listed(view.target for view in outcomes)
        yield Paragraph(f"This file holds {model_name(outcomes[0], model.role)}, which predicts {targets}.")
    else:
        yield Paragraph(
            "This model was fitted without validation. Nothing is known of its performance.", "warning"
        )
    yield Paragraph(INTENDED_USE)
    if model.keeps_rows:
        yield Paragraph(
            f"The file holds patients' rows, in {listed(model.keeps_rows)}. Guard it like the data.",
            "warning",
        )
    else:
        yield Paragraph("The file holds no patient's row or identifier.")


def _inputs(columns: list[Column]) -> Blocks:
    def values(column: Column) -> str:
        spans = {"usually": column.usual, "allowed": column.range}
        ranges = [f"{word} {exact(span[0])} to {exact(span[1])}" for word, span in spans.items() if span]
        return listed(column.levels, 500, "or") if column.levels else "; ".join(ranges)

    rows = [row(column.name, column.type, column.unit or "", values(column)) for column in columns]
    header = ["Column", "Type", "Unit", "Values"]
    yield Table("inputs", "The columns that a file needs", header, rows, layout="words", most_rows=len(rows))


def _outcome_chapter(number: int, view: View, role: str) -> Chapter:
    contents: dict[str, Iterable[Block]] = {
        "Verdict": [verdict(view)],
        "Validated performance": view.at_each_horizon(
            lambda view, at: iter(
                [measures_table(view, at, OVERALL, "performance", f"Tested by {view.design}")]
            )
        ),
        "Formula": _formulas(view, role),
        "Cohort": patients.characteristics(view),
    }
    return Chapter(f"{number}-{slug(view.outcome['name'])}", view.outcome["name"], sections(contents.items()))


def _formulas(view: View, role: str) -> Blocks:
    """In full, for the model in this file and for the one that the verdict favours."""
    stack = view.outcome.get("stack")
    for name, formula in stack["formulas"].items() if stack else ():
        if name in (role, view.assessment["verdict"]["use"]):
            for block in formula_blocks(formula, name, model_name(view, name)):
                yield replace(block, most_rows=len(block.rows)) if isinstance(block, Table) else block
