"""The grounder's steps of a job."""

from vidsg_grounder.indexing import index_videos
from vidsg_grounder.labelling import ground
from vidsg_grounder.perceiving import perceive_video
from vidsg_grounder.predicting import predict
from vidsg_grounder.rendering import convert, draw, draw_graph

__all__ = ["convert", "draw", "draw_graph", "ground", "index_videos", "perceive_video", "predict"]
