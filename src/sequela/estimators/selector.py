"""The two-tier vote as a scikit-learn feature selector."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from sequela.core.arrays import Bools
from sequela.estimators.table import TableEstimator, known_columns, workers
from sequela.fitting.preparation import fill, one_hot, prepare, unit_range
from sequela.runner.runner import open_runner
from sequela.selection.two_tier import two_tier_vote


class TwoTierSelector(SelectorMixin, TableEstimator):
    """Keeps a column that two of three selectors choose in two of three families, for a numeric y.

    The selectors vote on one-hot columns, and a category is kept if any of its levels is. After `fit`,
    `votes_` maps each selector to the encoded columns that it chose. `filter_count` is how many columns
    RReliefF and MRMR choose, by default a third.
    """

    def __init__(
        self,
        *,
        always_keep: Sequence[str] = (),
        folds: int = 5,
        filter_count: int | None = None,
        random_state: Any = 1,
        n_jobs: int | None = -1,
    ) -> None:
        self.always_keep = always_keep
        self.folds = folds
        self.filter_count = filter_count
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        sample = self._sample(X, y, groups)
        forced = np.isin(sample.names, known_columns(self.always_keep, sample.names))
        design = prepare(sample, fill, one_hot, unit_range)
        with open_runner(self._seed(), workers(self.n_jobs)) as runner:
            vote = two_tier_vote(design.sample, runner, forced[design.sources], self.folds, self.filter_count)
        self.support_ = forced | np.isin(np.arange(len(forced)), design.sources[vote.kept])
        names = np.array(design.sample.names)
        self.votes_ = {
            title: names[chosen].tolist()
            for family in vote.ballots.values()
            for title, chosen in family.items()
        }
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self, "support_")
        return self.support_
