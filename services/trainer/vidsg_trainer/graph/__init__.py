"""Training a graph model on stored features."""
