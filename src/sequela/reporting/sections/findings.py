"""The verdict's answers on how well a model predicts, and on whether it beats its rivals."""

from collections.abc import Iterator

from sequela.reporting.document import Answer
from sequela.reporting.numbers import (
    TERMS,
    count_text,
    estimate_cell,
    is_estimated,
    measure_cell,
    number,
    side_of,
)
from sequela.reporting.view import View
from sequela.validation.facts import Estimate, Measure, Measures, Performance

_ANSWERS = {1: "Yes.", 0: "Not shown.", -1: "No, it did worse."}
_NAMED_RIVALS = {"clinical": "the clinical model", "published": "the published score"}


def performance(view: View) -> Answer:
    sentences = _in_plain_words(view) if view.main["models"] else [not_estimated(view, view.main)]
    return Answer("How well does it predict?", [" ".join(sentences)])


def not_estimated(view: View, at: Performance) -> str:
    return f"Performance{view.by(at['horizon'])} could not be estimated: {at['status']}."


def _in_plain_words(view: View) -> Iterator[str]:
    at, measures = view.main, view.measures
    if at["rows"] != (rows := view.outcome["cohort"]["flow"]["rows"]):
        yield f"The figures{view.by(at['horizon'])} rest on {count_text(at['rows'])} of the {rows:,} rows."
    if view.is_risk and is_estimated(measures, "auc"):
        alike = f" with the same '{view.ranked_within}'" if view.ranked_within else ""
        yield (
            f"Of two patients{alike}, one with the event{view.by(at['horizon'])} and one without, "
            f"{view.subject} ranks the first higher about {measures['auc']['value']:.0%} of the time."
        )
    if view.only_ranks:
        yield "Its values only rank patients, so their error and calibration cannot be measured."
        return
    if is_estimated(measures, "mae"):
        yield f"On average {view.subject} misses a patient's score by {measure_cell(measures, 'mae').text}."
    predicted, observed = (number(mean, view.rounding) for mean in (at["predicted"], at["observed"]["value"]))
    yield f"It predicts a mean {view.quantity} of {predicted}, and {observed} was observed."
    yield from miscalibration(measures)


def miscalibration(measures: Measures) -> Iterator[str]:
    if "calibration_in_the_large" in measures and (side := side_of(measures["calibration_in_the_large"], 0)):
        yield f"Its predictions are too {'low' if side > 0 else 'high'} on the whole."
    if "calibration_slope" in measures and (side := side_of(measures["calibration_slope"], 1)):
        yield (
            "Its predictions vary too little between patients."
            if side > 0
            else "Its predictions are too extreme."
        )


def comparison(view: View) -> Answer:
    found = view.assessment["verdict"]
    against_regression = "regression" in found["gains"] and found["code"] != "no better than average"
    model, rival = ("regression", "regression") if against_regression else ("mean", "the average")
    question, gain = f"Did it beat {rival}?", found["gains"].get(model)
    if gain is None or gain["value"] is None:
        return Answer(question, [])
    opening = _ANSWERS[side_of(gain, 0)]
    term = TERMS[found["measure"]]
    several = sum(at["status"] == "estimated" for at in view.assessment["performance"]) > 1
    error = f"{term.name}{', averaged over the horizons' if several else ''}"
    loss = estimate_cell(found["loss"], term.rounding).text
    text = f"{opening} Its error ({error}) was {loss}. "
    text += f"Its gain over {rival} was {_with_interval(gain)}."
    if side_of(gain, 0) == 0 and None not in (gain["lower"], gain["upper"]):
        text += " That interval includes zero."
    return Answer(question, [text])


def named_rivals(view: View) -> Iterator[Answer]:
    """Against the study's own comparators: by error, or by ranking where either has nothing else."""
    ranking: Measure = "auc" if view.is_risk else "correlation"
    directions: dict[Measure, int] = {view.assessment["verdict"]["measure"]: -1, ranking: 1}
    for model, rival in _NAMED_RIVALS.items():
        differences = view.main["models"][model]["differences"] if model in view.main["models"] else {}
        for measure, better in directions.items():
            if is_estimated(differences, measure):
                difference, name = differences[measure], TERMS[measure].name + view.by(view.main["horizon"])
                side = better * side_of(difference, 0)
                text = f"{_ANSWERS[side]} Its {name} less that of {rival} was {_with_interval(difference)}."
                yield Answer(f"Did it beat {rival}?", [text], "warning" if side < 0 else "plain")
                break


def recalibration(view: View) -> Answer:
    measure, original = view.assessment["verdict"]["measure"], view.main["models"].get("original")
    question = "Did recalibration help?"
    if not original or not is_estimated(original["differences"], measure):
        return Answer(question, [])
    change = original["differences"][measure]
    error = TERMS[measure].name + view.by(view.main["horizon"])
    text = f"It changed the error ({error}) by {_with_interval(change)}."
    return Answer(question, [f"{_ANSWERS[-side_of(change, 0)]} {text}"])


def _with_interval(estimate: Estimate) -> str:
    return estimate_cell(estimate).full_text.replace("(", "(95% interval ")
