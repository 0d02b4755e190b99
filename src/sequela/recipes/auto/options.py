"""The `[auto]` table of a study file."""

from typing import Literal

from pydantic import Field

from sequela.core.options import Options


class AutoOptions(Options):
    effort: Literal["quick", "normal", "thorough"] = "normal"
    max_predictors: int | None = Field(None, ge=1)
