"""How each measure is named, explained and rounded."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from sequela.reporting.document import Cell
from sequela.validation.facts import Count, Estimate, Measure, Share

NO_VALUE = "–"
Rounding = int | Literal["percent", "significant"]
"""A number of decimals, a percentage, or three significant figures for what has the outcome's units."""


@dataclass(frozen=True)
class Term:
    title: str
    rounding: Rounding
    meaning: str
    ideal: float | None = None

    @property
    def name(self) -> str:
        """As it is written within a sentence."""
        is_proper = self.title.isupper() or self.title.startswith("Brier")
        return self.title if is_proper else self.title[0].lower() + self.title[1:]


TERMS: dict[Measure, Term] = {
    "rmse": Term("RMSE", "significant", "root mean squared error; lower is better"),
    "nrmse": Term("NRMSE", 3, "the RMSE divided by the range of the outcome"),
    "mae": Term("MAE", "significant", "mean absolute error, in the outcome's units"),
    "r2": Term("R²", 2, "share of the variation explained; 0 is none, 1 all"),
    "correlation": Term("Correlation", 2, "between predicted and observed values"),
    "auc": Term("AUC", 3, "how well it ranks patients; 0.5 is chance, 1 perfect"),
    "concordance": Term("Concordance", 3, "how well it ranks who has the event sooner"),
    "brier": Term("Brier score", 4, "mean squared error of the risk; lower is better"),
    "scaled_brier": Term("Scaled Brier score", "percent", "error saved against giving everyone the average"),
    "log_loss": Term("Log loss", 4, "an error that punishes confident misses; lower is better"),
    "observed_expected": Term("Observed/expected", 2, "1 is ideal; above 1, risks are too low", 1),
    "calibration_in_the_large": Term(
        "Calibration in the large", "significant", "0 is ideal; above 0, predictions are too low", 0
    ),
    "calibration_slope": Term("Calibration slope", 2, "1 is ideal; under 1, predictions are too extreme", 1),
    "calibration_error": Term(
        "Calibration error", "significant", "mean distance of the smooth curve from the diagonal"
    ),
    "accuracy": Term("Accuracy", "percent", "patients classified rightly"),
    "sensitivity": Term("Sensitivity", "percent", "cases that are flagged"),
    "specificity": Term("Specificity", "percent", "other patients who are not flagged"),
    "balanced_accuracy": Term("Balanced accuracy", "percent", "the mean of sensitivity and specificity"),
    "ppv": Term("PPV", "percent", "flagged patients who are cases"),
    "npv": Term("NPV", "percent", "unflagged patients who are not cases"),
    "flagged": Term("Flagged", "percent", "patients at or above the threshold"),
    "net_benefit": Term(
        "Net benefit", 3, "true alerts per patient, less false ones weighted by the threshold"
    ),
}


def number(value: float | None, rounding: Rounding = "significant") -> str:
    if value is None:
        return NO_VALUE
    if rounding == "percent":
        return f"{number(100 * value, 1)}%"
    if rounding == "significant":
        if value and not 1e-6 <= abs(value) < 1e12:
            return f"{value:.2e}".replace("-", "−")
        rounding = decimals_for(value)
    return f"{value:z,.{rounding}f}".replace("-", "−")


def exact(value: float) -> str:
    """For a number that was typed, such as a horizon, or that a reader computes with."""
    return f"{value:z.10g}".replace("-", "−")


def decimals_for(*values: float | None) -> int:
    """The decimals that give the largest of the values three significant figures."""
    largest = max((abs(value) for value in values if value), default=1)
    return min(9, max(0, 2 - math.floor(math.log10(largest))))


def number_cell(value: float | None, rounding: Rounding = "significant") -> Cell:
    return Cell(number(value, rounding), numbers=(value,))


def estimate_cell(estimate: Estimate, rounding: Rounding = "significant") -> Cell:
    """The value with its interval, all three rounded alike."""
    numbers = estimate["value"], estimate["lower"], estimate["upper"]
    if rounding == "significant":
        rounding = decimals_for(*numbers)
    value, lower, upper = (number(one, rounding) for one in numbers)
    return Cell(value, "" if value == NO_VALUE or lower == upper else f"({lower} to {upper})", numbers)


def measure_cell(measures: Mapping[Measure, Estimate], measure: Measure) -> Cell:
    return estimate_cell(measures[measure], TERMS[measure].rounding) if measure in measures else Cell("")


def is_estimated(measures: Mapping[Measure, Estimate], measure: Measure) -> bool:
    return measure in measures and measures[measure]["value"] is not None


def side_of(estimate: Estimate, reference: float) -> int:
    """1 if the whole interval lies above the reference, −1 if below, and otherwise 0."""
    lower, upper = estimate["lower"], estimate["upper"]
    return (lower is not None and lower > reference) - (upper is not None and upper < reference)


def count_text(count: Count | None) -> str:
    return f"{count:,}" if isinstance(count, int) else count or NO_VALUE


def count_cell(count: Count | None) -> Cell:
    return Cell(count_text(count), numbers=(count,) if isinstance(count, int) else ())


def share_cell(share: Share) -> Cell:
    return Cell(count_text(share["count"]), "" if share["share"] is None else f"({share['share']:.1%})")


def glossary(measures: list[Measure]) -> str:
    return " ".join(f"{TERMS[measure].title}: {TERMS[measure].meaning}." for measure in measures)
