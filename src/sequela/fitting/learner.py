"""The contract between a learner and the code that tunes it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats
from sequela.data.sample import Sample
from sequela.model.forms.form import Form

Setting = dict[str, Any]
"""Option name → a plain number, text or flag. It is shown in the report."""


@stored
@dataclass(frozen=True, eq=False)
class Fitted:
    form: Form
    """From the sample's coded columns to n × h predictions: scores, or risks between 0 and 1."""
    importance: Floats | None = None
    """One value for each of the sample's columns, where the method defines one. Larger matters more."""
    notes: tuple[str, ...] = ()
    """Sentences for the report, such as a cap on rows that applied."""


@dataclass(frozen=True, eq=False)
class Search:
    predictions: Floats
    """settings × new rows × h. A setting that failed is NaN."""
    form: Callable[[int], Form] | None = None
    """The form behind one setting's predictions, for a learner whose fold models may be kept."""

    @classmethod
    def of(cls, forms: Sequence[Form], new_x: Floats) -> Self:
        return cls(np.stack([form.predict(new_x) for form in forms]), forms.__getitem__)


class Learner(ABC):
    """One method. It holds only fixed options, so that threads share it and a cluster can receive it.

    A learner gets coded columns with categories and blanks, and does whatever preparation it needs as
    part of its form. It honours `counts` exactly as if the rows were repeated, `weights` in its loss, and
    `groups` in any split of its own. It raises `LearnerError` when it cannot fit.
    """

    name: str
    """Short and stable: it names a column of held-out predictions."""
    title: str
    """As the report calls it."""

    @property
    def family(self) -> str:
        """Learners of one family get the same rows and seed in one task, and so can use `Sample.once`."""
        return ""

    @abstractmethod
    def settings(self, sample: Sample, count: int, rng: np.random.Generator) -> list[Setting]:
        """Up to `count` settings to try."""

    @abstractmethod
    def fit(self, sample: Sample, setting: Setting, seed: int) -> Fitted: ...

    def search(self, sample: Sample, settings: list[Setting], new_x: Floats, seed: int) -> Search:
        """Fit several settings and predict new rows. Override this to share work between settings."""
        forms = [self.fit(sample, setting, seed).form for setting in settings]
        return Search.of(forms, new_x)

    def shared_work(self, setting: Setting) -> Hashable:
        """Settings with equal keys are searched in one call, and the rest in calls that run in parallel."""
        return None

    def calibration(self, sample: Sample, held_out: Floats) -> Form | None:
        """For a learner whose `search` gives only ranks: the form that turns them into its predictions.

        It is learned from the winning setting's held-out values (repeats × n × h).
        """
        return None
