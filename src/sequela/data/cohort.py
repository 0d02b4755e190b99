"""The patients of one outcome, ready to model, with the account of how they were arrived at."""

from dataclasses import dataclass, field

from sequela.core.arrays import Floats, Ints
from sequela.data.sample import Sample


@dataclass(frozen=True, eq=False)
class Grouping:
    """A label for each row. Blank cells have a label of their own."""

    name: str
    labels: tuple[str, ...]
    codes: Ints


@dataclass(frozen=True, eq=False)
class Cohort:
    name: str
    """The outcome's column name."""
    sample: Sample
    rows: Ints
    """Each row's position among the file's data rows, from 1."""
    ids: list[str] | None = None
    event: str | None = None
    time_unit: str | None = None
    landmark: float | None = None
    """Times and horizons count from here, among those still at risk then."""
    competing: tuple[str, ...] = ()
    """What the study calls the competing events."""
    cutoff: float | None = None
    thresholds: tuple[float, ...] = ()
    """Risks at which a clinician would act."""
    by: Grouping | None = None
    subgroups: tuple[Grouping, ...] = ()
    clinical_model: tuple[str, ...] = ()
    """The predictors of a prespecified comparator."""
    published_score: Floats | None = None
    """Someone else's prediction or score for each row, as a further comparator; NaN where blank."""
    excluded: dict[str, int] = field(default_factory=dict)
    """Reason → rows, in the order applied. With the rows kept, they add up to the rows in the file."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Column → why it is not a predictor."""
    warnings: tuple[str, ...] = ()
    reading_notes: tuple[str, ...] = ()
    """How untidy cells were read. Like warnings, these reach the report and so name no patient or row."""
