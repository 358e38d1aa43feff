"""Has moved to `vidsg_vision.graphs.model`."""

from vidsg_vision.graphs.model import GraphModel, load_graph_model, read_description

__all__ = ["GraphModel", "load_graph_model", "read_description"]
