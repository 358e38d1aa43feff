"""What English words mean, as far as scene graphs care. Model-labelled general knowledge; needs no network."""
