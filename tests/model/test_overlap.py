import numpy as np
import pytest

from sequela.model.overlap import shares_rows, sketch_rows
from tests.samples import binary_sample


@pytest.mark.parametrize(
    ("size", "rows"), [(30, slice(None, None, -1)), (70, slice(1, None)), (200, slice(100))]
)
def test_the_same_patients_are_recognised_reordered_or_in_part(size, rows):
    sample = binary_sample(size)
    assert shares_rows(sketch_rows(sample.x, sample.y), sample.x[rows], sample.y[rows])


def test_other_patients_from_the_same_population_are_never_mistaken_for_them():
    sample = binary_sample(600)
    sketch = sketch_rows(sample.x, sample.y)
    others = (binary_sample(rows, seed) for seed in range(1, 40) for rows in (30, 600))
    assert not any(shares_rows(sketch, other.x, other.y) for other in others)


def test_strangers_who_match_by_chance_on_a_few_yes_no_columns_are_not_refused():
    first, second = np.random.default_rng(0).integers(2, size=(2, 2000, 9)).astype(float)
    assert not shares_rows(sketch_rows(first[:, 1:], first[:, 0]), second[:, 1:], second[:, 0])
