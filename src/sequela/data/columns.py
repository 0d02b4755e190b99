"""The column dictionary: what each column means, and how its cells become numbers."""

from dataclasses import dataclass, field
from typing import Literal

from sequela.core.archive import stored

ColumnType = Literal["number", "category", "ordered", "date"]


@stored
@dataclass(frozen=True)
class Column:
    """One column, as training and prediction both read it.

    Every cell is coded as a float, and a blank as NaN. A number is itself and a date is a decimal year.
    An ordered level is its rank from 0, which learners treat as a number. A category is its position in
    `levels`; the code after the last level stands for any other label, whether rare or new.
    """

    name: str
    type: ColumnType = "number"
    levels: tuple[str, ...] = ()
    declared_levels: bool = False
    """The study listed the levels, so spellings that differ only in case stay apart and none is pooled."""
    missing: tuple[str, ...] = ()
    recode: dict[str, str] = field(default_factory=dict)
    blank: str | None = None
    """What an empty cell means here, if not "unknown"."""
    range: tuple[float, float] | None = None
    unit: str | None = None
    bands: tuple[float, ...] = ()
    number_style: Literal["1,234.5", "1234,5", "1.234,5"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    """How the training file spelt numbers and dates, for a new file that is too short to show it."""

    usual: tuple[float, float] | None = None
    """Rounded inner quantiles of the training rows: a model holds no patient's extreme value."""
    had_blanks: bool = True

    @property
    def codes(self) -> int:
        """How many category codes may occur, "any other label" included; 0 for what acts as a number."""
        return len(self.levels) + 1 if self.type == "category" else 0

    def label(self, code: int) -> str:
        return self.levels[code] if code < len(self.levels) else "(other)"
