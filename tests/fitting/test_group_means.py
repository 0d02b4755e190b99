from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sequela.core.errors import DamagedError
from sequela.data.outcomes import Score
from sequela.fitting.group_means import fill_within
from sequela.model.forms.group_fill import GroupFill
from tests.samples import sample_from_frame, score_sample

NAN = np.nan


def table(**columns):
    frame = pd.DataFrame(columns)
    return sample_from_frame(frame, Score.of(np.zeros(len(frame))))


def test_a_blank_gets_the_mean_that_pandas_gives_its_group():
    sample = score_sample(400, blanks=0.2)
    frame = pd.DataFrame(sample.x, columns=sample.names)
    expected = frame.bmi.fillna(frame.groupby(["ward", pd.qcut(frame.age, 4), "sex"]).bmi.transform("mean"))
    assert_allclose(fill_within(sample, ["ward", "age", "sex"]).sample.x[:, 1], expected)


def test_keys_are_dropped_from_the_last_until_a_group_has_a_value():
    sample = table(cancer=list("aaabbc"), sex=list("fmmffm"), dose=[10, 20, 60, 5, 15, NAN])
    expected = {(0, 1): 40, (1, 1): 10, (0, NAN): 30, (2, 1): 22, (3, 0): 22, (NAN, 0): 22}
    new = np.array([[*keys, NAN] for keys in expected])
    assert_allclose(fill_within(sample, ["cancer", "sex"]).form(new)[:, 2], list(expected.values()))


def test_a_category_gets_the_mode_of_its_group():
    sample = table(cancer=list("aaaabbbbb"), drug=["z", "z", "x", None, "x", "x", "x", "y", None])
    assert fill_within(sample, ["cancer"]).sample.x[[3, 8], 1].tolist() == [2, 0]


def test_a_declared_band_begins_at_its_cut():
    sample = table(age=[10, 17, 18, 40], dose=[1, 3, 10, 30])
    banded = replace(sample, columns=(replace(sample.columns[0], bands=(18.0,)), sample.columns[1]))
    assert_allclose(fill_within(banded, ["age"]).form(np.array([[17.9, NAN], [18, NAN]]))[:, 1], [2, 20])


@pytest.mark.parametrize("common", [0, 1])
def test_a_lopsided_numeric_key_still_divides_the_rows(common):
    sample = table(treated=[common] * 9 + [1 - common] * 2, dose=[1] * 9 + [50, NAN])
    assert fill_within(sample, ["treated"]).sample.x[-1, 1] == 50


def test_a_key_that_is_all_blank_leaves_the_overall_mean():
    sample = table(age=[NAN] * 3, dose=[1, 3, NAN])
    design = fill_within(sample, ["age"])
    assert design.sample.x[2, 1] == 2 and design.form.width(2) == 2


def test_group_means_count_as_patients_values_and_are_checked_on_loading():
    sample = score_sample(50)
    assert not any(part.keeps_rows for part in fill_within(sample, []).form.walk())
    [groups] = [part for part in fill_within(sample, ["sex"]).form.walk() if part.keeps_rows]
    with pytest.raises(DamagedError):
        GroupFill((replace(groups.depths[0], values=groups.depths[0].values[:1]),)).width(6)
