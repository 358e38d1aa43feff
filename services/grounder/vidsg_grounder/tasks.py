"""The grounder's steps of a job."""

from vidsg_grounder.labelling import ground
from vidsg_grounder.perceiving import perceive_video
from vidsg_grounder.predicting import predict
from vidsg_grounder.rendering import draw

__all__ = ["draw", "ground", "perceive_video", "predict"]
