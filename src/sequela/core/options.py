"""The base of every table in a study file."""

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """Immutable settings that refuse an unknown key."""

    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True, allow_inf_nan=False)
