"""The three recipes as scikit-learn estimators."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from sequela.core.arrays import Floats
from sequela.core.errors import InputError
from sequela.core.options import Options
from sequela.data.cohort import Cohort
from sequela.data.outcomes import Outcome, TimeToEvent
from sequela.estimators.candidates import Foreign, as_learners
from sequela.estimators.table import TableEstimator, YesOrNo, known_columns, workers
from sequela.model.model import Model
from sequela.model.plan import plan_of
from sequela.recipes.auto.options import AutoOptions
from sequela.recipes.deliver import deliver
from sequela.recipes.develop import Procedure, develop_stack
from sequela.recipes.pruned_stack.options import PrunedStackOptions
from sequela.recipes.stacknet.options import StackNetOptions
from sequela.runner.runner import open_runner

Candidates = Sequence[tuple[str, Any, Any]] | None


class RecipeEstimator(TableEstimator):
    """Parameters that share a name with the recipe's table in a study file mean the same.

    `candidates`, a list of (name, scikit-learn estimator, search space), takes the place of the recipe's own
    learners. After `fit`, `members_` holds each member's weight, `dropped_` each failed candidate's reason,
    and `details_` what the report would show of the stack.
    """

    _recipe: ClassVar[str]
    _options: ClassVar[type[Options]]

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows with one value of `groups` are one patient, and stay together in the inner folds."""
        sample, given = self._sample(X, y, groups), self.get_params(deep=False)
        procedure = Procedure(
            self._recipe,
            self._options(**{name: given[name] for name in self._options.model_fields if name in given}),
            known_columns(given.get("always_keep", ()), sample.names),
            as_learners(given.get("candidates")),
        )
        cohort = Cohort(str(getattr(y, "name", None) or "outcome"), sample, np.arange(len(sample)) + 1)
        with open_runner(self._seed(), workers(given["n_jobs"])) as runner:
            developed = develop_stack(sample, procedure, runner)
            self.outcome_model_ = deliver(cohort, developed, developed.stack, runner)
        stack = developed.stack
        self.columns_, self.form_ = developed.columns, stack.form
        self.members_, self.dropped_, self.details_ = stack.members, stack.dropped, stack.details
        return self

    def _predict_coded(self, x: Floats) -> Floats:
        return plan_of(self.form_)(x)

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write a model file for `sequela predict`, `serve` and `sequela.load`."""
        check_is_fitted(self, "form_")
        if foreign := sorted({form.name for form in self.form_.walk() if isinstance(form, Foreign)}):
            raise InputError(
                f"A model file holds only data, so it cannot hold the scikit-learn members {foreign}. "
                "Fit without them to save the model."
            )
        Model((self.outcome_model_,), {}).save(path, overwrite=overwrite)


class _Regressor(RegressorMixin, RecipeEstimator):
    def predict(self, X: Any) -> Floats:
        return self._predictions(X)[:, 0]


class _Auto(RecipeEstimator):
    _recipe, _options = "auto", AutoOptions

    def __init__(
        self,
        *,
        effort: str = "normal",
        always_keep: Sequence[str] = (),
        max_predictors: int | None = None,
        candidates: Candidates = None,
        random_state: Any = 1,
        n_jobs: int | None = -1,
    ) -> None:
        self.effort = effort
        self.always_keep = always_keep
        self.max_predictors = max_predictors
        self.candidates = candidates
        self.random_state = random_state
        self.n_jobs = n_jobs


class AutoClassifier(YesOrNo, _Auto):
    """The default recipe for a yes/no outcome."""


class AutoRegressor(_Regressor, _Auto):
    """The default recipe for a score."""


class AutoTimeToEvent(RecipeEstimator):
    """The default recipe for the cumulative incidence of an event by one or several horizons.

    y has two columns, time and status: 0 censored, 1 the event, 2 a competing event.
    """

    _recipe, _options = "auto", AutoOptions

    def __init__(
        self,
        *,
        horizon: float | Sequence[float] | None = None,
        effort: str = "normal",
        always_keep: Sequence[str] = (),
        max_predictors: int | None = None,
        random_state: Any = 1,
        n_jobs: int | None = -1,
    ) -> None:
        self.horizon = horizon
        self.effort = effort
        self.always_keep = always_keep
        self.max_predictors = max_predictors
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _outcome(self, y: Any) -> Outcome:
        values = np.asarray(
            y[["time", "status"]] if {"time", "status"} <= set(getattr(y, "columns", ())) else y
        )
        if values.shape[1:] != (2,) or not np.isin(values[:, 1], (0, 1, 2)).all():
            raise InputError(
                "y needs two columns, time and status: 0 censored, 1 the event, 2 a competing event."
            )
        time, status = values.astype(float).T
        if not (np.isfinite(time) & (time >= 0)).all():
            raise InputError("Every time in y must be a number, 0 or more.")
        horizons = np.unique(np.asarray(self.horizon, dtype=float))
        if not len(horizons) or not ((horizons > 0) & (horizons <= time.max())).all():
            raise InputError(f"Set `horizon` above 0 and within the longest follow-up, {time.max():g}.")
        outcome = TimeToEvent.of(status, time, horizons)
        if not outcome.targets[:, 0].any():
            raise InputError(f"No patient has the event by {horizons[0]:g}. Choose a later `horizon`.")
        return outcome

    def predict_cumulative_incidence(self, X: Any) -> Floats:
        """Rows × horizons, with the horizons in rising order."""
        return self._predictions(X)

    def predict(self, X: Any) -> Floats:
        """The risk by the last horizon."""
        return self._predictions(X)[:, -1]

    def score(self, X: Any, y: Any) -> float:
        """Minus the censoring-weighted Brier score, averaged over the horizons."""
        return -float(self._outcome(y).loss(self._predictions(X)).mean())


class StackNetRegressor(_Regressor):
    """Two-tier selection and the self-building StackNet."""

    _recipe, _options = "stacknet", StackNetOptions

    def __init__(
        self,
        *,
        settings: int = 30,
        folds: int = 5,
        repeats: int = 1,
        impute_within: Sequence[str] = (),
        always_keep: Sequence[str] = (),
        candidates: Candidates = None,
        random_state: Any = 1,
        n_jobs: int | None = -1,
    ) -> None:
        self.settings = settings
        self.folds = folds
        self.repeats = repeats
        self.impute_within = impute_within
        self.always_keep = always_keep
        self.candidates = candidates
        self.random_state = random_state
        self.n_jobs = n_jobs


class PrunedStackClassifier(YesOrNo, RecipeEstimator):
    """Ten classifiers, correlation-based removal and a logistic stack."""

    _recipe, _options = "pruned-stack", PrunedStackOptions

    def __init__(
        self,
        *,
        settings: int = 30,
        folds: int = 10,
        repeats: int = 3,
        search: str = "race",
        correlate: str = "predictions",
        threshold: float = 0.75,
        aggregate: str = "ranks",
        candidates: Candidates = None,
        random_state: Any = 1,
        n_jobs: int | None = -1,
    ) -> None:
        self.settings = settings
        self.folds = folds
        self.repeats = repeats
        self.search = search
        self.correlate = correlate
        self.threshold = threshold
        self.aggregate = aggregate
        self.candidates = candidates
        self.random_state = random_state
        self.n_jobs = n_jobs
