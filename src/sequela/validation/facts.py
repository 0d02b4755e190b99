"""The layout of what validation tells the report. All of it is JSON that is safe to pass on.

None means "not estimable" or "withheld"; NaN never occurs. Intervals are 95%. Shares run from 0 to 1.
Nothing here is a patient's own value, the label of a level with under 5 patients, or a count from 1 to 4
in a breakdown. The layout is the same for every outcome type: what does not apply is empty or None.
"""

from typing import Literal, TypeAlias, TypedDict

Count: TypeAlias = int | str
"""Print it as it is: a number, "<5", or a range such as "496–499" that keeps a "<5" from being worked out."""


class Estimate(TypedDict):
    value: float | None
    lower: float | None
    upper: float | None


class Curve(TypedDict):
    """Four lists of one length, which may be 0, with no None in `x` or `y`. `x` never falls."""

    x: list[float]
    y: list[float]
    lower: list[float | None]
    upper: list[float | None]


# The patients


class Exclusion(TypedDict):
    reason: str
    rows: int


class Flow(TypedDict):
    """Every row of the file is accounted for, so these counts are exact however small."""

    rows_in_file: int
    excluded: list[Exclusion]
    rows: int
    patients: int
    """Fewer than `rows` where rows share an id."""


class Share(TypedDict):
    count: Count
    share: float | None


class Summary(TypedDict):
    """Of a number's known values, rounded. All None where it is known for fewer than 10 patients."""

    mean: float | None
    sd: float | None
    lower_quartile: float | None
    median: float | None
    upper_quartile: float | None


class Level(TypedDict):
    label: str
    cells: list[Share]
    """One for each of `CohortFacts.groups`. Shares are of all that group's rows, blanks included."""


class Characteristic(TypedDict):
    """A column's lines in Table 1: either `summaries` or `levels`, and the other is empty."""

    column: str
    unit: str | None
    summaries: list[Summary]
    """One for each of `CohortFacts.groups`."""
    levels: list[Level]
    blank: list[Share]
    """One for each of `CohortFacts.groups`."""


class OutcomeGroup(TypedDict):
    name: Literal["all", "event", "no event", "competing event", "censored"]
    rows: Count


class BlankColumn(Share):
    column: str


class MissingData(TypedDict):
    complete_rows: Share
    blank_cells: float
    """The share of all predictor cells, to two decimals."""
    columns: list[BlankColumn]
    """Those with any blank, the emptiest first."""


class Criterion(TypedDict):
    aim: str
    """Such as "Shrinkage of at most 10%"."""
    patients: int


class SampleSize(TypedDict):
    """Riley's minimum for a regression on the candidate parameters. A stack needs at least as many."""

    parameters: int
    patients: int
    needed: int | None
    """The largest of the criteria; None if the outcome does not vary."""
    enough: bool
    events_per_parameter: float | None
    r_squared: float | None
    """The anticipated R² (Cox–Snell for a risk)."""
    assumption: str
    """A sentence on where that R² comes from."""
    criteria: list[Criterion]


class Incidence(TypedDict):
    horizon: float
    risk: Estimate
    """Aalen–Johansen."""


class CohortFacts(TypedDict):
    flow: Flow
    groups: list[OutcomeGroup]
    """The columns of Table 1: "all", then for a risk each status (over all follow-up) that occurs.
    If a status has under 5 rows, only "all" has cells, and the lists of cells have length 1."""
    outcome: Summary | None
    """Of a score; or of the follow-up time; None for yes/no."""
    incidence: list[Incidence]
    characteristics: list[Characteristic]
    """Table 1: the first 200 predictors."""
    missing: MissingData
    sample_size: SampleSize


# The models

Measure: TypeAlias = Literal[
    # Scores. NRMSE is the RMSE over the range of the outcome.
    "rmse",
    "nrmse",
    "mae",
    "r2",
    "correlation",
    # Risks. A score with a cutoff has an AUC too; only time to event has a concordance.
    "auc",
    "concordance",
    "brier",
    "scaled_brier",
    "log_loss",
    "observed_expected",
    # Both. In the large: observed less predicted for a score, the logistic intercept for a risk.
    "calibration_in_the_large",
    "calibration_slope",
    "calibration_error",
    # At a threshold or a cut.
    "accuracy",
    "sensitivity",
    "specificity",
    "balanced_accuracy",
    "ppv",
    "npv",
    "flagged",
    "net_benefit",
]
Measures: TypeAlias = dict[Measure, Estimate]
"""A measure that does not apply is absent; one that applies but cannot be estimated has the value None."""


class ModelPerformance(TypedDict):
    rows: Count
    """Held-out rows that it predicted: fewer than all for a score with blanks or a model that failed."""
    ranking_only: bool
    """Its values are not on the outcome's scale, so it has only AUC, concordance or correlation."""
    measures: Measures
    """With accuracy, sensitivity, specificity and balanced accuracy where the folds gave it a cut.
    Only the models in `Performance.calibration` have a calibration error."""
    differences: Measures
    """The recipe's value less this model's, paired on the rows that both predicted. Empty for the recipe."""
    roc: Curve | None
    """Sensitivity against 1 − specificity."""
    net_benefit: Curve | None
    """Against the threshold, for the recipe (with a band), the regressions and a published risk."""


class Calibration(TypedDict):
    """Observed against predicted."""

    binned: Curve
    """Points: up to ten groups of patients in order of prediction."""
    smooth: Curve


class Threshold(TypedDict):
    threshold: float
    """One of the study's thresholds, or a score's cutoff. A value at or above it is flagged."""
    measures: Measures
    """The recipe's sensitivity, specificity, ppv, npv, flagged (a share) and, for a risk, net_benefit."""


