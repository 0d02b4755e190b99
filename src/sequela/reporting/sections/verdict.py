"""The plain answers that open the report, in words for the verdict that validation reached."""

from collections.abc import Iterator

from sequela.reporting.document import Answer, Tile, Verdict
from sequela.reporting.numbers import (
    TERMS,
    count_text,
    estimate_cell,
    is_estimated,
    measure_cell,
    number,
    side_of,
)
from sequela.reporting.sections.sample_size import sample_answer
from sequela.reporting.text import capitalised, counted, listed
from sequela.reporting.view import View
from sequela.validation.facts import Estimate, Measure

MOST_WARNINGS, MOST_NOTES, MOST_PREDICTORS = 6, 2, 60
MODEL_NAMES = {"regression": "the regression", "short": "the short model", "mean": "the average"}
_FINDINGS = {
    "no better than average": "is not shown to predict better than the average",
    "gain shown": "predicts better than regression",
    "no gain shown": "is not shown to beat regression",
    "worse": "predicts worse than regression",
    "better than average": "predicts better than the average",
    "not estimable": "could not be judged against the average",
}
_ANSWERS = {1: "Yes.", 0: "Not shown.", -1: "No, it did worse."}
_TILE_MEASURES: dict[str, tuple[Measure, ...]] = {
    "score": ("r2", "rmse", "mae", "calibration_slope", "correlation"),
    "binary": ("auc", "scaled_brier", "calibration_slope", "observed_expected"),
    "time": ("auc", "scaled_brier", "calibration_slope", "observed_expected", "concordance"),
}


