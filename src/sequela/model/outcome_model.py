"""The model of one outcome, and what it says about each patient."""

from dataclasses import dataclass

import numpy as np

from sequela.core.archive import stored
from sequela.core.arrays import Floats
from sequela.data.columns import Column
from sequela.data.outcomes import Kind
from sequela.model.explanation import contributions
from sequela.model.forms.form import Form, Member, require
from sequela.model.overlap import RowSketch
from sequela.model.plan import plan_of

COVERAGE = 0.9
CONTRIBUTION = "contribution_"


@stored
@dataclass(frozen=True, eq=False)
class OutcomeModel:
    name: str
    kind: Kind
    event: str | None
    horizons: tuple[float, ...]
    time_unit: str | None
    landmark: float | None
    cutoff: float | None
    columns: tuple[Column, ...]
    form: Form
    background: Floats
    """Synthetic patients: the reference for explanations, and the model's self-test."""
    background_predictions: Floats
    development_rows: tuple[RowSketch, ...]
    """One for the cohort that it was made from, and one for each that it was recalibrated on."""
    interval: Form | None = None
    """From a predicted score to its bounds."""
    chance: Form | None = None
    """From a predicted score to the chance of reaching the cut-off."""
    percentiles: Floats | None = None

    @property
    def baseline(self) -> float:
        """The mean prediction for the background, from which contributions are counted."""
        return float(self.background_predictions[:, -1].mean())

    @property
    def keeps_rows(self) -> list[str]:
        """The members that hold patients' values."""
        members = [form for form in self.form.walk() if isinstance(form, Member)]
        named = [member.name for member in members if any(part.keeps_rows for part in member.walk())]
        return list(dict.fromkeys(named)) or [type(f).__name__ for f in self.form.walk() if f.keeps_rows]

    def results(self, x: Floats, explain: bool = False) -> dict[str, Floats]:
        """Everything known about each coded row, by the ending of its column's name in `predict`."""
        predictions = plan_of(self.form)(x)
        last = predictions[:, -1:].copy()
        results = {"predicted": last[:, 0]}
        if len(self.horizons) > 1:
            results |= {f"risk_{horizon:g}": predictions[:, k] for k, horizon in enumerate(self.horizons)}
        if self.interval:
            bounds = np.hstack([self.interval(last), last])
            results |= {"lower": bounds.min(axis=1), "upper": bounds.max(axis=1)}
        if self.chance:
            results["chance"] = self.chance(last)[:, 0]
        if self.percentiles is not None:
            sides = [
                np.searchsorted(self.percentiles, last[:, 0].round(4), side) for side in ("left", "right")
            ]
            results["percentile"] = np.clip((sides[0] + sides[1] + 1) // 2, 1, 99).astype(float)
        if explain:
            parts = contributions(self.form, x, self.background)
            results["baseline"] = np.full(len(x), self.baseline)
            results |= {CONTRIBUTION + column.name: parts[:, j] for j, column in enumerate(self.columns)}
        return results

    def verify(self) -> None:
        """Check every index, and then that the self-test cases give their recorded predictions."""
        outputs = max(len(self.horizons), 1)
        require(self.form.width(len(self.columns)) == outputs, "the model's outputs")
        require(not self.interval or self.interval.width(1) == 2, "the interval's bounds")
        require(not self.chance or self.chance.width(1) == 1, "the chance's terms")
        require(self.percentiles is None or self.percentiles.shape == (99,), "the percentiles")
        require(all(sketch.counters.ndim == 1 for sketch in self.development_rows), "the counters")
        require(
            self.background.shape[1:] == (len(self.columns),) and len(self.background), "the self-test cases"
        )
        require(self.background_predictions.shape == (len(self.background), outputs), "the self-test cases")
        predictions = plan_of(self.form)(self.background)
        passes = np.allclose(predictions, self.background_predictions, rtol=1e-5, atol=1e-7)
        require(passes, "the self-test cases and their recorded predictions")
