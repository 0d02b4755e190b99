from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import sequela
from sequela.data.cohort import Cohort
from sequela.runner import runner
from sequela.study import workers
from tests.samples import score_sample

ROWS = 60


@pytest.mark.parametrize(
    ("cores", "copies", "expected"), [(16, 100, 16), (16, 5, 5), (16, 0.5, 2), (1, 5, 1)]
)
def test_the_largest_cohort_limits_the_workers(monkeypatch, cores, copies, expected):
    small, large = (Cohort("y", score_sample(rows), np.arange(rows)) for rows in (ROWS // 2, ROWS))
    monkeypatch.setattr(workers, "available_cores", lambda: cores)
    monkeypatch.setattr(workers, "MOST_CELLS_AT_ONCE", int(copies * large.sample.x.size))
    assert workers.default_workers([small, large]) == expected


@pytest.mark.parametrize(("asked", "expected"), [(None, 3), (5, 5)])
def test_a_run_keeps_to_the_limit_unless_told_otherwise(monkeypatch, asked, expected):
    open_pool = Mock(wraps=runner.open_pool)
    monkeypatch.setattr(runner, "open_pool", open_pool)
    monkeypatch.setattr(workers, "available_cores", lambda: 16)
    monkeypatch.setattr(workers, "MOST_CELLS_AT_ONCE", 3 * ROWS * 2)
    age, dose, noise = np.random.default_rng(0).normal(size=(3, ROWS))
    frame = pd.DataFrame({"age": age, "dose": dose, "y": age + noise})

    sequela.run({"outcomes": [{"column": "y"}], "auto": {"effort": "quick"}}, frame, workers=asked)

    open_pool.assert_called_once_with(expected, None)
