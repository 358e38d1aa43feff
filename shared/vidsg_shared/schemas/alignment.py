from typing import Literal

from vidsg_shared.schemas.base import Options


class AlignmentOptions(Options):
    """How sentences are placed in time."""

    method: Literal["posterior", "adv", "even", "whole"] = "posterior"


class LocatorTrainingOptions(Options):
    """How a model that finds sentences in video is trained."""

    seed: int = 0
