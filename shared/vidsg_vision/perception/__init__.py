"""Running the backbones over a video, to make its features."""