def verdict(view: View) -> Verdict:
    flow = view.outcome["cohort"]["flow"]
    headline, is_useful = _headline(view)
    answers = [
        Answer("How well does it predict?", list(_performance(view))),
        _comparison(view),
        _recalibration(view),
        _choice(view),
        sample_answer(view),
        _warnings(view),
        _adjustments(view),
        _predictors(view),
    ]
    return Verdict(
        title=view.outcome["name"],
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
    found, recipe, subject = (
        view.assessment["verdict"],
        view.main["models"].get("prediction"),
        capitalised(view.subject),
    )
    if recipe and recipe["ranking_only"] and is_estimated(recipe["measures"], view.lead_measure):
        beats_chance = side_of(recipe["measures"][view.lead_measure], 0.5 if view.is_risk else 0) > 0
        return (
            f"{subject} {'ranks' if beats_chance else 'is not shown to rank'} patients better than chance.",
            beats_chance,
        )
    advice = f" Use {model_name(view, found['use'])}." if view.is_development and found["use"] else ""
    if found["use"] == "prediction" and found["code"] == "no gain shown":
        advice = " It does beat the average, and is the model to use."
    return f"{subject} {_FINDINGS[found['code']]}.{advice}", found["use"] is not None


def _tiles(view: View) -> list[Tile]:
    if not view.main["models"]:
        return []
    measures = view.main["models"]["prediction"]["measures"]
    shown = [measure for measure in _TILE_MEASURES[view.outcome["kind"]] if is_estimated(measures, measure)]
    return [
        Tile(
            TERMS[measure].title + (view.by(view.main["horizon"]) if position == 0 else ""),
            measure_cell(measures, measure),
            capitalised(TERMS[measure].meaning),
        )
        for position, measure in enumerate(shown[:4])
    ]


def _performance(view: View) -> Iterator[str]:
    at = view.main
    if not at["models"]:
        yield f"Performance{view.by(at['horizon'])} could not be estimated: {at['status']}."
        return
    recipe = at["models"]["prediction"]
    measures, parts = recipe["measures"], []
    if view.is_risk and (auc := measures["auc"]["value"] if "auc" in measures else None) is not None:
        alike = f" with the same '{view.ranked_within}'" if view.ranked_within else ""
        parts.append(
            f"Of two patients{alike}, one with the event{view.by(at['horizon'])} and one without, "
            f"{view.subject} ranks the first higher about {auc:.0%} of the time."
        )
    if is_estimated(measures, "mae"):
        parts.append(
            f"On average {view.subject} misses a patient's score by {measure_cell(measures, 'mae').text}."
        )
    if recipe["ranking_only"]:
        parts.append("Its values only rank patients, so their error and calibration cannot be measured.")
    else:
        predicted, observed = (
            number(value, view.rounding) for value in (at["predicted"], at["observed"]["value"])
        )
        parts.append(f"It predicts a mean {view.quantity} of {predicted}, and {observed} was observed.")
    yield " ".join([*parts, *_miscalibration(view)])


def _miscalibration(view: View) -> Iterator[str]:
    measures = view.main["models"]["prediction"]["measures"]
    if "calibration_in_the_large" in measures and (side := side_of(measures["calibration_in_the_large"], 0)):
        yield f"Its predictions are too {'low' if side > 0 else 'high'} on the whole."
    if "calibration_slope" in measures and (side := side_of(measures["calibration_slope"], 1)):
        yield "They vary too little between patients." if side > 0 else "They are too extreme at both ends."


def _comparison(view: View) -> Answer:
    found = view.assessment["verdict"]
    against_regression = "regression" in found["gains"] and found["code"] != "no better than average"
    rival = "regression" if against_regression else "mean"
    question = f"Did it beat {'regression' if against_regression else 'the average'}?"
    gain = found["gains"].get(rival)
    if gain is None or gain["value"] is None:
        return Answer(question, [])
    opening = _ANSWERS[side_of(gain, 0)]
    term = TERMS[found["measure"]]
    several = sum(at["status"] == "estimated" for at in view.assessment["performance"]) > 1
    error = f"{term.name}{', averaged over the horizons' if several else ''}"
    loss = estimate_cell(found["loss"], term.rounding).text
    text = f"{opening} Its error ({error}) was {loss}. "
    text += f"Its gain over {MODEL_NAMES[rival]} was {_with_interval(gain)}."
    if side_of(gain, 0) == 0 and None not in (gain["lower"], gain["upper"]):
        text += " That interval includes zero."
    return Answer(question, [text])


def _recalibration(view: View) -> Answer:
    measure, original = view.assessment["verdict"]["measure"], view.main["models"].get("original")
    question = "Did recalibration help?"
    if not original or not is_estimated(original["differences"], measure):
        return Answer(question, [])
    change = original["differences"][measure]
    error = TERMS[measure].name + view.by(view.main["horizon"])
    text = f"It changed the error ({error}) by {_with_interval(change)}."
    return Answer(
        question,
        [f"{_ANSWERS[-side_of(change, 0)]} {text}"],
    )


def _with_interval(estimate: Estimate) -> str:
    return estimate_cell(estimate).full_text.replace("(", "(95% interval ")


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
        if view.assessment["verdict"]["code"] != "gain shown":
            text += " No simpler model is shown to beat the average while keeping up with the others."
        return Answer(question, [f"{text} Test it in your own patients before you rely on it."])
    text += " It is the simplest model that is not shown to lose, and the report gives its formula."
    measures = view.main["models"][use]["measures"] if use in view.main["models"] else {}
    if is_estimated(measures, view.lead_measure):
        lead = measure_cell(measures, view.lead_measure).full_text
        text += f" Its own {TERMS[view.lead_measure].name} is {lead}."
    return Answer(question, [text])


def warnings_of(view: View) -> list[str]:
    found = list(view.outcome["warnings"])
    for at in view.assessment["performance"]:
        if at["status"] != "estimated" and view.main["models"]:
            found.append(f"Performance{view.by(at['horizon'])} could not be estimated: {at['status']}.")
    if (stack := view.outcome.get("stack")) and stack["keeps_rows"]:
        found.append(
            f"The stack's file holds patients' rows, in {listed(stack['keeps_rows'])}. Guard it like the "
            "data."
        )
    return found


def _warnings(view: View) -> Answer:
    found = warnings_of(view)
    if len(found) > MOST_WARNINGS:
        found[MOST_WARNINGS - 1 :] = [
            f"The report lists all {count_text(len(found))} warnings below its verdict."
        ]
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
