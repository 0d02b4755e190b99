"""One learner at one setting, as a scikit-learn classifier."""

import dataclasses
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_array, check_is_fitted, check_scalar

from sequela.core.arrays import Floats
from sequela.core.errors import InputError
from sequela.data.outcomes import Binary
from sequela.data.sample import Sample
from sequela.estimators.table import YesOrNo
from sequela.fitting.copies import merge_copies
from sequela.stacking.importance import filter_importance

# Kernels size their arrays by these and check no bounds.
_WHOLE_NUMBERS = {
    "degree": (1, 10),
    "nprune": (1, None),
    "most_terms": (2, 1000),
    "min_split": (1, None),
    "min_bucket": (1, None),
    "max_depth": (1, 30),
    "max_surrogates": (0, 100),
    "trials": (1, 100),
    "min_cases": (1, None),
    "trees": (10, 10_000),
    "generations": (1, None),
    "iterations": (1, 10_000),
    "min_instances": (1, None),
}
_REAL_NUMBERS = {
    "threshold": (0, 1),
    "cp": (0, 1),
    "mincriterion": (0, 1),
    "confidence": (1e-6, 1),
    "alpha": (0, None),
}


class SingleClassifier(YesOrNo):
    """Parameters that name a field of the learner configure it, and the others are its setting."""

    _learner: ClassVar[Any]
    _depends_on_row_order: ClassVar[bool] = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Whole-number weights count as repeated rows. Others weigh the loss, but not the size limits."""
        given = self.get_params()
        _check_parameters(given, type(self)().get_params())
        sample = self._sample(X, y)
        if sample_weight is not None:
            sample = _weighted(sample, sample_weight)
        if self._depends_on_row_order:
            sample = merge_copies(sample)  # So no inner split parts them, either.
        options = {
            field.name: given.pop(field.name)
            for field in dataclasses.fields(self._learner)
            if field.name in given
        }
        self.learner_ = self._learner(**options)
        fitted = self.learner_.fit(sample, given, self._seed())
        self.columns_, self.form_ = sample.columns, fitted.form
        importance = filter_importance(sample) - 0.5 if fitted.importance is None else fitted.importance
        self.feature_importances_ = np.nan_to_num(importance / max(np.abs(importance).sum(), 1e-300))
        return self

    def describe(self) -> str:
        """The fitted tree, rules or terms, in the columns' own names and labels."""
        check_is_fitted(self, "form_")
        return self.learner_.describe(self.form_, self.columns_)


def _check_parameters(given: dict[str, Any], defaults: dict[str, Any]) -> None:
    for kind, limits in ((Integral, _WHOLE_NUMBERS), (Real, _REAL_NUMBERS)):
        for name in given.keys() & limits.keys():
            if given[name] is not None or defaults[name] is not None:
                check_scalar(given[name], name, kind, min_val=limits[name][0], max_val=limits[name][1])


def _weighted(sample: Sample, sample_weight: Any) -> Sample:
    weights: Floats = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (len(sample),) or (weights < 0).any():
        raise InputError(f"sample_weight needs {len(sample)} numbers, none of them negative.")
    if not weights.any():
        raise InputError("sample_weight is zero for every row. At least one weight must be above zero.")
    if len(np.unique(sample.y[weights > 0])) < 2:
        raise InputError(
            "sample_weight leaves one class. A classifier needs patients with and without the event."
        )
    if (weights == weights.round()).all():
        return sample.counted(weights.astype(np.int64))
    return dataclasses.replace(sample, outcome=Binary.of(sample.y, weights)).take(np.flatnonzero(weights))
