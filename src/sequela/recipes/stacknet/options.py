"""The `[stacknet]` table of a study file."""

from typing import Literal

from pydantic import Field

from sequela.core.options import Options
from sequela.data.declared import Labels

RegressorName = Literal[
    "knn", "random_forest", "gaussian_process", "bayesian_ridge", "xgboost", "extra_trees"
]


class StackNetOptions(Options):
    settings: int = Field(30, ge=1, le=1000)
    folds: int = Field(5, ge=2, le=50)
    repeats: int = Field(1, ge=1, le=20)
    impute_within: Labels = ()
    filter_count: int | None = Field(None, ge=1)
    """How many encoded columns RReliefF and MRMR each choose; by default a third."""
    typical_top: RegressorName = "bayesian_ridge"
    """The regressor on top of the typical StackNet, which is a comparator."""
