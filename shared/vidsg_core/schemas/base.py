from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """Settings that a user types: a misspelt name is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