class Distribution(TypedDict):
    group: Literal["all", "event", "no event"]
    histogram: Curve
    """The share of the group against the middle of equal bins of prediction. Sparse bins are averaged."""


Status: TypeAlias = Literal[
    "estimated",
    "too few patients",
    "no events",
    "too few events",
    "too few without the event",
    "not followed to the horizon",
]


class GroupPerformance(TypedDict):
    """The recipe in one centre, period or subgroup."""

    label: str
    """A group of under 5 patients is called "(small group 1)" and so on."""
    rows: Count
    events: Count | None
    """By the horizon; None for a score."""
    status: Status
    measures: Measures
    """Empty unless estimated. For a score: rmse, mae, r2; for a risk: auc, brier, observed_expected;
    for both: calibration_in_the_large and calibration_slope."""
    calibration: Curve | None
    """Smooth; for subgroups only."""


class Pooled(TypedDict):
    """A random-effects summary over centres. For errors and mean calibration, also those with few events."""

    centres: int
    mean: Estimate
    new_centre: Estimate
    """The prediction interval, whose bounds are None with fewer than 3 centres."""
    i_squared: float | None


class Breakdown(TypedDict):
    column: str
    groups: list[GroupPerformance]
    pooled: dict[Measure, Pooled]
    """Empty for subgroups, and with fewer than 2 centres."""


class Performance(TypedDict):
    """Everything at one horizon. Unless a model is named, it is about the recipe."""

    horizon: float | None
    status: Status
    """If not "estimated", `models` and the rest are empty."""
    rows: Count
    """Held-out rows, each counted once, less those of groups not followed to the horizon."""
    events: Count | None
    observed: Estimate
    """The mean score or the risk."""
    predicted: float | None
    models: dict[str, ModelPerformance]
    """In the order of `Assessment.titles`."""
    calibration: dict[str, Calibration]
    """For "prediction", "regression" and "short"."""
    treat_all: Curve | None
    """The net benefit of acting on everyone; that of acting on no one is 0."""
    thresholds: list[Threshold]
    distributions: list[Distribution]
    centres: Breakdown | None
    subgroups: list[Breakdown]


class RiskGroup(TypedDict):
    label: str
    """Such as "Lowest third", of the risk predicted by the last horizon."""
    predicted: float
    incidence: Curve
    """Aalen–Johansen against time, read at points of a grid: join them with lines."""
    times: list[float]
    at_risk: list[Count]
    """At each of `times`, which all groups share."""


class Verdict(TypedDict):
    """From paired intervals of one proper score, averaged over the horizons that could be estimated."""

    code: Literal[
        "no better than average",
        "gain shown",
        "no gain shown",
        "worse",
        # Where there is no regression to compare with:
        "better than average",
        # Where nothing could be estimated, or the values only rank patients:
        "not estimable",
    ]
    """"gain shown", "no gain shown" and "worse" compare the recipe with the regression."""
    measure: Literal["rmse", "log_loss", "brier"]
    loss: Estimate
    """The recipe's."""
    gains: dict[str, Estimate]
    """"mean", "regression", "short" → that model's loss less the recipe's: above 0 favours the recipe.
    Without a "mean" model, the average is that of the held-out rows themselves."""
    use: Literal["prediction", "regression", "short"] | None
    """Beside a regression, the recipe only if its gain is shown. None if no model beats the average."""


class Chosen(TypedDict):
    name: str
    share: float
    """Of the refits."""
    weight: float | None
    """A member's mean weight over all refits."""


class Reclassified(TypedDict):
    threshold: float
    share: float
    """The chance that a refit puts a patient on the other side of the threshold."""


class Stability(TypedDict):
    """At the last horizon. The reference is the final model for a bootstrap, else the refits' mean."""

    source: Literal["folds", "bootstrap"]
    refits: int
    mean_shift: float
    """The mean absolute difference between a refit's prediction for a patient and the reference."""
    large_shift: float
    """The 95th percentile over patients of their own mean shift."""
    spread: Curve
    """The median and the middle 95% of the refits' predictions, against the reference, in groups."""
    reclassified: list[Reclassified]
    predictors: list[Chosen]
    members: list[Chosen]
    """Both with the most often chosen first."""


class Importance(TypedDict):
    column: str
    loss_increase: Estimate
    """In the verdict's measure, when the column is shuffled among held-out rows."""


class Effect(TypedDict):
    """The mean prediction at the last horizon, with one column set to the same value for everyone."""

    column: str
    unit: str | None
    labels: list[str]
    """For levels, the label of each point, and `x` is 0, 1, …; empty for a number."""
    curve: Curve
    """The band is the lowest and highest of the folds' models, and no confidence interval."""


Topic: TypeAlias = Literal["measures", "differences", "centres", "subgroups", "stability", "importance"]


class Assessment(TypedDict):
    titles: dict[str, str]
    """Model → what the report calls it, with "prediction" (the recipe) first."""
    verdict: Verdict
    performance: list[Performance]
    """One for each horizon; a single one for other outcomes."""
    risk_groups: list[RiskGroup]
    """For time to event."""
    stability: list[Stability]
    """From the folds if there are several with models, then from the bootstrap if it was asked for."""
    importance: list[Importance]
    """The most important first; empty for someone else's predictions."""
    effects: list[Effect]
    """For the most important columns, in that order."""
    intervals: dict[Topic, str]
    """What the intervals of each part that is present cover, in a sentence or two."""
    notes: list[str]
    """Sentences for the report: caps that applied, groups left out, how a published score was read."""
    warnings: list[str]
    """Sentences for the verdict and the methods: what the measures cannot vouch for."""
