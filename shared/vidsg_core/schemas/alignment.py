"""How the sentences of a caption are placed in time."""

from typing import Literal

from pydantic import Field

from vidsg_core.schemas.base import Options


class AdvOptions(Options):
    """NL-VSGG's alignment by clusters of frames."""

    clustering: Literal["kmeans", "agglomerative", "gaussian-mixture"] = "kmeans"
    beta: float = Field(4, ge=1, description="Frames per cluster.")
    gap: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="Cut the ranked clusters at the first drop this large, not the steepest.",
    )
    keep_order: bool = Field(True, description="Drop frames that come before the previous sentence starts.")


class AlignmentOptions(Options):
    method: Literal["posterior", "adv", "even", "whole"] = "posterior"
    adv: AdvOptions = Field(default_factory=AdvOptions)
    locator: str | None = Field(None, description="A trained `locate` model for the posterior to use.")
    cue_slack_s: float = Field(
        2, ge=0, le=60, description="How far a timed caption typically leads or lags; 0 keeps its times."
    )
