"""The plain answers that open the report, in words for the verdict that validation reached."""

from sequela.core.text import capitalised, counted, listed
from sequela.reporting.document import Answer, Tile, Verdict
from sequela.reporting.numbers import (
    TERMS,
    is_estimated,
    measure_cell,
    side_of,
)
from sequela.reporting.sections import findings
from sequela.reporting.sections.sample_size import sample_answer
from sequela.reporting.view import View
from sequela.validation.facts import Measure

MOST_WARNINGS, MOST_NOTES, MOST_PREDICTORS = 6, 2, 60
MODEL_NAMES = {"regression": "the regression", "short": "the short model"}
_FINDINGS = {
    "no better than average": "is not shown to predict better than the average",
    "gain shown": "predicts better than regression",
    "no gain shown": "is not shown to beat regression",
    "worse": "predicts worse than regression",
    "better than average": "predicts better than the average",
    "not estimable": "could not be judged against the average",
}
_TILE_MEASURES: dict[str, tuple[Measure, ...]] = {
    "score": ("r2", "rmse", "mae", "calibration_slope", "correlation"),
    "binary": ("auc", "scaled_brier", "calibration_slope", "observed_expected"),
    "time": ("auc", "scaled_brier", "calibration_slope", "observed_expected", "concordance"),
}


def verdict(view: View) -> Verdict:
    flow = view.outcome["cohort"]["flow"]
    headline, is_useful = _headline(view)
    answers = [
        findings.performance(view),
        findings.comparison(view),
        *findings.named_rivals(view),
        findings.recalibration(view),
        _choice(view),
        sample_answer(view),
        _warnings(view),
        _adjustments(view),
        _predictors(view),
    ]
    return Verdict(
        title=view.heading,
        subtitle=f"Predicts {view.target}. Studied in {counted(flow['patients'], 'patient')}.",
        headline=headline,
        tone="plain" if is_useful else "warning",
        tiles_caption=f"{capitalised(view.subject)}, tested by {view.design}, with 95% intervals:",
        tiles=_tiles(view),
        answers=[answer for answer in answers if answer.sentences],
    )


def model_name(view: View, model: str) -> str:
    return MODEL_NAMES.get(model, view.subject)


def _headline(view: View) -> tuple[str, bool]:
    """The finding in a line, and whether any model is shown to be of use."""
    found, subject = view.assessment["verdict"], capitalised(view.subject)
    if view.only_ranks and is_estimated(view.measures, view.lead_measure):
        beats_chance = side_of(view.measures[view.lead_measure], 0.5 if view.is_risk else 0) > 0
        ranks = "ranks" if beats_chance else "is not shown to rank"
        return f"{subject} {ranks} patients better than chance.", beats_chance
    advice = f" Use {model_name(view, found['use'])}." if view.is_development and found["use"] else ""
    return f"{subject} {_FINDINGS[found['code']]}.{advice}", found["use"] is not None


def _tiles(view: View) -> list[Tile]:
    measures = view.measures
    shown = [measure for measure in _TILE_MEASURES[view.outcome["kind"]] if is_estimated(measures, measure)]
    return [
        Tile(
            TERMS[measure].title + (view.by(view.main["horizon"]) if position == 0 else ""),
            measure_cell(measures, measure),
            capitalised(TERMS[measure].meaning),
        )
        for position, measure in enumerate(shown[:4])
    ]


def _choice(view: View) -> Answer:
    use, files = view.assessment["verdict"]["use"], view.results["model_files"]
    question = "Which model should I use?"
    if not view.is_development:
        return Answer("Where is the model?", [f"In {files['prediction']}."] if "prediction" in files else [])
    if use is None:
        advice = "None, on this evidence. No model is shown to beat giving every patient the average."
        return Answer(question, [advice], "warning")
    where = f", in {files[use]}" if use in files else ""
    text = f"{capitalised(model_name(view, use))}{where}."
    if use == "prediction":
        return Answer(question, [f"{text} Test it in your own patients before you rely on it."])
    text += " It is simpler than the stack, and not shown to predict worse. The report gives its formula."
    measures = view.main["models"][use]["measures"] if use in view.main["models"] else {}
    if is_estimated(measures, view.lead_measure):
        lead = measure_cell(measures, view.lead_measure).full_text
        text += f" Its own {TERMS[view.lead_measure].name} is {lead}."
    return Answer(question, [" ".join([text, *findings.miscalibration(measures)])])


def warnings_of(view: View) -> list[str]:
    found = [*view.assessment["warnings"], *view.outcome["warnings"]]
    for at in view.assessment["performance"]:
        if at["status"] != "estimated" and view.main["models"]:
            found.append(findings.not_estimated(view, at))
    if (stack := view.outcome.get("stack")) and stack["keeps_rows"]:
        found.append(
            f"The stack's file holds patients' rows, in {listed(stack['keeps_rows'])}. Guard it like the "
            "data."
        )
    return found


def _warnings(view: View) -> Answer:
    found = warnings_of(view)
    if len(found) > MOST_WARNINGS:
        found[MOST_WARNINGS - 1 :] = [f"The report lists all {len(found):,} warnings below its verdict."]
    return Answer("Warnings", found, "warning")


def _adjustments(view: View) -> Answer:
    stack, left_out, parts = view.outcome.get("stack"), view.outcome["left_out"], []
    if left_out:
        parts.append(f"Not used as predictors: {listed(left_out, 8)}.")
    if stack and stack["dropped"]:
        parts.append(f"Dropped because they failed: {listed(stack['dropped'])}.")
    if len(view.notes) > MOST_NOTES:
        parts.append(f"The report's methods hold {len(view.notes)} notes on caps and adjustments.")
    else:
        parts += view.notes
    return Answer("What else should I know?", [" ".join(parts)] if parts else [])


def _predictors(view: View) -> Answer:
    names = view.outcome["candidate_predictors"]
    first = next(one for one in view.results["outcomes"] if one["candidate_predictors"] == names)
    if len(names) > MOST_PREDICTORS:
        # A column that is known only afterwards tends to look important, so those must not be cut.
        names = list(dict.fromkeys([*(one["column"] for one in view.assessment["importance"]), *names]))
    which = listed(names, MOST_PREDICTORS) if first is view.outcome else f"the same as for '{first['name']}'"
    text = f"That these predictors are known at the time of prediction: {which}."
    return Answer("What does it assume?", [text] if names else [])
