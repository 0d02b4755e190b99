"""What a study may declare about a column: its `[columns.NAME]` table."""

import datetime
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from sequela.core.options import Options
from sequela.data.columns import ColumnType
from sequela.data.limits import MOST_LEVELS
from sequela.data.reading.spelling import as_text, as_value


def _as_label(value: Any) -> Any:
    is_scalar = isinstance(value, str | int | float | datetime.date) or getattr(value, "ndim", None) == 0
    return as_text(as_value(value)) if is_scalar else value


def one_or_more(value: Any) -> Any:
    return value if value is None or isinstance(value, list | tuple) else [value]


Label = Annotated[str, BeforeValidator(_as_label)]
"""Text, or a number, date or boolean that stands for its text."""
Labels = Annotated[tuple[Label, ...], BeforeValidator(one_or_more)]


class Declared(Options):
    type: ColumnType | None = None
    levels: Labels = Field(default=(), max_length=MOST_LEVELS)
    missing: Labels = ()
    recode: dict[Label, Label] = Field(default_factory=dict)
    blank: Label | None = None
    range: tuple[float, float] | None = None
    unit: Label | None = None
    bands: tuple[float, ...] = ()

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.type == "ordered" and len(self.levels) < 2:
            raise ValueError("an ordered column needs `levels`, from the lowest to the highest")
        if len(set(self.levels)) < len(self.levels) or "" in self.levels:
            raise ValueError("`levels` must be distinct and not empty")
        if self.levels and self.type in ("number", "date"):
            raise ValueError(f"a {self.type} has no `levels`")
        if (self.range or self.bands) and self.implied_type in ("category", "ordered"):
            raise ValueError("`range` and `bands` are for numbers, not for levels")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("`range` is [lowest, highest]")
        if any(low >= high for low, high in pairwise(self.bands)):
            raise ValueError("`bands` must rise")
        return self

    @property
    def implied_type(self) -> ColumnType | None:
        return self.type or ("category" if self.levels else "number" if self.range or self.bands else None)


NOTHING_DECLARED = Declared()
