"""What perception keeps of a video."""
