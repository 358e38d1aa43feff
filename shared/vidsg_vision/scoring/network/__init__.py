"""The learned part of a graph model: a residual over the prior."""
