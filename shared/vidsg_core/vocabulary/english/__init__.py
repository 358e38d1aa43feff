"""What English words mean, as far as scene graphs care: model-labelled tables of general knowledge."""
