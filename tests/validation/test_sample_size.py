import numpy as np
import pandas as pd
import pytest

from sequela.data.outcomes import Binary, Score
from sequela.validation.sample_size import binary_criteria, sample_size, score_criteria, time_criteria
from tests.samples import binary_sample, sample_from_frame
from tests.validation.studies import cohort_of, recorded, time_sample

R = recorded("sample_size")


def sizes(criteria):
    return [criterion["patients"] for criterion in criteria]


def test_rileys_example_needs_662_patients():
    assert max(sizes(binary_criteria(24, 0.288, 0.174))) == 662


@pytest.mark.parametrize(("inputs", "answer"), R["binary"])
def test_yes_no_criteria_agree_with_pmsampsize(inputs, answer):
    assert sizes(binary_criteria(*inputs)) == answer


@pytest.mark.parametrize(("inputs", "answer"), R["score"])
def test_score_criteria_agree_with_pmsampsize(inputs, answer):
    assert sizes(score_criteria(*inputs, None)) == answer


@pytest.mark.parametrize(("inputs", "answer"), R["time"])
def test_time_criteria_agree_with_pmsampsize(inputs, answer):
    """For the overall risk, pmsampsize repeats the larger of the other two sizes if that is enough."""
    found = sizes(time_criteria(*inputs))
    assert [*found[:2], max(found)] == answer


def test_parameters_count_levels_with_rare_ones_pooled_and_skip_constants():
    frame = pd.DataFrame(
        {
            "age": np.arange(40.0),
            "constant": 1.0,
            "blank": np.nan,
            "site": ["a"] * 20 + ["b"] * 10 + ["c"] * 6 + ["d", "d", "e", "f"],
        }
    )
    assert sample_size(cohort_of(sample_from_frame(frame, Score.of(frame.age))))["parameters"] == 1 + 3


@pytest.mark.parametrize("make", [binary_sample, time_sample])
def test_a_small_cohort_is_too_small_and_a_large_one_enough(make):
    assert [sample_size(cohort_of(make(rows)))["enough"] for rows in (150, 3000)] == [False, True]


def test_an_outcome_that_does_not_vary_has_no_sample_size():
    assert sample_size(cohort_of(Binary.of(np.zeros(30))))["needed"] is None
