"""From scores to the graphs that users are shown."""
