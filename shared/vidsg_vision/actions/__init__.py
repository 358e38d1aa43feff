"""What each subject does, from how it appears and how that changes."""
