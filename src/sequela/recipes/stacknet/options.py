"""The `[stacknet]` table of a study file."""

from pydantic import Field

from sequela.core.options import Options


class StackNetOptions(Options):
    settings: int = Field(30, ge=1, le=1000)
    folds: int = Field(5, ge=2, le=50)
    repeats: int = Field(1, ge=1, le=20)
    impute_within: tuple[str, ...] = ()
