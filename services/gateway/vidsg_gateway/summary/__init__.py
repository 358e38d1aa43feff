"""What each subject does in a video, and for how long."""
