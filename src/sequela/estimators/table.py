"""What all the estimators share: reading X as a study's file is read, and the yes/no conventions."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from sequela.core.arrays import Floats, Ints
from sequela.core.errors import InputError
from sequela.data.columns import Column
from sequela.data.dictionary import infer_columns
from sequela.data.encoding import encode
from sequela.data.mismatch import mismatches
from sequela.data.outcomes import Binary, Outcome, Score
from sequela.data.reading import Table, read_cells
from sequela.data.sample import Sample
from sequela.model.forms.form import Form
from sequela.runner.pools import available_cores


class TableEstimator(BaseEstimator):
    """X is a pandas or Polars frame, with text and blanks as they come, or an array of numbers and NaN."""

    columns_: tuple[Column, ...]
    form_: Form

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def _sample(self, X: Any, y: Any, groups: Any = None) -> Sample:
        if _is_frame(X):
            validate_data(self, X, y, skip_check_array=True)
            table = _read(X)
            columns = infer_columns(table, table.names)
            x = _encode(table, columns)
        else:
            validate_data(self, "no_validation", y, skip_check_array=True)
            x = validate_data(self, X, dtype=np.float64, order="C", ensure_all_finite="allow-nan")
            columns = tuple(Column(f"x{j}") for j in range(x.shape[1]))
        outcome = self._outcome(y)
        check_consistent_length(x, outcome.observed, groups)
        if len(x) < 2:
            raise InputError(f"Nothing can be learned from {len(x)} sample.")
        return Sample.of(_writable(x), outcome, columns, None if groups is None else _numbered(groups))

    def _outcome(self, y: Any) -> Outcome:
        return Score.of(
            check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=np.float64, input_name="y")
        )

    def _predictions(self, X: Any) -> Floats:
        """A frame's columns are found by name, so their order and any others do not matter."""
        check_is_fitted(self, "form_")
        if _is_frame(X) and (hasattr(self, "feature_names_in_") or any(c.levels for c in self.columns_)):
            x = _encode(_read(X), self.columns_)
            for mismatch in mismatches(x, self.columns_):
                warnings.warn(mismatch, stacklevel=3)
            return self._predict_coded(x)
        if any(column.levels for column in self.columns_):
            raise InputError(
                "This model was fitted on a frame with categories. Pass a frame with those columns."
            )
        x = validate_data(self, X, reset=False, dtype=np.float64, order="C", ensure_all_finite="allow-nan")
        return self._predict_coded(_writable(x))

    def _predict_coded(self, x: Floats) -> Floats:
        return self.form_.predict(x)

    def _seed(self) -> int:
        state = getattr(self, "random_state", 0)
        return state if isinstance(state, int) else int(check_random_state(state).randint(2**31 - 1))


class YesOrNo(ClassifierMixin, TableEstimator):
    """A classifier of two classes, of which `classes_[1]` is the event."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _outcome(self, y: Any) -> Outcome:
        # Converting or sorting every row's label would take as long as fitting a tree.
        rows, y = y.factorize(use_na_sentinel=False) if hasattr(y, "factorize") else (slice(None), y)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        labels = np.array(list(dict.fromkeys(y.tolist())), dtype=y.dtype)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) > 2:
            raise InputError(f"Only binary classification is supported. y has {len(self.classes_)} classes.")
        if len(self.classes_) < 2:
            raise InputError("y has one class. A classifier needs patients with and without the event.")
        return Binary.of((y == self.classes_[1]).astype(float)[rows])

    def predict_proba(self, X: Any) -> Floats:
        risk = self._predictions(X)
        return np.hstack([1 - risk, risk])

    def predict(self, X: Any) -> np.ndarray:
        """The more probable class. For a rare event, compare `predict_proba` with a threshold instead."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def _read(frame: Any) -> Table:
    if not all(isinstance(name, str) for name in frame.columns):
        frame = frame.set_axis([f"x{j}" for j in range(frame.shape[1])], axis=1)
    return read_cells(frame)


def _encode(table: Table, columns: tuple[Column, ...]) -> Floats:
    encoded = encode(table, columns)
    for row, problems in encoded.problems.items():
        raise InputError(f"Row {row + 1} cannot be used: {' '.join(problems.values())}")
    return encoded.x


def _writable(x: Floats) -> Floats:
    # To Numba a read-only array is another type, for which every kernel would be compiled again.
    return np.require(x, requirements="W")


def _numbered(labels: Any) -> Ints:
    return np.unique(column_or_1d(labels), return_inverse=True)[1]


def workers(n_jobs: int | None) -> int:
    """scikit-learn's convention: None is one core, −1 all of them, −2 all but one."""
    return max(available_cores() + 1 + n_jobs, 1) if n_jobs and n_jobs < 0 else n_jobs or 1


def known_columns(names: Sequence[str], columns: list[str]) -> tuple[str, ...]:
    if unknown := [name for name in names if name not in columns]:
        raise InputError(f"`always_keep` names {unknown}, which X does not have.")
    return tuple(names)
