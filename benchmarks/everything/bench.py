"""What is timed, and the files and fitted models that the timings of one table share."""

import importlib
import math
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from unittest import mock

from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, StackingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import sequela
from benchmarks.everything.tables import OUTCOME_COLUMNS, Shape, simulate, study_of
from benchmarks.resources import ONE_THREAD, cpu_seconds
from sequela.data.outcomes import Binary, Score
from sequela.study.study_file import load_study, study_toml
from tests.samples import sample_from_frame

PLAIN_STACK = "a scikit-learn stack"
PLAIN_STACK_ROWS, PLAIN_STACK_COLUMNS = 30_000, 1000
PLAIN_STACK_PREDICTS_FROM = 3000


@dataclass(frozen=True)
class Side:
    name: str
    seconds: Callable[[], float]
    most_cells: float = math.inf
    """In a larger table it would take minutes, and is skipped."""


@dataclass(frozen=True)
class Case:
    feature: str
    ours: Side
    """Its name is the interface."""
    peer: Side


NO_PEER = Side("", float, 0)


def side(name, action, *arguments, most_cells=math.inf):
    return Side(name, partial(_best_seconds, partial(action, *arguments)), most_cells)


def _best_seconds(action):
    """What is quick is repeated, which also leaves out the loading of code."""
    times = [cpu_seconds(action)]
    while len(times) < 5 and sum(times) < 1.5:
        times.append(cpu_seconds(action))
    return min(times)


def python(*arguments):
    subprocess.run([sys.executable, *arguments], env=os.environ | ONE_THREAD, check=True, capture_output=True)


command = partial(python, "-m", "sequela")


def plain_stack(folds=5):
    """The baseline: logistic regression, a forest and boosting, untuned, and stacked on five folds."""
    by_type = make_column_transformer(
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_exclude="number"),
        ),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    )
    members = [
        LogisticRegression(),
        RandomForestClassifier(min_samples_leaf=5),
        HistGradientBoostingClassifier(),
    ]
    return make_pipeline(
        by_type, StackingClassifier([(type(one).__name__, one) for one in members], cv=folds)
    )


@dataclass
class Bench:
    """Each part is made when first needed."""

    shape: Shape
    folder: Path
    study_keys: dict
    rscript: str | None = None

    @cached_property
    def frame(self):
        return simulate(self.shape)

    @cached_property
    def predictors(self):
        return self.frame.drop(columns=OUTCOME_COLUMNS)

    @cached_property
    def scores(self):
        return sample_from_frame(self.predictors, Score.of(self.frame.score.to_numpy()))

    @cached_property
    def events(self):
        return sample_from_frame(self.predictors, Binary.of((self.frame.relapse == "yes").to_numpy(float)))

    def csv(self, rows=None):
        path = self.folder / f"{rows or 'all'}.csv"
        if not path.exists():
            self.frame[:rows].to_csv(path, index=False)
        return path

    @cached_property
    def study(self):
        path, keys = self.folder / "study.toml", study_of("binary") | {"data": self.csv()} | self.study_keys
        path.write_text(study_toml(load_study(keys)), encoding="utf-8")
        return path

    @cached_property
    def run_seconds(self):
        """Those of one whole run, and of the fitting and the measures within it."""
        module, seconds = importlib.import_module("sequela.study.run"), {}

        def timing(function):
            def call(*arguments):
                found = []
                seconds[function.__name__] = cpu_seconds(lambda: found.append(function(*arguments)))
                return found[0]

            return mock.patch.object(module, function.__name__, call)

        with timing(module.cross_validate), timing(module.assess):
            seconds["run"] = cpu_seconds(partial(sequela.run, self.study, out=self.folder / "run", workers=1))
        return seconds

    @property
    def results(self):
        assert self.run_seconds
        return self.folder / "run"

    @cached_property
    def fitted_plain_stack(self):
        """For predicting, whose cost does not depend on the folds."""
        rows = slice(PLAIN_STACK_PREDICTS_FROM)
        return plain_stack(folds=2).fit(self.predictors[rows], self.frame.relapse[rows])

    @cached_property
    def plain_stack_fit(self):
        """In a large table it is timed on a part, and scaled in proportion."""
        part = self.predictors.iloc[:PLAIN_STACK_ROWS, :PLAIN_STACK_COLUMNS]
        scale, fit = (
            self.predictors.size / part.size,
            partial(plain_stack().fit, part, self.frame.relapse[: len(part)]),
        )
        name = PLAIN_STACK + f", from {len(part):,} × {part.shape[1]:,}" * (scale > 1)
        return Side(name, cache(lambda: scale * cpu_seconds(fit)))
