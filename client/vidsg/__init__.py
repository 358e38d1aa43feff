"""Scene graphs from video, learned from captions."""
