import numpy as np

from sequela.data.outcomes import Score
from sequela.data.sample import Sample
from sequela.fitting.branching.ranks import rank_columns


def test_ranks_are_those_of_sorting_each_column():
    rng = np.random.default_rng(0)
    odd = rng.choice([-0.0, 0.0, np.nan, 1e-300, -1e300, 2.0], 500)
    x = np.column_stack([rng.normal(size=500), rng.integers(40, size=500), odd, np.full(500, np.nan)])
    ranked = rank_columns(Sample.of(x, Score.of(rng.normal(size=500))))
    for j, cells in enumerate(x.T):
        distinct = np.unique(cells[~np.isnan(cells)])
        np.testing.assert_array_equal(ranked.values[ranked.starts[j] : ranked.starts[j + 1]], distinct)
        np.testing.assert_array_equal(
            ranked.ranks[j], np.where(np.isnan(cells), -1, distinct.searchsorted(cells))
        )
