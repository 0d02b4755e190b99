"""The `[pruned-stack]` table of a study file."""

from typing import Literal

from pydantic import Field

from sequela.core.options import Options


class PrunedStackOptions(Options):
    settings: int = Field(30, ge=1, le=1000)
    folds: int = Field(10, ge=2, le=50)
    repeats: int = Field(3, ge=1, le=20)
    search: Literal["race", "exhaustive"] = "race"
    correlate: Literal["predictions", "scores"] = "predictions"
    threshold: float = Field(0.75, gt=0, le=1)
    aggregate: Literal["ranks", "scores"] = "ranks"
