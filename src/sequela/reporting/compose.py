"""The order of the report."""

from dataclasses import replace

from sequela.core.text import slug
from sequela.reporting.document import Blocks, Chapter, Document, sections
from sequela.reporting.facts import Results
from sequela.reporting.sections import calibration, comparison, decisions, groups, opening, patients
from sequela.reporting.sections.distributions import distributions
from sequela.reporting.sections.methods import methods
from sequela.reporting.sections.predictors import predictors
from sequela.reporting.sections.provenance import provenance
from sequela.reporting.sections.sample_size import sample_size
from sequela.reporting.sections.stability import stability
from sequela.reporting.sections.stack import stack
from sequela.reporting.sections.tripod import tripod
from sequela.reporting.view import View, views

METHODS = "Methods"
_PURPOSES = {
    "development": "Development and validation of a prediction model",
    "validation": "Validation of a frozen model in another cohort",
    "update": "Recalibration of a model for another cohort",
    "evaluation": "Evaluation of predictions that were made elsewhere",
}


def compose(results: Results) -> Document:
    outcomes, origin = views(results), results["provenance"]
    body = [
        *_study_chapter("Verdict", opening.opening(outcomes)),
        *_study_chapter("Errors across outcomes", opening.errors_by_outcome(outcomes)),
        *(_outcome_chapter(number, view) for number, view in enumerate(outcomes, 1)),
        *_study_chapter(METHODS, methods(outcomes)),
        *_study_chapter("Provenance", provenance(origin)),
    ]
    present = {section.title for chapter in body for section in chapter.sections}
    return Document(
        results["title"],
        " · ".join([_PURPOSES[results["purpose"]], origin["data_name"], origin["created"][:10]]),
        results["notes"],
        [*body, *_study_chapter("TRIPOD+AI items", tripod(results["purpose"], present))],
    )


def as_manuscript(report: Document) -> Document:
    """The same content in the order of a paper: methods first."""
    return replace(
        report, chapters=sorted(report.chapters, key=lambda one: (one.name, one.title) != ("study", METHODS))
    )


def _study_chapter(title: str, blocks: Blocks) -> list[Chapter]:
    return [Chapter("study", title, [section]) for section in sections([(title, blocks)])]


def _outcome_chapter(number: int, view: View) -> Chapter:
    contents = {
        "Patient flow": patients.flow(view),
        "Table 1": patients.characteristics(view),
        "Missing data": patients.missing_data(view),
        "Sample size": sample_size(view),
        "Model comparison": comparison.comparison(view),
        "Calibration": view.at_each_horizon(calibration.calibration),
        "Decision curve" if view.is_risk else "The cut-off": view.at_each_horizon(decisions.decisions),
        "Risk distributions" if view.is_risk else "Predicted scores": distributions(view),
        "Centres": view.at_each_horizon(groups.centres),
        "Subgroups": view.at_each_horizon(groups.subgroups),
        "Stability": stability(view),
        "Predictors": predictors(view),
        "The stack": stack(view),
    }
    return Chapter(
        f"{number}-{slug(view.outcome['name']) or 'outcome'}", view.heading, sections(contents.items())
    )
