"""The EtC network that finds a sentence in a video, and what it reads."""
