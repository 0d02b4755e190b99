from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sequela.core.archive import read_archive, write_archive
from sequela.core.errors import DamagedError
from sequela.fitting.trees.forests import RandomForest
from sequela.model.forms.bins import Bins
from sequela.model.forms.trees import Trees
from tests.samples import score_sample

# The first tree asks "column 1 above 2.5, or blank?" and if so "column 0 is code 1?". The second is a leaf.
BINS = Bins(np.array([0, 1]), np.array([3, 0]), np.array([0, 2]), np.array([1.5, 2.5]))
WRITTEN = Trees(
    BINS,
    np.array([2, 0, 1, 0, 0, 0], dtype=np.uint16),
    np.array([0b1001, 0b0100], dtype=np.uint8),
    np.array([[10], [20], [30], [2]], dtype=np.float32),
    base=100.0,
    divisor=2.0,
)


def test_trees_written_by_hand_predict_as_they_read():
    x = np.array([[1, 2.5], [0, 2.6], [1, 2.6], [1, np.nan], [np.nan, 9]])
    assert WRITTEN.width(2) == 1
    assert WRITTEN.predict(x)[:, 0].tolist() == [106, 111, 116, 116, 111]


def test_a_stored_forest_predicts_the_same_for_many_rows_and_for_one(tmp_path):
    x = score_sample(2500, seed=1).x
    form = RandomForest(trees=10).fit(score_sample(300), {}, 1).form
    write_archive(tmp_path / "forest", {}, form)
    loaded = read_archive(tmp_path / "forest")
    assert loaded.width(6) == 1
    assert_array_equal(loaded.predict(x), form.predict(x))
    assert_array_equal(loaded.predict(x[-1:]), form.predict(x)[-1:])


@pytest.mark.parametrize(
    "damage",
    [
        {"splits": np.array([3, 0, 1, 0, 0, 0], dtype=np.uint16)},
        {"splits": np.array([0, 0, 0, 0, 2, 1], dtype=np.uint16)},
        {"splits": np.array([0, 0, 0, 2, 1, 0], dtype=np.uint16)},
        {"splits": WRITTEN.splits[:4], "leaves": WRITTEN.leaves[:2]},
        {"splits": WRITTEN.splits.reshape(2, 3)},
        {"subsets": WRITTEN.subsets[:1]},
        {"leaves": WRITTEN.leaves[:3]},
        {"leaves": WRITTEN.leaves[:, 0]},
        {"bins": replace(BINS, columns=np.array([0, 2]))},
        {"bins": replace(BINS, codes=np.array([40, 0]))},
        {"bins": replace(BINS, cut_counts=np.array([-1, 3]))},
        {"bins": replace(BINS, cuts=np.array([1.5]))},
        {"bins": replace(BINS, cuts=np.array([1.5, np.nan]))},
    ],
)
def test_arrays_that_would_lead_a_row_astray_are_refused(damage):
    with pytest.raises(DamagedError):
        replace(WRITTEN, **damage).width(2)
