import json

import numpy as np
import pytest

from sequela.study.cohorts import read_study
from tests.study.patients import OUTCOMES, PREDICTORS, cohort_of, patients


def is_case(frame):
    return frame.y > frame.y.quantile(0.75) if frame.y.dtype == float else frame.y == "yes"


LEAKS = {
    "row number": lambda frame, rng: np.arange(len(frame)),
    "record number": lambda frame, rng: 10_000 + np.cumsum(rng.integers(1, 500, len(frame))),
    "filled for cases": lambda frame, rng: frame.age.where(is_case(frame)),
    "filled for some cases": lambda frame, rng: frame.age.where(
        is_case(frame) & (rng.random(len(frame)) < 0.3)
    ),
    "zero but for cases": lambda frame, rng: frame.age * is_case(frame),
    "copy": lambda frame, rng: frame.y,
    "recoded copy": lambda frame, rng: np.where(is_case(frame), "treated", "watched"),
    "dates as day counts": lambda frame, rng: rng.integers(40_000, 44_000, len(frame)),
    "free text": lambda frame, rng: [f"seen in clinic {n}" for n in rng.integers(0, 10_000, len(frame))],
}


@pytest.mark.parametrize("kind", OUTCOMES)
@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_is_left_out_unless_listed_and_then_warned_of(kind, leak):
    frame = patients(kind).sort_values("y", ignore_index=True)
    frame["extra"] = LEAKS[leak](frame, np.random.default_rng(7))
    by_default = cohort_of(frame, kind)
    assert (by_default.sample.names, list(by_default.left_out)) == (PREDICTORS, ["extra"])
    listed = cohort_of(frame, kind, predictors=["age", "extra"])
    assert listed.sample.names == ["age", "extra"]
    assert listed.warnings[0].startswith("'extra' is a predictor, but")


@pytest.mark.parametrize("kind", OUTCOMES)
def test_a_sizeable_level_that_only_cases_have_is_left_out(kind):
    frame, rng = patients(kind), np.random.default_rng(7)
    frame["extra"] = np.where(
        is_case(frame) & (rng.random(400) < 0.4), "salvage", rng.choice(["a", "b"], 400)
    )
    outcome = {"cutoff": frame.y.quantile(0.75)} if kind == "score" else {}
    assert list(cohort_of(frame, kind, outcome).left_out) == ["extra"]


def test_a_level_with_half_the_cases_is_left_out_even_beside_a_strong_predictor():
    frame, rng = patients(), np.random.default_rng(7)
    frame["marker"] = 2.3 * is_case(frame) + rng.normal(size=400)
    frame["extra"] = np.where(
        is_case(frame) & (rng.random(400) < 0.5), "salvage", rng.choice(["a", "b"], 400)
    )
    assert list(cohort_of(frame).left_out) == ["extra"]


def test_a_column_filled_for_a_few_cases_of_a_small_cohort_is_left_out():
    frame = patients(rows=60).assign(y=np.resize(["yes", "no", "no", "no", "no"], 60))
    assert list(cohort_of(frame.assign(extra=frame.age.where(frame.index % 10 == 0))).left_out) == ["extra"]


def test_a_column_filled_for_nearly_just_the_cases_is_warned_of():
    frame = patients()
    filled = is_case(frame) ^ (frame.index % 20 == 0)
    assert "whether it is filled in" in cohort_of(frame.assign(extra=frame.age.where(filled))).warnings[0]


def test_the_follow_up_columns_of_registries_are_left_out_and_their_look_alikes_stay():
    rng = np.random.default_rng(7)
    months, flag = rng.integers(0, 90, (2, 400)), rng.integers(0, 2, (4, 400))
    later = {
        "Disease Free (Months)": months[0],
        "Overall Survival Status": flag[0],
        "outcome at study cutoff": np.array(["Alive", "Dead"])[flag[1]],
    }
    honest = {"disease free interval": months[1], "donor": np.array(["Living", "Deceased"])[flag[2]]}
    assert list(cohort_of(patients().assign(**later, **honest)).left_out) == list(later)


def test_the_time_in_another_unit_is_left_out():
    frame = patients("time")
    assert list(cohort_of(frame.assign(extra=(frame.t * 12).round()), "time").left_out) == ["extra"]


@pytest.mark.parametrize("kind", OUTCOMES)
@pytest.mark.parametrize("seed", range(4))
def test_strong_honest_predictors_stay(kind, seed):
    frame, rng = patients(kind, seed=seed), np.random.default_rng([seed, 2])
    truth = frame.y / frame.y.std() if kind == "score" else is_case(frame) * 1.0
    frame["marker"] = truth + rng.normal(0, 0.45, 400)
    frame["grade"] = np.array(["low", "mid", "high"])[
        np.digitize(frame.marker, frame.marker.quantile([0.4, 0.8]))
    ]
    frame["platelets"] = rng.integers(150_000, 450_000, 400)
    assert cohort_of(frame.sort_values("age"), kind).left_out == {}


def test_nothing_is_suspect_merely_because_nearly_everyone_has_the_event():
    frame = patients(rows=3000)
    assert cohort_of(frame.assign(y=np.where(frame.index % 60, "yes", "no"))).left_out == {}


def test_public_cohorts_lose_only_their_ids_and_what_was_judged_in_follow_up(shared):
    for facts in json.loads((shared / "cohorts/cohorts.json").read_text(encoding="utf-8")):
        if facts["task"] == "survival":
            keys = {key: facts[key] for key in ("time", "time_unit", "horizon", "censored", "competing")}
            outcomes = [keys | {"column": facts["event"], "event": facts["event_of_interest"]}]
        else:
            outcomes = [{"column": name, "event": facts.get("positive")} for name in facts["outcomes"]]
        for cohort in read_study({"data": shared / "cohorts" / facts["file"], "outcomes": outcomes}).cohorts:
            assert len(cohort.sample.names) == facts["features"], facts["name"]


def test_a_severity_grade_of_the_outcome_is_left_out_of_a_real_trial(shared):
    study = {"data": shared / "files/indo_rct_pep.dta", "outcomes": [{"column": "outcome", "event": 1}]}
    cohort = read_study(study).cohorts[0]
    assert (cohort.event, cohort.sample.y.sum(), set(cohort.left_out)) == ("yes", 79, {"subject", "mspep"})
