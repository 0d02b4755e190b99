import json

import numpy as np
import pandas as pd
from hypothesis import given as for_all
from hypothesis import strategies as st
from pytest import approx

from sequela.data.outcomes import Binary, Score
from sequela.data.sample import Sample
from sequela.runner.runner import Runner
from sequela.validation.assess import assess
from sequela.validation.describe import describe_cohort
from sequela.validation.disclosure import breakdown, round_grid
from tests.samples import clinic, sample_from_frame
from tests.validation.studies import cohort_of, cross_validated, given, grouping

EVENTS = np.arange(200) < 40


def table(**columns):
    facts = describe_cohort(cohort_of(sample_from_frame(pd.DataFrame(columns), Binary.of(EVENTS))))
    (lines,) = facts["characteristics"]
    cells = {level["label"]: level["cells"] for level in lines["levels"]} | {"blank": lines["blank"]}
    return {label: [cell["count"] for cell in line] for label, line in cells.items()}, facts


@for_all(st.lists(st.integers(0, 12), max_size=5), st.integers(50, 500), st.integers(1, 4), st.integers(1, 4))
def test_a_breakdown_looks_the_same_whatever_its_small_count_is(others, total, small, other_small):
    assert breakdown([small, total - small, *others]) == breakdown(
        [other_small, total - other_small, *others]
    )


def test_table_one_counts_each_level_by_outcome():
    counts, _ = table(sex=np.where(np.arange(200) % 4, "male", "female"))
    assert counts == {"female": [50, 10, 40], "male": [150, 30, 120], "blank": [0, 0, 0]}


def test_no_row_or_column_of_table_one_gives_a_small_cell_back():
    found = [table(smoker=np.where((np.arange(200) < k) | (np.arange(200) >= 150), 1, 0)) for k in (1, 4)]
    assert found[0] == found[1]
    assert found[0][0]["1"] == ["51–54", "<5", 50]


def test_the_size_of_a_subgroup_does_not_undo_table_one():
    smokers = grouping("smoker", (np.arange(200) < 3) | (np.arange(200) >= 150))
    found = given(cohort_of(Binary.of(EVENTS), subgroups=(smokers,)), prediction=np.linspace(0.4, 0.1, 200))
    groups = found["performance"][0]["subgroups"][0]["groups"]
    assert [(group["rows"], group["events"]) for group in groups] == [("146–149", "36–39"), ("51–54", "<5")]


def test_a_few_blanks_cannot_be_worked_out_from_complete_rows():
    found = [
        table(
            site=pd.Series(["a", "b"] * 100).mask(
                np.isin(np.arange(200), [*range(0, 2 * k, 2), *range(190, 200)])
            )
        )
        for k in (1, 3)
    ]
    assert found[0][1]["missing"] == found[1][1]["missing"]
    assert found[0][1]["missing"]["complete_rows"]["count"] == "186–189"


def test_summaries_and_flow_are_right():
    age = np.random.default_rng(0).normal(60, 12, 200)
    sample = sample_from_frame(pd.DataFrame({"age": age}), Binary.of(EVENTS))
    facts = describe_cohort(cohort_of(sample, excluded={"no outcome": 7, "age below 18": 2}))
    with_event = facts["characteristics"][0]["summaries"][1]
    described = pd.Series(age[EVENTS]).describe()
    assert list(with_event.values()) == approx(
        list(described[["mean", "std", "25%", "50%", "75%"]]), abs=0.05
    )
    assert (facts["flow"]["rows_in_file"], facts["flow"]["rows"]) == (209, 200)


def test_facts_hold_no_rare_label_and_no_extreme_value():
    frame, signal = clinic(300)
    frame.loc[:2, "site"] = "pineal"
    frame.loc[3, "age"], signal[4] = 117.123, 98.765
    sample = sample_from_frame(frame, Score.of(signal))
    cohort = cohort_of(sample)
    facts = assess(cohort, cross_validated(sample), Runner())
    text = json.dumps([describe_cohort(cohort), facts])
    assert not [secret for secret in ("pineal", "117.1", "98.765") if secret in text]
    assert "larynx" in text


def test_calibration_points_and_histograms_rest_on_five_events():
    rng = np.random.default_rng(0)
    risk = rng.uniform(0, 0.15, 300)
    outcome = Binary.of(rng.random(300) < risk)
    found = given(cohort_of(outcome), prediction=risk)["performance"][0]
    assert 1 < len(found["calibration"]["prediction"]["binned"]["x"]) <= found["events"] // 5
    shares = np.array(found["distributions"][0]["histogram"]["y"])
    runs = np.split(shares, np.flatnonzero(np.diff(shares)) + 1)
    assert shares.sum() == approx(1, abs=1e-3)
    assert min(run.sum() for run in runs) * found["events"] > 4.99


def test_grids_hold_round_numbers_within_the_range():
    assert round_grid(0.013, 0.377, 8).tolist() == [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35]
    assert round_grid(-1234, 2900, 5).tolist() == [-1000, 0, 1000, 2000]
    assert not len(round_grid(0.3, 0.3, 10))


def test_many_rows_of_two_patients_give_no_median():
    rows = np.arange(200)
    x = np.where(rows < 20, rows, np.nan)[:, None]
    sample = Sample.of(x, Score.of(rows.astype(float)), groups=rows // 10)
    assert describe_cohort(cohort_of(sample))["characteristics"][0]["summaries"][0]["median"] is None
